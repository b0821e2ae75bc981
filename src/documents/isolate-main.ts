import { readSync } from "node:fs";
import { deserialize } from "node:v8";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { goFirstWhenMemoryRunsOut } from "../config/memory.ts";
import { Problem } from "../input/problem.ts";

const MEMORY_CHECK_MS = 20;

export interface Order {
  url: string;
  /** The input comes on standard input. A message would be copied three times on its way to the thread. */
  inputBytes: number;
  maxMemoryMiB: number;
}

export type Outcome =
  | { kind: "done"; value: unknown }
  | { kind: "problem"; problemKind: Problem["kind"]; message: string }
  | { kind: "out-of-time" }
  | { kind: "out-of-memory" }
  | { kind: "killed" }
  | { kind: "failed"; error: unknown };

/** The work runs on a thread, so this one stays free to watch memory and to notice that the parent has gone. */
function supervise(order: Order): void {
  goFirstWhenMemoryRunsOut();
  const report = (outcome: Outcome): void => void process.send?.(outcome, die);
  new Worker(new URL(import.meta.url), {
    workerData: order,
    // Well under the limit, so that garbage is collected before it counts against it.
    resourceLimits: { maxOldGenerationSizeMb: order.maxMemoryMiB * 0.7 },
  })
    .once("message", report)
    .once("error", (error: NodeJS.ErrnoException) =>
      report(
        error.code === "ERR_WORKER_OUT_OF_MEMORY"
          ? { kind: "out-of-memory" }
          : { kind: "failed", error: new Error(error.stack) },
      ),
    );
  setInterval(() => {
    if (process.memoryUsage.rss() > order.maxMemoryMiB * 2 ** 20) report({ kind: "out-of-memory" });
  }, MEMORY_CHECK_MS);
}

/** `process.exit` would wait for a thread that is inside native code. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

function readInput(length: number): unknown {
  const bytes = Buffer.alloc(length);
  for (let at = 0, read = -1; at < length && read !== 0; at += read) read = readSync(0, bytes, at, length - at, null);
  return deserialize(bytes);
}

async function work({ url, inputBytes }: Order): Promise<Outcome> {
  try {
    const module: { default: (input: unknown) => unknown } = await import(url);
    return { kind: "done", value: await module.default(readInput(inputBytes)) };
  } catch (error) {
    if (error instanceof Problem) return { kind: "problem", problemKind: error.kind, message: error.message };
    return { kind: "failed", error };
  }
}

if (isMainThread) process.once("message", supervise).once("disconnect", die);
else parentPort?.postMessage(await work(workerData));
