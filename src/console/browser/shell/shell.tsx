import { Compass, Menu } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import type { Work } from "../../work.ts";
import { LIVE_MS, useQuery } from "../data/query.ts";
import { route } from "../data/route.ts";
import { useIsOwner } from "../data/team.ts";
import { MEMBERS_PAGES, SECTIONS } from "../pages/list.ts";
import { Button } from "../ui/button.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Account } from "./account.tsx";
import { useKeys } from "./keys.ts";
import { WorkList } from "./work-list.tsx";

export function Shell(): VNode {
  const { path } = route.use();
  const [name = "chat"] = path;
  const isOwner = useIsOwner();
  const mayOpen = (page: string): boolean => isOwner || MEMBERS_PAGES.includes(page);
  const section = SECTIONS.find(({ pages }) => Object.hasOwn(pages, name));
  const View = mayOpen(name) ? section?.pages[name] : undefined;
  const work = useQuery<Work>("/console/work", LIVE_MS);
  const toReview = Object.values(work.data?.toReview ?? {}).reduce((sum, count) => sum + count, 0);
  const [open, setOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const here = path.join("/");
  useKeys();

  useEffect(() => {
    setOpen(false);
    main.current?.scrollTo(0, 0);
    main.current?.focus();
  }, [here]);

  return (
    <div class={`shell ${open ? "open" : ""}`} onKeyDown={({ key }) => key === "Escape" && setOpen(false)}>
      <button type="button" class="button skip unseen" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="top-bar row">
        <Button icon={Menu} label="Menu" look="quiet" onClick={() => setOpen(!open)} />
        <span class="logo" />
        <strong class="grow">Deputy</strong>
        {toReview > 0 && (
          <a class="badge warn" href="#/approvals">
            {toReview} to review
          </a>
        )}
      </header>
      <div class="side">
        <nav class="rail" aria-label="Pages" onClick={() => setOpen(false)}>
          <span class="logo" />
          {SECTIONS.map(({ menu, pages }) => {
            const [first = ""] = Object.keys(pages);
            if (!menu || !mayOpen(first)) return null;
            return (
              <a key={first} href={`#/${first}`} aria-current={pages === section?.pages ? "page" : undefined}>
                <menu.icon />
                {menu.label}
                {first === "approvals" && toReview > 0 && <span class="count">{toReview}</span>}
              </a>
            );
          })}
        </nav>
        <aside class="work" aria-label="Work">
          <WorkList query={work} />
          <Account />
        </aside>
      </div>
      <button type="button" class="scrim" aria-label="Close the menu" onClick={() => setOpen(false)} />
      <main ref={main} tabIndex={-1}>
        {View ? <Guarded key={here} View={View} /> : <Nowhere />}
      </main>
    </div>
  );
}

/** A page that fails to draw leaves the menu working. */
function Guarded({ View }: { View: () => VNode }): VNode {
  const [error] = useErrorBoundary(reportError);
  if (!error) return <View />;
  return (
    <div class="page">
      <Notice tone="bad">This page could not be shown. Reload it: Deputy may have been upgraded.</Notice>
    </div>
  );
}

const Nowhere = (): VNode => (
  <div class="page">
    <Empty icon={Compass} title="There is no such page" action={<Button href="#/chat">Go to the chat</Button>}>
      The address may be mistyped, or the page may be for owners only.
    </Empty>
  </div>
);
