import { setTimeout as sleep } from "node:timers/promises";
import type { Signal } from "../db/signals.ts";
import type { Channel, Preview, Progress } from "./channel.ts";

/** An answer that is whole by then is better sent once than previewed. */
const FIRST_TEXT_MS = 50;
const FIRST_SIGN_OF_WORK_MS = 300;
const KEEP_ALIVE_MS = 4000;
/** A worker that died sends no end. */
const ABANDONED_MS = 10 * 60_000;
/** The end of a run can be heard just before its answer is read from the outbox. */
const END_GRACE_MS = 1000;
/** How long an answer waits for a preview's call in flight before it goes out on its own. */
const HANDOVER_MS = 250;

interface Live {
  preview: Preview;
  progress: Progress;
  heardAtMs: number;
  shownAtMs?: number;
  timer?: NodeJS.Timeout;
  dueAtMs: number;
  call?: Promise<void>;
}

export interface Handover {
  /** Present if the answer should take the preview's place. */
  finish?: Preview["finish"];
  /** To be called once the answer has gone out, or has failed to. */
  clear(): void;
}

export interface Previews {
  hear(signal: Extract<Signal, { topic: "progress" }>): void;
  /** Stops a run's preview, for its answer. */
  handOver(runId: string): Promise<Handover | undefined>;
  close(): void;
}

/** Paces the previews of running work: one call at a time for each, always with the latest progress. */
export function createPreviews(channels: ReadonlyMap<string, Channel>): Previews {
  const lives = new Map<string, Live>();

  function schedule(runId: string, live: Live, inMs: number): void {
    const earliestMs = live.shownAtMs === undefined ? 0 : live.shownAtMs + live.preview.intervalMs;
    const dueAtMs = Math.max(Date.now() + inMs, earliestMs);
    if (dueAtMs >= live.dueAtMs) return;
    clearTimeout(live.timer);
    live.dueAtMs = dueAtMs;
    live.timer = setTimeout(() => void show(runId, live), dueAtMs - Date.now());
  }

  async function show(runId: string, live: Live): Promise<void> {
    await live.call;
    if (lives.get(runId) !== live || live.call) return;
    if (Date.now() - live.heardAtMs > ABANDONED_MS) return remove(runId)?.clear();
    live.dueAtMs = Infinity;
    live.shownAtMs = Date.now();
    live.call = live.preview
      .show(live.progress)
      .catch(() => {})
      .finally(() => {
        live.call = undefined;
        if (lives.get(runId) === live) schedule(runId, live, KEEP_ALIVE_MS);
      });
  }

  function remove(runId: string): (Handover & { live: Live }) | undefined {
    const live = lives.get(runId);
    if (!live) return undefined;
    lives.delete(runId);
    clearTimeout(live.timer);
    const clear = async (): Promise<void> => {
      await live.call;
      if (live.shownAtMs !== undefined) await live.preview.clear();
    };
    return { live, clear: () => void clear().catch(() => {}) };
  }

  return {
    hear({ runId, to, userId, step }) {
      let live = lives.get(runId);
      if (step.kind === "end") {
        if (!live) return;
        clearTimeout(live.timer);
        live.dueAtMs = Infinity;
        live.timer = setTimeout(() => remove(runId)?.clear(), END_GRACE_MS);
        return;
      }
      if (!live) {
        const preview = channels.get(to.channel)?.preview(to, userId);
        if (!preview) return;
        live = { preview, progress: { text: "" }, heardAtMs: 0, dueAtMs: Infinity };
        lives.set(runId, live);
      }
      live.heardAtMs = Date.now();
      live.progress =
        step.kind === "text" ? { text: live.progress.text + step.delta } : { text: "", status: step.status };
      schedule(runId, live, step.kind === "text" ? FIRST_TEXT_MS : FIRST_SIGN_OF_WORK_MS);
    },

    async handOver(runId) {
      const removed = remove(runId);
      if (!removed) return undefined;
      const { live } = removed;
      if (live.shownAtMs === undefined || !live.preview.finish) return removed;
      if (live.call) await Promise.race([live.call, sleep(HANDOVER_MS)]);
      return live.call ? removed : { ...removed, finish: live.preview.finish.bind(live.preview) };
    },

    close() {
      for (const runId of lives.keys()) remove(runId)?.clear();
    },
  };
}
