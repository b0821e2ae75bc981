import type { VNode } from "preact";
import type { Work, WorkItem } from "../../work.ts";
import type { Query } from "../data/query.ts";
import { route } from "../data/route.ts";
import { useNames } from "../data/team.ts";
import { describeRun, isLive } from "../pages/runs/describe.ts";
import { Dot, Time } from "../ui/marks.tsx";
import { Loaded } from "../ui/states.tsx";

export function WorkList({ query }: { query: Query<Work> }): VNode {
  const nameOf = useNames();
  const here = route.use().path.join("/");

  const group = (title: string, items: WorkItem[]): VNode | false =>
    items.length > 0 && (
      <section aria-label={title}>
        <h3>{title}</h3>
        {items.map((item) => (
          <a
            key={item.id}
            class="work-item"
            href={`#/runs/${item.id}`}
            aria-current={here === `runs/${item.id}` ? "page" : undefined}
          >
            <Dot status={item.status} />
            <span class="grow">
              <span class="clipped" dir="auto">
                {item.title ?? describeRun(item, nameOf)}
              </span>
              <small>
                <span class="clipped">{item.status === "done" ? item.agent : `${item.agent} · ${item.status}`}</span>
                <Time at={item.createdAt} />
              </small>
            </span>
          </a>
        ))}
      </section>
    );

  return (
    <>
      <header class="row">
        <h2 class="grow">Work</h2>
        <a class="button quiet" href="#/runs">
          All runs
        </a>
      </header>
      <div class="work-list">
        <Loaded query={query}>
          {({ items }) => (
            <>
              {group("Now", items.filter(isLive))}
              {group(
                "Recent",
                items.filter((item) => !isLive(item)),
              )}
              {items.length === 0 && <p class="muted">Nothing yet. Conversations and jobs show up here as they run.</p>}
            </>
          )}
        </Loaded>
      </div>
    </>
  );
}
