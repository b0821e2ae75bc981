// Forges the end of a history, for cases that a run seldom has.
import type { History } from "./history.ts";
import { ENDING } from "./words.ts";

export const [FIRST, SECOND] = [999_998, 999_999];
export const replyTo = (serial: number, person = "p0") => `Reply ${serial} answers msg-${person}-${serial}${ENDING}`;

/** A number is the reply with that serial. A draft is of the first. */
export type Step =
  | number
  | ("crash" | "silence" | "a stall" | "a minute" | "others talk")
  | ("draft" | "edit" | "turn fails" | "failure" | "outcome is lost" | "unknown outcome");

/** In a person's private chat, after everything else. */
export function play(history: History, person: string, ...steps: Step[]): void {
  const { said, shown, crashes, audit, requests } = history;
  const first = shown.length;
  let at = Date.now() + 60_000;
  const show = (text: string, chat = person) => shown.push({ chat, text, at, hasButtons: false });
  const record = (type: string, detail: Record<string, unknown>) =>
    audit.push({ type, person, run_id: "forged", detail });

  const acts: Record<Exclude<Step, number>, () => unknown> = {
    crash: () => crashes.push({ from: at, to: at + 1 }),
    silence: () => crashes.push({ from: at, to: (at += 6000) }),
    "a stall": () => (at += 10_000),
    "a minute": () => (at += 60_000),
    "others talk"() {
      said.push({ person: "p2", chat: "p2", text: `msg-p2-${at}`, at: at + 2000 });
      const text = replyTo(at, "p2");
      at += 3000;
      show(text, "p2");
    },
    draft() {
      const request = { at, causedAt: at, person, inGroup: false, tools: [], textOf: [], open: [], failed: false };
      if (requests.at(-1)?.serial !== FIRST) requests.push({ ...request, serial: FIRST, route: "direct" });
      show(replyTo(FIRST, person).replace(ENDING, ""));
    },
    edit: () => Object.assign(shown[first] ?? {}, { editedAt: at }),
    "turn fails": () => [record("run_started", { kind: "chat" }), record("run_ended", { status: "failed" })],
    failure: () => show("I could not finish"),
    "outcome is lost": () => record("tool_ended", { call: "forged", outcome: "unknown" }),
    "unknown outcome": () => show("git_merge: outcome unknown. The call was sent"),
  };
  for (const step of steps) {
    at += 10;
    if (typeof step === "number") show(replyTo(step, person));
    else acts[step]();
  }
}
