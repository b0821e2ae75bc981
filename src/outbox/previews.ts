import { LRUCache } from "lru-cache";
import type { Signal } from "../db/signals.ts";
import type { Address, Channel, Preview } from "./channel.ts";
import { LivePreview } from "./live-preview.ts";

const RETRY_MS = 50;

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
  /** A card or a file has been sent here. */
  moveDown(to: Address): void;
  /** Removes the previews of stopped runs at once and for good. */
  cancel(runIds: string[]): void;
  close(): void;
}

/** The previews of all running work. */
export function createPreviews(
  channels: ReadonlyMap<string, Channel>,
  chats: { isBusy(to: Address): boolean; mayShow(to: Address): Promise<boolean> },
): Previews {
  const lives = new Map<string, LivePreview>();
  // A worker in another process goes on writing until it hears of the stop.
  const cancelled = new LRUCache<string, true>({ max: 1000 });

  const waiting = new Set<() => boolean>();
  let retry: NodeJS.Timeout | undefined;

  /** First come, first served, so that under a rate limit nobody's preview is left out for good. */
  function serveWaiting(): void {
    for (const attempt of waiting) if (attempt()) waiting.delete(attempt);
    retry = waiting.size > 0 ? setTimeout(serveWaiting, RETRY_MS) : undefined;
  }

  function inTurn(attempt: () => boolean): void {
    waiting.add(attempt);
    if (!retry) serveWaiting();
  }

  function remove(runId: string): LivePreview | undefined {
    const live = lives.get(runId);
    lives.delete(runId);
    live?.stop();
    return live;
  }

  return {
    hear({ runId, to, userId, replyTo, step }) {
      const channel = channels.get(to.channel);
      if (channel && !lives.has(runId) && step.kind !== "end" && !cancelled.has(runId)) {
        const live = new LivePreview({
          to,
          open: () => channel.preview(to, userId),
          chatIsBusy: () => chats.isBusy(to),
          mayShow: () => chats.mayShow(to),
          inTurn,
          onLapse: () => remove(runId)?.clear(),
        });
        lives.set(runId, live);
      }
      lives.get(runId)?.hear(step, replyTo);
    },

    async handOver(runId) {
      const live = remove(runId);
      return live && { finish: await live.finisher(), clear: () => live.clear() };
    },

    moveDown({ channel, chat, thread }) {
      for (const live of lives.values())
        if (live.to.channel === channel && live.to.chat === chat && live.to.thread === thread) live.moveDown();
    },

    cancel(runIds) {
      for (const runId of runIds) {
        cancelled.set(runId, true);
        remove(runId)?.clear();
      }
    },

    close() {
      for (const runId of lives.keys()) remove(runId)?.clear();
    },
  };
}
