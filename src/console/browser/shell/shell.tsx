import { Compass, Menu } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import type { Work } from "../../work.ts";
import { LIVE_MS, useGet } from "../data/query.ts";
import { usePlace } from "../data/route.ts";
import { useIsOwner } from "../data/team.ts";
import { MEMBERS_PAGES, SECTIONS } from "../pages/list.ts";
import { Button } from "../ui/button.tsx";
import { ShownDialogs } from "../ui/dialog.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Account } from "./account.tsx";
import { useKeys } from "./keys.ts";
import { WorkList } from "./work-list.tsx";

export function Shell(): ReactNode {
  const { page: name = "", id } = usePlace();
  const isOwner = useIsOwner();
  const mayOpen = (page: string): boolean => isOwner || MEMBERS_PAGES.includes(page);
  const section = SECTIONS.find(({ pages }) => Object.hasOwn(pages, name));
  const View = mayOpen(name) ? section?.pages[name] : undefined;
  const work = useGet<Work>("/console/work", LIVE_MS);
  const waiting = Object.entries(work.data?.toReview ?? {}).filter(([, count]) => count > 0);
  const toReview = waiting.reduce((sum, [, count]) => sum + count, 0);
  const [open, setOpen] = useState(false);
  const main = useRef<HTMLElement>(null);
  const here = `${name}/${id}`;
  useKeys();

  useEffect(() => {
    setOpen(false);
    main.current?.scrollTo(0, 0);
    main.current?.focus();
  }, [here]);

  return (
    <div className={`shell ${open ? "open" : ""}`} onKeyDown={({ key }) => key === "Escape" && setOpen(false)}>
      <button type="button" className="button skip unseen" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header className="top-bar row">
        <Button icon={Menu} label="Menu" look="quiet" onClick={() => setOpen(!open)} />
        <span className="logo" />
        <strong className="grow">Deputy</strong>
        {toReview > 0 && (
          <a className="badge warn" href={`#/${waiting[0]?.[0]}`}>
            {toReview} to review
          </a>
        )}
      </header>
      <div className="side">
        <nav className="rail" aria-label="Pages" onClick={() => setOpen(false)}>
          <span className="logo" />
          {SECTIONS.map(({ menu, pages }) => {
            const [first = ""] = Object.keys(pages);
            if (!menu || !mayOpen(first)) return null;
            const [waitsOn] = waiting.find(([page]) => page in pages) ?? [];
            return (
              <a
                key={first}
                href={`#/${waitsOn ?? first}`}
                aria-current={pages === section?.pages ? "page" : undefined}
              >
                <menu.icon />
                {menu.label}
                {waitsOn && <span className="count">{toReview}</span>}
              </a>
            );
          })}
        </nav>
        <aside className="work" aria-label="Work">
          <WorkList query={work} />
          <Account />
        </aside>
      </div>
      <button type="button" className="scrim" aria-label="Close the menu" onClick={() => setOpen(false)} />
      <main ref={main} tabIndex={-1}>
        <ErrorBoundary key={here} FallbackComponent={Broken} onError={reportError}>
          {View ? <View id={id} /> : <Nowhere />}
          <ShownDialogs />
        </ErrorBoundary>
      </main>
    </div>
  );
}

/** A page that fails to draw leaves the menu working. */
function Broken(): ReactNode {
  return (
    <div className="page">
      <Notice tone="bad">This page could not be shown. Reload it: Deputy may have been upgraded.</Notice>
    </div>
  );
}

const Nowhere = (): ReactNode => (
  <div className="page">
    <Empty icon={Compass} title="There is no such page" action={<Button href="#/chat">Go to the chat</Button>}>
      The address may be mistyped, or the page may be for owners only.
    </Empty>
  </div>
);
