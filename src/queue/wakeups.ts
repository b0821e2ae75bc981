import { setTimeout } from "node:timers/promises";
import type { Log } from "../config/log.ts";
import { ANSWER_WITHIN_MS, type Backend, RETRY_MS } from "./backend.ts";
import { createSender } from "./sender.ts";

/** Tells some worker to look at a session. A wake-up may be lost, late or doubled: Postgres holds what is due. */
export interface Wakeups {
  /** Never throws and never waits. A wake-up that could not be queued is logged. A delay is spent in this process. */
  wake(sessionId: string, delayMs?: number): void;
  /** Handles up to `slots` wake-ups at a time. One whose handler throws or dies is not tried again. Call it once. */
  work(slots: number, handler: (sessionId: string) => Promise<void>): void;
  /** Takes no more wake-ups, and does not wait for the handlers that are running. */
  stopWorking(): Promise<void>;
  /** Throws within two seconds if the queue is unreachable. */
  check(): Promise<void>;
  close(): Promise<void>;
}

/** An outage fails several times a second. */
const LOG_EVERY_MS = 5000;

/** BullMQ on Redis if there is one, and otherwise in the database, which must be migrated. */
export async function openWakeups(urls: { databaseUrl: string; redisUrl?: string }, log: Log): Promise<Wakeups> {
  let quietUntil = 0;
  function onError(error: Error): void {
    if (performance.now() < quietUntil) return;
    quietUntil = performance.now() + LOG_EVERY_MS;
    log.warn({ error }, "queue_error");
  }

  const backend = urls.redisUrl
    ? await (await import("./redis.ts")).openRedisBackend(urls.redisUrl, urls.databaseUrl, onError)
    : await (await import("./postgres.ts")).openPostgresBackend(urls.databaseUrl, onError);
  const sender = createSender(backend.queue, log);
  let worker: ReturnType<Backend["startWorker"]> | undefined;
  let closing: Promise<void> | undefined;

  async function stopWorking(): Promise<void> {
    const stopping = worker;
    worker = undefined;
    await stopping?.close(true);
  }

  async function close(): Promise<void> {
    await stopWorking();
    await sender.flushed();
    await backend.queue.close();
    await backend.disconnect();
  }

  function wake(sessionId: string, delayMs = 0): void {
    if (closing) log.warn({ count: 1, sessionId }, "wakeups_lost");
    else if (delayMs > 0) void setTimeout(delayMs, undefined, { ref: false }).then(() => wake(sessionId));
    else sender.wake(sessionId);
  }

  return {
    wake,
    work(slots, handler) {
      let busy = 0;
      let onFree = (): void => {};
      // A job is finished as soon as its work has begun and a slot is free. Finishing it and fetching the next is one command.
      async function handle({ data: sessionId }: { data: string }): Promise<void> {
        // One may have been on its way here when the worker stopped.
        if (!worker) return sender.wake(sessionId);
        busy++;
        void handler(sessionId)
          .catch((error: unknown) => log.error({ error, sessionId }, "wakeup_failed"))
          .finally(() => {
            busy--;
            onFree();
          });
        if (busy === slots) await new Promise<void>((resolve) => (onFree = resolve));
      }
      worker = backend.startWorker(handle, { runRetryDelay: RETRY_MS });
    },
    stopWorking,
    async check() {
      const late = setTimeout(ANSWER_WITHIN_MS, undefined, { ref: false }).then(() => {
        throw new Error("The queue did not answer.");
      });
      await Promise.race([backend.queue.isPaused(), late]);
    },
    close: () => (closing ??= close()),
  };
}
