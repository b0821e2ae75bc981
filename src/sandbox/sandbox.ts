// Where scripts run: QuickJS, compiled to WebAssembly, in a process that is given no environment. A script can do
// nothing there but compute and ask for calls. This folder knows nothing of runs or of the gate.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { spareMemoryMiB } from "../config/memory.ts";
import { type Heavy, inTurn, inTurnIfLarge, LARGE_FILE_BYTES, whenFree } from "../queue/turns.ts";
import { countHeavy, exchange, keepAsSpare, makeRoom, takeProcess } from "./processes.ts";
import type { Answer, Order, Program, Report, ScriptLimits } from "./protocol.ts";

export const SCRIPT_LIMITS: ScriptLimits = {
  cpuMs: 10_000,
  memoryMiB: 256,
  calls: 1000,
  outputChars: 1_000_000,
  dataChars: 64_000_000,
};

const MAX_OPEN_FOR_ONE_CALLER = 3;
/** It takes this many callers to fill all the places. */
const CALLERS_AT_ONCE = 4;
/** Scripts begin one at a time, since each begins at a high priority. The next waits this long at most for a first pause. */
const BEGIN_WITHIN_MS = 500;
/** Enough to take in the rows of the largest file. A script that computes for longer must not hold up other people's files. */
const TURN_MS = 3000;
/** What a script's process takes beside the script's own memory. */
const PROCESS_MIB = 64;

const ENDED: Report = { kind: "failed", logs: "", error: "Its process was ended twice, perhaps for lack of memory." };

export interface Sandbox {
  /** The report of the script's start. */
  first: Report;
  /** One order at a time. Throws only the reason of the signal. */
  answer(answers: Answer[], nowMs: number): Promise<Report>;
  close(): void;
}

export const charsIn = (all: { text: string }[]): number => all.reduce((chars, { text }) => chars + text.length, 0);

const everyone = pLimit(1);
const callers = new Map<string, LimitFunction>();
const beginning = pLimit(1);

/** Runs a script to its first pause, once there is room. The signal closes it, in whatever state. */
export async function openSandbox(
  caller: string,
  program: Program,
  signal: AbortSignal,
  limits = SCRIPT_LIMITS,
): Promise<Sandbox> {
  const leave = await takePlace(caller, signal);
  const heavy = { run: { root: caller }, signal };
  const { work } = await beginning(() => waitAtMost(BEGIN_WITHIN_MS, start(heavy, program, limits, leave)));
  return work;
}

/** For work that keeps its turn only so long, and then goes on beside the next. */
async function waitAtMost<T>(ms: number, work: Promise<T>): Promise<{ work: Promise<T> }> {
  await Promise.race([work.catch(() => {}), sleep(ms, undefined, { ref: false })]);
  return { work };
}

async function start(heavy: Heavy, program: Program, limits: ScriptLimits, leave: () => void): Promise<Sandbox> {
  const { signal } = heavy;
  if (signal.aborted) leave();
  signal.throwIfAborted();
  let child = takeProcess();
  const rivals = countHeavy();
  const orders: Order[] = [];
  let isBusy = false;
  let hasGrown = false;
  let isClosed = false;

  function close(): void {
    if (isClosed) return;
    isClosed = true;
    signal.removeEventListener("abort", close);
    if (isBusy || hasGrown || !keepAsSpare(child)) child.kill("SIGKILL");
    leave();
  }
  signal.addEventListener("abort", close);

  /** A script does the same each time that it runs, so a new process can be given all its orders again. */
  async function replay(): Promise<Report | undefined> {
    signal.throwIfAborted();
    child.kill("SIGKILL");
    child = takeProcess();
    let report: Report | undefined;
    for (const order of orders) {
      report = await exchange(child, order);
      if (report?.kind !== "paused") break;
    }
    return !report && child.killed ? replay() : report;
  }

  /** The system ends a process when memory runs out, which may have been the fault of another. */
  const replayAlone = (): Promise<Report | undefined> =>
    inTurn(heavy, LARGE_FILE_BYTES, () => makeRoom(signal).then(replay));

  /** Large answers take many times their size in the process, as a large file does in its reader. So both take turns, as do replays. */
  async function send(order: Order, answerChars = 0): Promise<Report> {
    signal.throwIfAborted();
    isBusy = true;
    hasGrown ||= answerChars >= LARGE_FILE_BYTES;
    orders.push(order);
    const sizeBytes = child.killed ? LARGE_FILE_BYTES : answerChars;
    // A replay keeps its turn to the end. It would otherwise begin again beside the script that room was made for.
    const { work } = await inTurnIfLarge(heavy)(sizeBytes, async () =>
      child.killed ? { work: await replay() } : waitAtMost(TURN_MS, exchange(child, order)),
    );
    const report = (await work) ?? (await replayAlone()) ?? ENDED;
    signal.throwIfAborted();
    // A script that failed may have left the process in any state, so it stays marked as busy.
    isBusy = report.kind === "failed";
    return report;
  }
  const first = await send({ kind: "start", program, limits, rivals });
  return { first, answer: (answers, nowMs) => send({ kind: "answer", answers, nowMs }, charsIn(answers)), close };
}

/** One caller's scripts may fill half of the memory that there is to spare. */
function mostForOneCaller(): number {
  const fitting = Math.floor(spareMemoryMiB() / 2 / (SCRIPT_LIMITS.memoryMiB + PROCESS_MIB));
  return Math.max(1, Math.min(fitting, MAX_OPEN_FOR_ONE_CALLER));
}

/** Resolves with the function that gives the place back. */
function takePlace(caller: string, signal: AbortSignal): Promise<() => void> {
  const most = mostForOneCaller();
  everyone.concurrency = most * CALLERS_AT_ONCE;
  const own = callers.get(caller) ?? pLimit(most);
  callers.set(caller, own);
  return new Promise((resolve, reject) => {
    const hold = (): Promise<void> => new Promise((leave) => resolve(leave));
    whenFree(own, signal, () => whenFree(everyone, signal, hold)).catch(reject);
  });
}
