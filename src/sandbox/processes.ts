// The processes that scripts run in.
import { type ChildProcess, fork } from "node:child_process";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { MINUTE_MS } from "../time/time.ts";
import { isHeavy, lowerNewcomer, stepsDown } from "./priority.ts";
import type { Order, Report } from "./protocol.ts";

/** Starting a process takes far longer than a small script, so the last one waits a while for the next. */
const SPARE_KEPT_MS = 5 * MINUTE_MS;

const computing = new Map<ChildProcess, Promise<unknown>>();
let spare: { child: ChildProcess; timer: NodeJS.Timeout } | undefined;

export function takeProcess(): ChildProcess {
  const child = takeSpare() ?? startProcess();
  if (child.pid && countHeavy() > 0) lowerNewcomer(child.pid);
  return child;
}

export const countHeavy = (): number => [...computing.keys()].filter(({ pid }) => pid && isHeavy(pid)).length;

/** Resolves once each script that is computing now has paused or ended. */
export const othersHavePaused = (): Promise<unknown> => Promise.all(computing.values());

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
  return child.on("error", () => {});
}

function takeSpare(): ChildProcess | undefined {
  const taken = spare;
  spare = undefined;
  clearTimeout(taken?.timer);
  return taken?.child.connected ? taken.child : undefined;
}

/** One that has lowered its priority cannot raise it again, and probably holds much memory too. */
export function keepAsSpare(child: ChildProcess): boolean {
  if (spare || (child.exitCode ?? child.signalCode) !== null || !child.pid || stepsDown(child.pid) > 0) return false;
  spare = { child, timer: setTimeout(() => takeSpare()?.kill("SIGKILL"), SPARE_KEPT_MS).unref() };
  return true;
}
