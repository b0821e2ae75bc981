import type { Queue, Worker, WorkerOptions } from "bullmq";

export const QUEUE = "wakeups";

/** No command to the queue takes longer. */
export const ANSWER_WITHIN_MS = 2000;
export const RETRY_MS = 250;

export const QUEUE_OPTIONS = {
  defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
  // Nothing reads BullMQ's events, and it cannot be told to write none.
  streams: { events: { maxLen: 100 } },
};

type WorkOptions = Omit<WorkerOptions, "connection">;

/** BullMQ on one kind of storage. A job's data is the id of a session. */
export interface Backend {
  queue: Pick<Queue<string>, "add" | "addBulk" | "isPaused" | "close">;
  startWorker(handle: (job: { data: string }) => Promise<void>, options: WorkOptions): Pick<Worker, "close">;
  /** Closes the connections, once the queue and the worker are closed. */
  disconnect(): Promise<void>;
}
