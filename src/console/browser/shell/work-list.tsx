import type { ReactNode } from "react";
import type { Work, WorkItem } from "../../work.ts";
import type { Query } from "../data/query.ts";
import { usePlace } from "../data/route.ts";
import { useNames } from "../data/team.ts";
import { describeRun, isLive } from "../pages/runs/describe.ts";
import { Dot, Time } from "../ui/marks.tsx";
import { Name, Parts } from "../ui/names.tsx";
import { Loaded } from "../ui/states.tsx";

export function WorkList({ query }: { query: Query<Work> }): ReactNode {
  const nameOf = useNames();
  const here = usePlace();

  const group = (title: string, items: WorkItem[]): ReactNode =>
    items.length > 0 && (
      <section aria-label={title}>
        <h3>{title}</h3>
        {items.map((item) => (
          <a
            key={item.id}
            className="work-item"
            href={`#/runs/${item.id}`}
            aria-current={here.id === item.id ? "page" : undefined}
          >
            <Dot status={item.status} />
            <span className="grow">
              <span className="clipped" dir="auto">
                {item.title ?? <Parts text={describeRun(item, nameOf)} />}
              </span>
              <small>
                <span className="clipped">
                  <Name of={`agent:${item.agent}`} />
                  {item.status !== "done" && ` · ${item.status}`}
                </span>
                <Time at={item.createdAt} />
              </small>
            </span>
          </a>
        ))}
      </section>
    );

  return (
    <>
      <header className="row">
        <h2 className="grow">Work</h2>
        <a className="button quiet" href="#/runs">
          All runs
        </a>
      </header>
      <div className="work-list">
        <Loaded query={query}>
          {({ items }) => (
            <>
              {group("Now", items.filter(isLive))}
              {group(
                "Recent",
                items.filter((item) => !isLive(item)),
              )}
              {items.length === 0 && (
                <p className="muted">Nothing yet. Conversations and jobs show up here as they run.</p>
              )}
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
