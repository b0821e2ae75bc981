import { CircleAlert, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { refresh } from "../data/api.ts";
import type { Query } from "../data/query.ts";
import { Named } from "./names.tsx";

const ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Notice({ tone, children }: { tone: keyof typeof ICONS; children: ReactNode }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon />
      <div className="grow">{children}</div>
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <props.icon />
      </span>
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.action}
    </div>
  );
}

/** What was last loaded stays on screen through an error, and with it any form that is being filled in. */
export function Loaded<T>({ query, children }: { query: Query<T>; children?: (data: T) => ReactNode }): ReactNode {
  const { data, error } = query;
  return (
    <>
      {error && (
        <Notice tone="bad">
          <Named text={error.message} />{" "}
          <button type="button" className="link" onClick={refresh}>
            Try again
          </button>
        </Notice>
      )}
      {data === undefined && !error && <div className="loading" role="status" aria-label="Loading" />}
      {data !== undefined && children?.(data)}
    </>
  );
}
