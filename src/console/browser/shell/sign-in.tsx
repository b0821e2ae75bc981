import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { useAction } from "../data/action.ts";
import { request, signedOut } from "../data/api.ts";
import { useTitle } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

function Gate({ children }: { children: ComponentChildren }): VNode {
  useTitle("Sign in");
  return (
    <main class="gate">
      <div class="panel stack">
        <span class="logo" />
        <h1>Sign in to Deputy</h1>
        {children}
      </div>
    </main>
  );
}

const Ways = (): VNode => (
  <>
    <p class="muted">There is no password. Ask for a link that works once.</p>
    <div class="field">
      <strong>In a private chat with Deputy</strong>
      <pre>/console</pre>
      <small>
        On Slack, <code>/deputy console</code>
      </small>
    </div>
    <div class="field">
      <strong>Or on the machine that runs it</strong>
      <pre>deputy console</pre>
    </div>
  </>
);

export const SignedOut = (): VNode => (
  <Gate>
    <Ways />
  </Gate>
);

/** Starts afresh, so that nothing loaded for one person is left for the next, and the code leaves the history. */
export function restart(): void {
  history.replaceState(null, "", location.pathname);
  location.reload();
}

/** It takes a click, so that a scanner that opens the link and runs its script still does not spend it. */
export function SignIn({ code }: { code: string }): VNode {
  const [error, setError] = useState("");
  const { busy, run } = useAction(setError);
  const spent = signedOut.use() && error !== "";

  function signIn(): void {
    signedOut.set(false);
    run(() => request("POST", "/console/sign-in", { code }).then(restart));
  }

  if (spent) {
    return (
      <Gate>
        <Notice tone="bad">That link was already used, or it expired.</Notice>
        <Ways />
        <button type="button" class="link" onClick={restart}>
          I am already signed in
        </button>
      </Gate>
    );
  }
  return (
    <Gate>
      <p class="muted">This link works once. Go on only if you asked for it yourself.</p>
      {error && <Notice tone="bad">{error}</Notice>}
      <button type="button" class="button primary" ref={(button) => button?.focus()} aria-busy={busy} onClick={signIn}>
        Sign in
      </button>
    </Gate>
  );
}
