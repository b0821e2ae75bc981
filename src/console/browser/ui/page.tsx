import { ChevronLeft } from "lucide-react";
import { createContext, type ReactNode, use, useEffect } from "react";
import { usePlace } from "../data/route.ts";
import { capitalised } from "./format.ts";

interface Heading {
  title: string;
  lead?: ReactNode;
  tabs?: { page: string; tab?: string; count?: number }[];
}

/** That of the open page's section. One record's page has none, and leads back to its list. */
export const PageHeading = createContext<Heading | undefined>(undefined);

interface Props extends Partial<Pick<Heading, "title" | "lead">> {
  actions?: ReactNode;
  children: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Deputy`;
  }, [title]);
}

export function Page({ actions, children, ...own }: Props): ReactNode {
  const section = use(PageHeading);
  const { title = "", lead, tabs = [] } = { ...section, ...own };
  useTitle(title);
  const { page: here = "" } = usePlace();
  return (
    <div className="page">
      <header>
        {!section && (
          <a className="back" href={`#/${here}`}>
            <ChevronLeft />
            {capitalised(here)}
          </a>
        )}
        <div className="row wrap top">
          <div className="heading">
            <h1>
              <bdi>{title}</bdi>
            </h1>
            {lead && <p className="muted">{lead}</p>}
          </div>
          <div className="row wrap">{actions}</div>
        </div>
        {tabs.length > 1 && (
          <nav className="tabs" aria-label={title}>
            {tabs.map(({ page, tab, count }) => (
              <a key={page} href={`#/${page}`} aria-current={page === here ? "page" : undefined}>
                {tab}
                {count ? <span className="count">{count}</span> : null}
              </a>
            ))}
          </nav>
        )}
      </header>
      {children}
    </div>
  );
}

export function Panel(props: {
  title?: string;
  lead?: ReactNode;
  actions?: ReactNode;
  /** It waits for a decision. */
  pending?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <section className={`panel stack ${props.pending ? "pending" : ""}`} aria-label={props.title}>
      {props.title && (
        <header className="row wrap top">
          <div className="heading">
            <h2>
              <bdi>{props.title}</bdi>
            </h2>
            {props.lead && <p className="muted">{props.lead}</p>}
          </div>
          {props.actions}
        </header>
      )}
      {props.children}
    </section>
  );
}

/** Those without a value are left out. */
export function Facts({ items }: { items: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(items).flatMap(([label, value]) =>
        value ? [<dt key={label}>{label}</dt>, <dd key={`${label}:`}>{value}</dd>] : [],
      )}
    </dl>
  );
}

export function Figures({ items }: { items: [label: string, value: ReactNode][] }): ReactNode {
  return (
    <dl className="figures">
      {items.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
