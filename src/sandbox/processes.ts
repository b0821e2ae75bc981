// The processes that scripts run in.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { MINUTE_MS } from "../time/time.ts";
import { isHeavy, lowerNewcomer, stepsDown } from "./priority.ts";
import type { Order, Report } from "./protocol.ts";

/** Starting a process takes far longer than a small script, so the last one waits a while for the next. */
const SPARE_KEPT_MS = 5 * MINUTE_MS;

/** Those that a script has, and of them those that are at work on an order. */
const taken = new Set<ChildProcess>();
const computing = new Map<ChildProcess, Promise<unknown>>();
let spare: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;

export function takeProcess(): ChildProcess {
  const child = takeSpare() ?? startProcess();
  taken.add(child);
  if (child.pid && countHeavy() > 0) lowerNewcomer(child.pid);
  return child;
}

export const countHeavy = (): number => [...computing.keys()].filter(({ pid }) => pid && isHeavy(pid)).length;

/**
 * For work that the system has ended for lack of memory, before it is tried again. Ends each script's process as soon as it
 * pauses. Such a process is `killed`, unlike one that the system ended, and its script goes on in another.
 */
export async function makeRoom(signal: AbortSignal): Promise<void> {
  const ending = [...taken].map(async (child) => {
    await computing.get(child);
    child.kill("SIGKILL");
  });
  await Promise.race([Promise.all(ending), once(signal, "abort")]);
  signal.throwIfAborted();
}

/** Nothing, if the process has ended. */
export function exchange(child: ChildProcess, order: Order): Promise<Report | undefined> {
  const answered = new Promise<Report | undefined>((resolve) => {
    const ended = (): void => finish(undefined);
    function finish(report: Report | undefined): void {
      child.off("message", finish).off("close", ended);
      resolve(report);
    }
    child.on("message", finish).on("close", ended);
    if (child.connected) child.send(order, (error) => error && ended());
    else ended();
  });
  computing.set(child, answered);
  return answered.finally(() => computing.delete(child));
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
  return child.on("error", () => {}).on("close", () => taken.delete(child));
}

function takeSpare(): ChildProcess | undefined {
  const taken = spare;
  spare = undefined;
  clearTimeout(taken?.timer);
  return taken?.child.connected ? taken.child : undefined;
}

/** One that has lowered its priority cannot raise it again, and probably holds much memory too. */
export function keepAsSpare(child: ChildProcess): boolean {
  if (spare || child.killed || (child.exitCode ?? child.signalCode) !== null || !child.pid || stepsDown(child.pid) > 0)
    return false;
  taken.delete(child);
  spare = { child, timer: setTimeout(() => takeSpare()?.kill("SIGKILL"), SPARE_KEPT_MS).unref() };
  return true;
}
