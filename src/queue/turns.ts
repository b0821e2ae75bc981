import { setImmediate, setTimeout } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { letGoOf } from "../config/memory.ts";
import { MIB } from "../input/bytes.ts";

/** On its way through the database and a reader, a file takes several times its size in memory. */
export const LARGE_FILE_BYTES = 2 * MIB;
const MAX_FOR_ONE_CALLER = 2;
/** About what a plain turn takes. */
const PAUSE_MS = 20;

const callers = new LRUCache<string, LimitFunction>({ max: 1000, memoMethod: () => pLimit(MAX_FOR_ONE_CALLER) });
const largeFiles = pLimit(1);
const longRecordings = pLimit(2);
const largeAnswers = pLimit(1);

/** Runs `work` once `limit` has room. If it is stopped while it waits, it returns at once and never runs. */
export function whenFree<T>(limit: LimitFunction, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const stop = (): void => reject(signal.reason);
    signal.addEventListener("abort", stop, { once: true });
    void limit(async () => {
      signal.removeEventListener("abort", stop);
      if (!signal.aborted) resolve(await work());
    }).catch(reject);
  });
}

export type TakeTurn = <T>(sizeBytes: number, work: () => Promise<T>) => Promise<T>;

export interface Heavy {
  run: { root: string };
  signal: AbortSignal;
}

/**
 * For work on a document, a page, a chart or an upload, from before its file is loaded. One caller has only so much of it under way,
 * so nobody waits behind another's hundred files. Large files go one at a time, and small ones pass them.
 */
export function inTurn<T>({ run, signal }: Heavy, sizeBytes: number, work: () => Promise<T>): Promise<T> {
  const tidily = (): Promise<T> => work().finally(() => letGoOf(sizeBytes));
  return whenFree(callers.memo(run.root), signal, () =>
    sizeBytes < LARGE_FILE_BYTES ? tidily() : whenFree(largeFiles, signal, tidily),
  );
}

/** For what must not wait for the documents that its caller's agent is reading, unless it is large itself. */
export const inTurnIfLarge =
  (heavy: Heavy): TakeTurn =>
  (sizeBytes, work) =>
    sizeBytes < LARGE_FILE_BYTES ? work() : inTurn(heavy, sizeBytes, work);

/** A recording mostly waits for its transcriber. So large ones have a queue of their own, and hold up no other file. */
export function inRecordingsTurn<T>(heavy: Heavy, sizeBytes: number, work: () => Promise<T>): Promise<T> {
  return sizeBytes < LARGE_FILE_BYTES
    ? work()
    : whenFree(longRecordings, heavy.signal, () => work().finally(() => letGoOf(sizeBytes)));
}

/**
 * A connection's answer is decoded and cut in this process, and nothing else moves meanwhile. So large ones have a pause between
 * them. They wait for no file, since a call has a time limit.
 */
export function inAnswersTurn<T>(sizeBytes: number, work: () => Promise<T>): Promise<T> {
  if (sizeBytes < LARGE_FILE_BYTES) return work();
  return largeAnswers(async () => {
    // The pause begins only when the answer before has been dealt with.
    await setImmediate();
    await setTimeout(PAUSE_MS);
    return work();
  });
}
