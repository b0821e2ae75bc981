import { LRUCache } from "lru-cache";
import type { Signal, Signals } from "../db/signals.ts";
import type { Address } from "./channel.ts";
import { ABANDONED_MS } from "./live-preview.ts";

type Heard = Extract<Signal, { topic: "progress" }>;

const MAX_RUNS = 1000;

/** The progress that brings someone who has just opened a chat up to date with its running work. */
export type ProgressSoFar = (at: Address) => Heard[];

/** Only the console's is kept, since a terminal cannot take back what it printed before it reconnected. */
export function keepProgress(signals: Signals): ProgressSoFar {
  const runs = new LRUCache<string, { heard: Heard; status?: string; text: string }>({
    max: MAX_RUNS,
    ttl: ABANDONED_MS,
  });
  signals.on("progress", (heard) => {
    const { runId, to, step } = heard;
    if (to.channel !== "console") return;
    if (step.kind === "end") runs.delete(runId);
    else if (step.kind === "status") runs.set(runId, { heard, status: step.status, text: "" });
    else runs.set(runId, { heard, text: (runs.get(runId)?.text ?? "") + step.delta });
  });
  return ({ channel, chat }) =>
    [...runs.values()]
      .filter(({ heard: { to } }) => to.channel === channel && to.chat === chat)
      .flatMap(({ heard, status, text }): Heard[] => [
        // A status voids whatever text the reader had.
        { ...heard, step: { kind: "status", status } },
        ...(text ? [{ ...heard, step: { kind: "text" as const, delta: text } }] : []),
      ]);
}
