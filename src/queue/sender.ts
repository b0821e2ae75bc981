import type { Log } from "../config/log.ts";
import type { Backend } from "./backend.ts";

/** On Postgres a batch costs about as much as this many single jobs. */
const MIN_BATCH = 10;
const MAX_BATCH = 500;

export interface Sender {
  wake: (sessionId: string) => void;
  /** Resolves when nothing is left to send. */
  flushed: () => Promise<void>;
}

/** A lone wake-up goes at once. Those that arrive while one is being sent wait their turn, without duplicates. */
export function createSender(queue: Backend["queue"], log: Log): Sender {
  const waiting = new Set<string>();
  let sending: Promise<void> | undefined;

  async function send(): Promise<void> {
    while (waiting.size > 0) {
      const jobs = [...waiting].map((data) => ({ name: "wake", data }));
      waiting.clear();
      try {
        if (jobs.length < MIN_BATCH) for (const { name, data } of jobs) await queue.add(name, data);
        else for (let at = 0; at < jobs.length; at += MAX_BATCH) await queue.addBulk(jobs.slice(at, at + MAX_BATCH));
      } catch (error) {
        log.warn({ error, count: jobs.length, sessionId: jobs.at(-1)?.data }, "wakeups_lost");
      }
    }
    sending = undefined;
  }

  return {
    wake(sessionId) {
      waiting.add(sessionId);
      sending ??= send();
    },
    flushed: async () => sending,
  };
}
