import { Compass, Menu } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import type { Work } from "../../work.ts";
import { LIVE_MS, useGet } from "../data/query.ts";
import { usePlace } from "../data/route.ts";
import { useIsOwner } from "../data/team.ts";
import { SECTIONS } from "../pages/list.ts";
import { Button } from "../ui/button.tsx";
import { ShownDialogs } from "../ui/dialog.tsx";
import { PageHeading } from "../ui/page.tsx";
import { Empty, Notice } from "../ui/states.tsx";
import { Account } from "./account.tsx";
import { useKeys } from "./keys.ts";
import { WorkList } from "./work-list.tsx";

export function Shell(): ReactNode {
  const { page: name = "", id } = usePlace();
  const isOwner = useIsOwner();
  const work = useGet<Work>("/console/work", LIVE_MS);
  const counts: Record<string, number> = work.data?.toReview ?? {};
  const toReview = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const firstWaiting = Object.keys(counts).find((page) => counts[page]);
  const sections = SECTIONS.map(({ pages, ...section }) => ({
    ...section,
    tabs: Object.entries(pages)
      .filter(([, { forMembers }]) => isOwner || forMembers)
      .map(([page, entry]) => ({ ...entry, page, count: counts[page] })),
  }));
  const section = sections.find(({ tabs }) => tabs.some(({ page }) => page === name));
  const { View = Nowhere, One } = section?.tabs.find(({ page }) => page === name) ?? {};
  const [open, setOpen] = useState(false);
  const menu = useRef<HTMLElement>(null);
  const main = useRef<HTMLElement>(null);
  const here = `${name}/${id}`;
  useKeys();

  useEffect(() => {
    setOpen(false);
    main.current?.scrollTo(0, 0);
  }, [here]);
  // On a narrow screen the open menu covers the rest, which is inert meanwhile.
  useEffect(() => (open ? menu.current?.querySelector("a") : main.current)?.focus(), [here, open]);

  function closeOnEscape({ key }: KeyboardEvent): void {
    if (key === "Escape" && !document.querySelector("dialog[open]")) setOpen(false);
  }

  return (
    <div className={`shell ${open ? "open" : ""}`}>
      <button type="button" className="button skip unseen" inert={open} onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header className="top-bar row" inert={open}>
        <Button icon={Menu} label="Menu" look="quiet" onClick={() => setOpen(true)} />
        <span className="logo" />
        <strong className="grow">Deputy</strong>
        {firstWaiting && (
          <a className="badge warn" href={`#/${firstWaiting}`}>
            {toReview} to review
          </a>
        )}
      </header>
      <div className="side" onKeyDown={closeOnEscape}>
        <nav ref={menu} className="rail" aria-label="Pages" onClick={() => setOpen(false)}>
          <span className="logo" />
          {sections.map(({ title, icon: Icon, tabs }) => {
            const target = tabs.find(({ count }) => count) ?? tabs[0];
            if (!Icon || !target) return null;
            return (
              <a key={title} href={`#/${target.page}`} aria-current={title === section?.title ? "page" : undefined}>
                <Icon />
                {title}
                {target.count ? <span className="count">{toReview}</span> : null}
              </a>
            );
          })}
        </nav>
        <aside className="work" aria-label="Work">
          <WorkList query={work} />
          <Account />
        </aside>
      </div>
      {open && (
        <button
          type="button"
          className="scrim"
          aria-label="Close the menu"
          tabIndex={-1}
          onClick={() => setOpen(false)}
        />
      )}
      <main ref={main} tabIndex={-1} inert={open}>
        <ErrorBoundary key={here} FallbackComponent={Broken} onError={reportError}>
          {id && One ? (
            <One id={id} />
          ) : (
            <PageHeading value={section}>
              <View />
            </PageHeading>
          )}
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
