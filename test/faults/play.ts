// Forges the end of a history, for cases that a run seldom has.
import type { History } from "./history.ts";
import { ENDING, writeReply } from "./words.ts";

export const [FIRST, SECOND] = [999_998, 999_999];
export const replyTo = (serial: number, person = "p0") =>
  writeReply(serial, "direct", [`msg-${person}-${serial}`]) + ENDING;

/** A number is the reply with that serial. A draft is of the first. */
export type Step =
  | number
  | ("crash" | "silence" | "a stall" | "a minute" | "others talk" | "they talk" | "answer is lost")
  | ("draft" | "edit" | "turn starts" | "status line" | "turn ends" | "press" | "tap answered")
  | ("turn fails" | "failure" | "outcome is lost" | "unknown outcome" | "call is refused" | "refusal")
  | ("outcome is found" | "late outcome" | "two calls are held" | "they confirm" | "waiting" | "waited");

/** In a person's private chat, after everything else. */
export function play(history: History, person: string, ...steps: Step[]): void {
  const { said, shown, crashes, audit, requests, presses, hiddenSends } = history;
  const first = shown.length;
  let at = Date.now() + 60_000;
  const show = (text: string, chat = person) => shown.push({ chat, text, at, hasButtons: false });
  let run: string | null = null;
  const record = (type: string, detail: Record<string, unknown>) =>
    audit.push({ type, createdAt: new Date(at).toISOString(), person, run_id: run, detail });
  function startTurn(): void {
    run = `forged at ${at}`;
    record("run_started", { kind: "chat" });
  }
  function talk(speaker: string): void {
    said.push({ person: speaker, chat: speaker, text: `msg-${speaker}-${at}`, at: at + 2000 });
    const text = replyTo(at, speaker);
    at += 3000;
    show(text, speaker);
  }

  const acts: Record<Exclude<Step, number>, () => unknown> = {
    crash: () => crashes.push({ from: at, to: at + 1 }),
    silence: () => crashes.push({ from: at, to: (at += 6000) }),
    "a stall": () => (at += 10_000),
    "a minute": () => (at += 60_000),
    "others talk": () => talk("p2"),
    "they talk": () => talk(person),
    "answer is lost": () => hiddenSends.push({ chat: person, at: shown.at(-1)?.at ?? 0 }),
    draft() {
      const request = { at, causedAt: at, person, inGroup: false, tools: [], textOf: [], open: [], failed: false };
      if (requests.at(-1)?.serial !== FIRST) requests.push({ ...request, serial: FIRST, route: "direct" });
      show(replyTo(FIRST, person).replace(ENDING, ""));
    },
    edit: () => Object.assign(shown[first] ?? {}, { editedAt: at }),
    "turn starts": startTurn,
    "status line": () => show("Using git_merge"),
    "turn ends": () => record("run_ended", { status: "done" }),
    press: () => presses.push({ person, at }),
    "tap answered": () => shown.push({ chat: person, text: "Approved.", at, hasButtons: false, onlyFor: person }),
    "call is refused": () => record("tool_verdict", { tool: "git_merge", verdict: "refuse" }),
    refusal: () => show("Refused. The row does not include git_merge."),
    "turn fails": () => [startTurn(), record("run_ended", { status: "failed" })],
    failure: () => show("I could not finish"),
    "outcome is lost": () => record("tool_ended", { call: "forged", tool: "git_merge", outcome: "unknown" }),
    "unknown outcome": () => show("git_merge: outcome unknown. The call was sent"),
    "outcome is found": () => record("tool_ended", { call: "forged", tool: "git_merge", outcome: "result" }),
    "late outcome": () => show("The outcome of git_merge is known after all. It went through."),
    "two calls are held": () =>
      ["another", "forged"].map((call) => record("tool_verdict", { call, tool: "git_merge", verdict: "hold" })),
    "they confirm": () => record("approval_decided", { call: "forged", by: person }),
    waiting: () => show("Waiting for an owner to approve git_merge (2 calls)."),
    waited: () => show("Approved and done: git_merge (2 calls)."),
  };
  for (const step of steps) {
    at += 10;
    if (typeof step === "number") show(replyTo(step, person));
    else acts[step]();
  }
}
