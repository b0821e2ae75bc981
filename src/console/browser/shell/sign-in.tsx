import { type ReactNode, useState } from "react";
import { useAction } from "../data/action.ts";
import { messageOf, request, useSignedOut } from "../data/api.ts";
import { useTitle } from "../ui/page.tsx";
import { Notice } from "../ui/states.tsx";

function Gate({ children }: { children: ReactNode }): ReactNode {
  useTitle("Sign in");
  return (
    <main className="gate">
      <div className="panel stack">
        <span className="logo" />
        <h1>Sign in to Deputy</h1>
        {children}
      </div>
    </main>
  );
}

const Ways = (): ReactNode => (
  <>
    <p className="muted">There is no password. Ask for a link that works once.</p>
    <div className="field">
      <strong>In a private chat with Deputy</strong>
      <pre>/console</pre>
      <small>
        On Slack, <code>/deputy console</code>
      </small>
    </div>
    <div className="field">
      <strong>Or on the machine that runs it</strong>
      <pre>deputy console</pre>
    </div>
  </>
);

export const SignedOut = (): ReactNode => (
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
export function SignIn({ code }: { code: string }): ReactNode {
  const [error, setError] = useState("");
  const { busy, run } = useAction((failure) => setError(messageOf(failure)));
  const spent = useSignedOut() && error !== "";

  function signIn(): void {
    useSignedOut.setState(false);
    run(() => request("POST", "/console/sign-in", { code }).then(restart));
  }

  if (spent) {
    return (
      <Gate>
        <Notice tone="bad">That link was already used, or it expired.</Notice>
        <Ways />
        <button type="button" className="link" onClick={restart}>
          I am already signed in
        </button>
      </Gate>
    );
  }
  return (
    <Gate>
      <p className="muted">This link works once. Go on only if you asked for it yourself.</p>
      {error && <Notice tone="bad">{error}</Notice>}
      <button type="button" className="button primary" autoFocus aria-busy={busy} onClick={signIn}>
        Sign in
      </button>
    </Gate>
  );
}
