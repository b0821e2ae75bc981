import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { Dialog, show } from "./dialog.tsx";
import { exactTime, relativeTime } from "./format.ts";

/** One colour for each meaning, whichever record the word belongs to. */
const TONES = {
  good: ["done", "approved", "accepted", "allow", "allowed", "read", "shared", "resolved", "active"],
  warn: ["waiting", "pending", "hold", "held", "asking", "ask", "unknown", "irreversible", "paused", "warning"],
  bad: ["failed", "denied", "refuse", "refused", "deny", "rejected", "critical", "firing"],
  info: ["running", "queued", "started", "write", "owner"],
};

export const toneOf = (word: string): string =>
  Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "";

export const Badge = ({ word, children }: { word: string; children?: string }): ReactNode => (
  <span className={`badge ${toneOf(word)}`}>{children ?? word}</span>
);

export const Dot = ({ status }: { status: string }): ReactNode => (
  <span className={`dot ${toneOf(status)} ${status}`} role="img" aria-label={status} title={status} />
);

export const Time = ({ at }: { at: string }): ReactNode => (
  <time dateTime={at} title={exactTime(at)}>
    {relativeTime(at)}
  </time>
);

export function Avatar({ name, agent }: { name: string; agent?: boolean }): ReactNode {
  const letters = Array.from(name);
  const hue = letters.reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 360, 0);
  return (
    <span className={`avatar ${agent ? "agent" : ""}`} style={{ "--hue": hue }} aria-hidden="true">
      {letters[0]?.toUpperCase()}
    </span>
  );
}

export function Chips({ items, max = Infinity }: { items: string[]; max?: number }): ReactNode {
  return (
    <span className="chips">
      {items.slice(0, max).map((item, index) => (
        <code key={index}>{item}</code>
      ))}
      {items.length > max && <small title={items.slice(max).join(", ")}>+{items.length - max}</small>}
    </span>
  );
}

export function Secret({ text }: { text: string }): ReactNode {
  const copy = (): Promise<string> => navigator.clipboard.writeText(text).then(() => "Copied.");
  return (
    <div className="row">
      <pre className="grow secret">{text}</pre>
      {isSecureContext && <Button icon={Copy} label="Copy" action={copy} />}
    </div>
  );
}

/** For what the server tells only once. */
export function showSecrets(title: string, secrets: string[], advice: string): void {
  show(
    <Dialog title={title}>
      <div className="stack">
        {secrets.map((text) => (
          <Secret key={text} text={text} />
        ))}
        <p>{advice}</p>
      </div>
    </Dialog>,
  );
}

const SEVERAL = 4;

/** A few names or phrases in a row, each in its own direction. */
export const Several = ({ items }: { items: string[] }): ReactNode => (
  <>
    {items.slice(0, SEVERAL).flatMap((item, index) => [index > 0 && " · ", <bdi key={index}>{item}</bdi>])}
    {items.length > SEVERAL && ` and ${items.length - SEVERAL} more`}
  </>
);
