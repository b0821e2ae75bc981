import { writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { MIB } from "../input/bytes.ts";

/** For Deputy itself, a file that it holds, and an embedded Postgres. */
const RESERVED_MIB = 384;

/** What the machine, or the container, has left for heavy work in other processes. */
export const spareMemoryMiB = (): number =>
  Math.floor(Math.min(process.constrainedMemory() || Infinity, totalmem()) / MIB) - RESERVED_MIB;

/** When memory runs out, Linux then ends this process, or a larger one of its kind, and never Deputy or Postgres. */
export function goFirstWhenMemoryRunsOut(): void {
  try {
    writeFileSync("/proc/self/oom_score_adj", "1000");
  } catch {
    // No other system has such a setting.
  }
}

const COLLECT_AFTER_BYTES = 16 * MIB;
let uncollectedBytes = 0;
let collect: (() => void) | undefined;

/** For when a file has been dealt with. Node is slow to free large buffers, and would let several files' copies pile up. */
export function letGoOf(sizeBytes: number): void {
  uncollectedBytes += sizeBytes;
  if (uncollectedBytes < COLLECT_AFTER_BYTES) return;
  uncollectedBytes = 0;
  if (!collect) {
    setFlagsFromString("--expose-gc");
    collect = runInNewContext("gc");
  }
  collect?.();
}
