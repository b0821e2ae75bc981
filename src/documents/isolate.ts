import { fork } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { serialize } from "node:v8";
import pLimit from "p-limit";
import { spareMemoryMiB } from "../config/memory.ts";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { Problem } from "../input/problem.ts";
import { whenFree } from "../queue/turns.ts";
import { makeRoom } from "../sandbox/processes.ts";
import type { Order, Outcome } from "./isolate-main.ts";

const MAX_TIME_MS = 30_000;
const MEMORY_MIB = { least: 256, most: 768 };
const MAX_WAITING = 200;

const DIST = join(PACKAGE_ROOT, "dist");
/** Two at a time where there is memory for two, and otherwise one, with what there is. */
const slots = pLimit(1);
const memoryForOne = (): number => Math.max(MEMORY_MIB.least, Math.min(MEMORY_MIB.most, spareMemoryMiB()));

interface Task<Input> {
  /** A compiled module, relative to `dist/`, whose default export does the work. */
  module: string;
  input: Input;
  /** Begins a sentence about a limit, such as "Drawing the chart". */
  doing: string;
  /** Ends that sentence's message with what to try instead. */
  advice: string;
  maxTimeMs?: number;
  maxMemoryMiB?: number;
}

/**
 * Runs heavy work on untrusted input in a process of its own, which ends with the work. A thread would not do:
 * its limits ignore buffers and native memory, and native code cannot be interrupted.
 * Throws the work's own `Problem`, a `Problem` for a limit, or the signal's reason.
 */
export function isolate<Work extends (input: never) => unknown>(
  task: Task<Parameters<Work>[0]>,
  signal: AbortSignal,
): Promise<Awaited<ReturnType<Work>>>;
export async function isolate(task: Task<unknown>, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  if (slots.pendingCount >= MAX_WAITING) {
    throw new Problem("too-fast", "Too many documents, pages and charts are waiting. Try again in a minute.");
  }
  slots.concurrency = spareMemoryMiB() >= 2 * MEMORY_MIB.most ? 2 : 1;
  return whenFree(slots, signal, () => runInChild(task, signal));
}

async function runInChild(task: Task<unknown>, signal: AbortSignal): Promise<unknown> {
  const { module, input, doing, advice, maxTimeMs = MAX_TIME_MS, maxMemoryMiB = memoryForOne() } = task;
  const bytes = serialize(input);
  const order = { url: pathToFileURL(join(DIST, module)).href, inputBytes: bytes.length, maxMemoryMiB };
  let outcome = await awaitOutcome(order, bytes, maxTimeMs, signal);
  // The system ends a process when memory runs out, which may have been the fault of another.
  if (outcome.kind === "killed") {
    await makeRoom(signal);
    outcome = await awaitOutcome(order, bytes, maxTimeMs, signal);
  }
  switch (outcome.kind) {
    case "done":
      return outcome.value;
    case "problem":
      throw new Problem(outcome.problemKind, outcome.message);
    case "out-of-time":
      throw new Problem("too-large", `${doing} took longer than ${maxTimeMs / 1000} seconds. ${advice}`);
    case "out-of-memory":
      throw new Problem("too-large", `${doing} needs more than ${maxMemoryMiB} MiB of memory. ${advice}`);
    case "killed":
      throw new Problem("too-large", `${doing} needs more memory than this machine has free. ${advice}`);
    case "failed":
      throw outcome.error;
  }
}

function awaitOutcome(order: Order, input: Buffer, maxTimeMs: number, signal: AbortSignal): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    const child = fork(join(DIST, "documents/isolate-main.js"), {
      // No secret is inherited; these two locate the machine's fonts.
      env: { TZ: "UTC", HOME: process.env.HOME, SYSTEMROOT: process.env.SYSTEMROOT },
      execArgv: [],
      serialization: "advanced",
      // Parsers quote their input in warnings, which must not reach the logs.
      stdio: ["pipe", "ignore", "ignore", "ipc"],
      killSignal: "SIGKILL",
      signal,
    });
    const finish = (outcome: Outcome): void => {
      resolve(outcome);
      child.kill("SIGKILL");
    };
    const timer = setTimeout(finish, maxTimeMs, { kind: "out-of-time" });
    child.once("message", finish);
    child.on("error", (error) => reject(signal.aborted ? signal.reason : error));
    child.once("close", (code, killedBy) => {
      clearTimeout(timer);
      if (killedBy === "SIGKILL") resolve({ kind: "killed" });
      else reject(new Error(`The isolated process ended with ${killedBy ?? code}`));
    });
    // If it has ended already, `close` says how.
    child.send(order, () => {});
    child.stdin?.on("error", () => {}).end(input);
  });
}
