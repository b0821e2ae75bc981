import { ChevronLeft } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { route } from "../data/route.ts";

export interface Tab {
  href: string;
  label: string;
  count?: number;
}

interface Props {
  title: string;
  lead?: ComponentChildren;
  back?: Tab;
  actions?: ComponentChildren;
  tabs?: Tab[];
  children: ComponentChildren;
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Deputy`;
  }, [title]);
}

export function Page({ title, lead, back, actions, tabs, children }: Props): VNode {
  useTitle(title);
  const here = `#/${route.use().path.join("/")}`;
  return (
    <div class="page">
      <header>
        {back && (
          <a class="back" href={back.href}>
            <ChevronLeft />
            {back.label}
          </a>
        )}
        <div class="row wrap top">
          <div class="heading">
            <h1>
              <bdi>{title}</bdi>
            </h1>
            {lead && <p class="muted">{lead}</p>}
          </div>
          <div class="row">{actions}</div>
        </div>
        {tabs && (
          <nav class="tabs" aria-label={title}>
            {tabs.map(({ href, label, count }) => (
              <a key={href} href={href} aria-current={href === here ? "page" : undefined}>
                {label}
                {count ? <span class="count">{count}</span> : null}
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
  lead?: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="panel stack">
      {props.title && (
        <header class="row wrap top">
          <div class="heading">
            <h2>
              <bdi>{props.title}</bdi>
            </h2>
            {props.lead && <p class="muted">{props.lead}</p>}
          </div>
          {props.actions}
        </header>
      )}
      {props.children}
    </section>
  );
}

export function Figures({ items }: { items: [label: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="figures">
      {items.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
