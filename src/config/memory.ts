import { writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { PerformanceObserver } from "node:perf_hooks";
import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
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

/** Where growth stops. Sizes double, and V8 reports them a little short, so this lets it reach 8 MiB. */
const YOUNG_HEAP_BYTES = 6 * MIB;

export function keepHeapSmall(): void {
  // With memory to spare, V8 lets the heap grow to four times what is in use before it collects.
  setFlagsFromString("--heap-growing-percent=20");
  keepYoungHeapSmall();
}

/**
 * In any burst, V8 grows the heap for new objects to 32 MiB or more, which saves Deputy next to no CPU. Its limit can be set
 * only on the command line. Its rate of growth can be set at any time, so that is done now and after each collection,
 * unless whoever started Node has chosen a size.
 */
function keepYoungHeapSmall(): void {
  if (/semi.space/.test([process.env.NODE_OPTIONS, ...process.execArgv].join())) return;
  let factor: number | undefined;
  function setGrowth(): void {
    const young = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space");
    const wanted = young && young.space_size > YOUNG_HEAP_BYTES ? 1 : 2;
    if (wanted !== factor) setFlagsFromString(`--semi-space-growth-factor=${wanted}`);
    factor = wanted;
  }
  setGrowth();
  new PerformanceObserver(setGrowth).observe({ entryTypes: ["gc"] });
}

const COLLECT_AFTER_BYTES = 16 * MIB;
let uncollectedBytes = 0;
let collect: (() => void) | undefined;

/** For when a file or an answer has been dealt with. Node is slow to free large buffers, and would let several files' copies pile up. */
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
