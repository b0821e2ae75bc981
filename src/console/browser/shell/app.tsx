import { type ReactNode, useEffect, useLayoutEffect } from "react";
import type { Person } from "../../../people/person.ts";
import { useToasts } from "../data/action.ts";
import { shown, useSignedOut, write } from "../data/api.ts";
import { useGet } from "../data/query.ts";
import { usePlace } from "../data/route.ts";
import { Me, Names } from "../data/team.ts";
import { Named } from "../ui/names.tsx";
import { Loaded } from "../ui/states.tsx";
import { usePreferences } from "./preferences.ts";
import { Shell } from "./shell.tsx";
import { SignedOut, SignIn } from "./sign-in.tsx";

/** The server checks the role on every request. This only keeps the menu in step with it. */
const ROLE_CHECK_MS = 30_000;
const NAMES_MS = 10_000;

export function App(): ReactNode {
  const { page, id: code } = usePlace();
  const { theme } = usePreferences();
  useLayoutEffect(() => void (document.documentElement.dataset.theme = theme), [theme]);
  const out = useSignedOut();
  if (page === "sign-in" && code) return <SignIn key={code} code={code} />;
  return out ? <SignedOut /> : <Console />;
}

function Console(): ReactNode {
  const query = useGet<Person>("/console/person", ROLE_CHECK_MS);
  const names = useGet<Record<string, string>>("/console/names", NAMES_MS);
  useLayoutEffect(() => {
    shown.person = query.data?.id;
    return () => {
      shown.person = undefined;
    };
  }, [query.data?.id]);
  useBrowserZone(query.data);
  if (!query.data || !names.data) {
    return (
      <div className="gate">
        <Loaded query={{ error: query.error ?? names.error }} />
      </div>
    );
  }
  return (
    <Me value={query.data}>
      <Names value={names.data}>
        <Shell />
        <Toasts />
      </Names>
    </Me>
  );
}

/** Someone without a time zone gets their browser's. One that hides where it is says UTC. */
function useBrowserZone(person: Person | undefined): void {
  useEffect(() => {
    const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    // If this fails, they are asked when a zone is needed.
    if (person && !person.timezone && timezone !== "UTC") write("PATCH", "/me", { timezone }).catch(() => {});
  }, [person?.id]);
}

/** Only what was put in the top layer last shows over an open dialog. */
function raise(popover: HTMLElement | null): void {
  popover?.togglePopover?.(false);
  popover?.togglePopover?.(true);
}

function Toasts(): ReactNode {
  return (
    <div className="toasts" role="status" popover="manual" ref={(toasts) => raise(toasts)}>
      {useToasts().map((toast) => (
        <div key={toast.id} className={`notice ${toast.tone}`} dir="auto">
          <Named text={toast.text} />
        </div>
      ))}
    </div>
  );
}
