// Where scripts run: QuickJS, compiled to WebAssembly, in a process that is given no environment. A script can do
// nothing there but compute and ask for calls. This folder knows nothing of runs or of the gate.
import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { MINUTE_MS } from "../time/time.ts";
import { isHeavy, lowerNewcomer, stepsDown } from "./priority.ts";
import type { Answer, Order, Program, Report, ScriptLimits } from "./protocol.ts";

export const SCRIPT_LIMITS: ScriptLimits = {
  cpuMs: 10_000,
  memoryMiB: 256,
  calls: 1000,
  outputChars: 1_000_000,
  dataChars: 64_000_000,
};

const MAX_OPEN = 12;
const MAX_OPEN_FOR_ONE_CALLER = 3;
/** Scripts begin one at a time, since each begins at a high priority. The next waits this long at most for a first pause. */
const BEGIN_WITHIN_MS = 500;
/** Starting a process takes far longer than a small script, so the last one waits a while for the next. */
const SPARE_KEPT_MS = 5 * MINUTE_MS;

export interface Sandbox {
  /** The report of the script's start. */
  first: Report;
  /** One order at a time. Throws only the reason of the signal. */
  answer(answers: Answer[], nowMs: number): Promise<Report>;
  close(): void;
}

const everyone = pLimit(MAX_OPEN);
const callers = new Map<string, LimitFunction>();
const beginning = pLimit(1);
const computing = new Set<ChildProcess>();
let spare: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;

/** Runs a script to its first pause, once there is room. The signal closes it, in whatever state. */
export async function openSandbox(
  caller: string,
  program: Program,
  signal: AbortSignal,
  limits = SCRIPT_LIMITS,
): Promise<Sandbox> {
  const leave = await takePlace(caller, signal);
  const { opening } = await beginning(async () => {
    const started = start(program, limits, signal, leave);
    await Promise.race([started.catch(() => {}), sleep(BEGIN_WITHIN_MS, undefined, { ref: false })]);
    return { opening: started };
  });
  return opening;
}

async function start(program: Program, limits: ScriptLimits, signal: AbortSignal, leave: () => void): Promise<Sandbox> {
  if (signal.aborted) leave();
  signal.throwIfAborted();
  const child = takeSpare() ?? startProcess();
  const rivals = [...computing].filter(({ pid }) => pid && isHeavy(pid)).length;
  if (child.pid && rivals > 0) lowerNewcomer(child.pid);
  let isBusy = false;
  let isClosed = false;

  function close(): void {
    if (isClosed) return;
    isClosed = true;
    signal.removeEventListener("abort", close);
    if (isBusy || !keepAsSpare(child)) child.kill("SIGKILL");
    leave();
  }
  signal.addEventListener("abort", close);

  async function send(order: Order): Promise<Report> {
    signal.throwIfAborted();
    isBusy = true;
    computing.add(child);
    const report = await exchange(child, order);
    computing.delete(child);
    signal.throwIfAborted();
    // A script that failed may have left the process in any state, so it stays marked as busy.
    isBusy = report.kind === "failed";
    return report;
  }
  const first = await send({ kind: "start", program, limits, rivals });
  return { first, answer: (answers, nowMs) => send({ kind: "answer", answers, nowMs }), close };
}

/** Resolves with the function that gives the place back. */
function takePlace(caller: string, signal: AbortSignal): Promise<() => void> {
  signal.throwIfAborted();
  const own = callers.get(caller) ?? pLimit(MAX_OPEN_FOR_ONE_CALLER);
  callers.set(caller, own);
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(signal.reason);
    signal.addEventListener("abort", stop);
    const hold = (): Promise<void> =>
      new Promise((leave) => {
        signal.removeEventListener("abort", stop);
        if (signal.aborted) leave();
        else resolve(leave);
      });
    void own(everyone, hold);
  });
}

function startProcess(): ChildProcess {
  const child = fork(join(PACKAGE_ROOT, "dist/sandbox/main.js"), {
    env: { SYSTEMROOT: process.env.SYSTEMROOT },
    execArgv: [],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  // It ends when its channel closes, so it need not keep Deputy from ending.
  child.unref();
  child.channel?.unref();
  // `exchange` reports whatever goes wrong.
  return child.on("error", () => {});
}

const ENDED: Report = { kind: "failed", logs: "", error: "Its process was ended, perhaps for lack of memory." };

function exchange(child: ChildProcess, order: Order): Promise<Report> {
  return new Promise((resolve) => {
    const ended = (): void => finish(ENDED);
    function finish(report: Report): void {
      child.off("message", finish).off("close", ended);
      resolve(report);
    }
    child.on("message", finish).on("close", ended);
    if (child.connected) child.send(order, (error) => error && ended());
    else ended();
  });
}

function takeSpare(): ChildProcess | undefined {
  const taken = spare;
  spare = undefined;
  clearTimeout(taken?.timer);
  return taken?.child.connected ? taken.child : undefined;
}

/** One that has lowered its priority cannot raise it again, and probably holds much memory too. */
function keepAsSpare(child: ChildProcess): boolean {
  if (spare || (child.exitCode ?? child.signalCode) !== null || !child.pid || stepsDown(child.pid) > 0) return false;
  spare = { child, timer: setTimeout(() => takeSpare()?.kill("SIGKILL"), SPARE_KEPT_MS).unref() };
  return true;
}
