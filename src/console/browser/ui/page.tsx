import { ChevronLeft } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { usePlace } from "../data/route.ts";

export interface Tab {
  href: string;
  label: string;
  count?: number;
}

interface Props {
  title: string;
  lead?: ReactNode;
  back?: Tab;
  actions?: ReactNode;
  tabs?: Tab[];
  children: ReactNode;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Deputy`;
  }, [title]);
}

export function Page({ title, lead, back, actions, tabs, children }: Props): ReactNode {
  useTitle(title);
  const here = `#/${usePlace().page}`;
  return (
    <div className="page">
      <header>
        {back && (
          <a className="back" href={back.href}>
            <ChevronLeft />
            {back.label}
          </a>
        )}
        <div className="row wrap top">
          <div className="heading">
            <h1>
              <bdi>{title}</bdi>
            </h1>
            {lead && <p className="muted">{lead}</p>}
          </div>
          <div className="row">{actions}</div>
        </div>
        {tabs && (
          <nav className="tabs" aria-label={title}>
            {tabs.map(({ href, label, count }) => (
              <a key={href} href={href} aria-current={href === here ? "page" : undefined}>
                {label}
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
