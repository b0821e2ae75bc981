// One script in one QuickJS virtual machine. It blocks its thread, so only `main.ts` uses it.
import { hash } from "node:crypto";
import { createContext, Script } from "node:vm";
import { Intrinsics, JSException, type JSValueHandle, QuickJS, type QuickJSOptions } from "quickjs-wasi";
import { MIB } from "../input/bytes.ts";
import { clip, withCommas } from "../text/text.ts";
import { type Host, installGlobals } from "./guest.ts";
import type { Answer, Program, Report, Request, ScriptLimits } from "./protocol.ts";

const MAX_ERROR_CHARS = 4000;
/** QuickJS looks at no limit inside some built-in functions. They are stopped by the wall clock, after so many times the limit. */
const WALL_CLOCK_FACTOR = 6;
const WATCHED = new Script("work()");
const watching = createContext();

export interface Machine {
  start(): Report;
  answer(answers: Answer[], nowMs: number): Report;
}

type Failure = Omit<Extract<Report, { kind: "failed" }>, "kind" | "logs">;

/** `onBusy` is called again and again while the script computes, with the CPU time that it has used. */
export async function createMachine(
  wasm: WebAssembly.Module,
  program: Program,
  limits: ScriptLimits,
  onBusy: (cpuMs: number) => void,
): Promise<Machine> {
  const used = { calls: 0, outputChars: 0, argumentChars: 0, resultChars: 0 };
  const logs: string[] = [];
  const requests: Request[] = [];
  const unhandled = new Map<number, Failure>();
  let returned: { value?: string } | undefined;
  let failure: Failure | undefined;
  // QuickJS seeds `Math.random` from the clock as it starts.
  let clockMs = Number.parseInt(hash("sha256", program.seed).slice(0, 10), 16);

  const cpuAtStart = cpuMs();
  const outOfTime = `${limits.cpuMs / 1000} seconds of computing`;
  const pass = (limit: string): void => void (failure ??= { error: `It passed the limit of ${limit}.` });
  function use(what: keyof typeof used, amount: number, limit: number, unit: string): void {
    used[what] += amount;
    if (used[what] > limit) pass(`${withCommas(limit)} ${unit}`);
  }
  function output(text: string): string {
    use("outputChars", text.length + 1, limits.outputChars, "characters of output. Write long output to a file");
    return text;
  }

  const options: QuickJSOptions = {
    wasm,
    memoryLimit: limits.memoryMiB * MIB,
    timezoneOffset: 0,
    // Both would let a second run of the script see something that the first did not.
    intrinsics: Intrinsics.ALL & ~(Intrinsics.WEAK_REF | Intrinsics.PERFORMANCE),
    wasi: (memory) => ({
      clock_time_get(_clock: number, _precision: bigint, address: number) {
        new DataView(memory.buffer).setBigUint64(address, BigInt(clockMs) * 1_000_000n, true);
        return 0;
      },
    }),
    interruptHandler() {
      const spentMs = cpuMs() - cpuAtStart;
      onBusy(spentMs);
      if (spentMs > limits.cpuMs) pass(outOfTime);
      return failure !== undefined;
    },
    onUnhandledRejection(promise, reason, isHandled) {
      if (isHandled) unhandled.delete(promise.identity);
      // The copy keeps the promise alive, so that no other can take its identity.
      else unhandled.set(promise.dup().identity, describe(reason));
    },
  };
  const vm = await QuickJS.create(options);

  const host: Record<keyof Host, (first: JSValueHandle, second: JSValueHandle) => void> = {
    request(name, args) {
      const request = { name: clip(name.toString(), 200), json: args.toString() };
      use("calls", 1, limits.calls, "calls");
      use("argumentChars", request.json.length, limits.dataChars, "characters of arguments");
      if (!failure) requests.push(request);
    },
    log(line) {
      const text = output(line.toString());
      if (!failure) logs.push(text);
    },
    returned: (value) => void (returned = { value: value.isUndefined ? undefined : output(value.toString()) }),
    threw: (error) => void (failure ??= describe(error)),
  };
  const hostObject = vm.newObject();
  for (const [name, handle] of Object.entries(host)) {
    const bound = vm.newFunction(name, (first = vm.undefined, second = vm.undefined) => {
      handle(first, second);
      return vm.undefined;
    });
    vm.setProp(hostObject, name, bound);
  }
  const installer = vm.evalCode(`(${installGlobals.toString()})`, "deputy");
  const guest = vm.callFunction(installer, vm.undefined, hostObject, vm.hostToHandle(program.tools));

  /** Runs until the script can do no more by itself. */
  function advance(nowMs: number, begin: () => void): Report {
    clockMs = nowMs;
    watching.work = () => {
      vm.withScope(begin);
      vm.executePendingJobs();
    };
    try {
      WATCHED.runInContext(watching, { timeout: limits.cpuMs * WALL_CLOCK_FACTOR });
    } catch (error) {
      stoppedBy(error);
    }
    // As in Node, a script goes on until the calls that it did not await have ended too.
    if (!failure && requests.length > 0) return { kind: "paused", requests: requests.splice(0) };
    failure ??= unhandled.values().next().value;
    if (returned && !failure) return { kind: "returned", logs: logs.join("\n"), ...returned };
    failure ??= { error: "It waits for a promise that nothing will settle." };
    return { kind: "failed", logs: logs.join("\n"), ...failure };
  }

  function stoppedBy(error: unknown): void {
    const { name, message, stack, code }: NodeJS.ErrnoException = Object(error);
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT") pass(outOfTime);
    else if (message.includes("out of memory")) pass(`${limits.memoryMiB} MiB of memory`);
    failure ??= { error: clip(`${name}: ${message}`, MAX_ERROR_CHARS) };
    if (error instanceof JSException) failure.line ??= lineIn(stack);
  }

  return {
    start: () =>
      advance(program.nowMs, () => {
        // The code begins on the first line, so that an error's line is the one that its author counts.
        const script = vm.evalCode(`(async function () {${program.code}\n})`, "script");
        vm.callFunction(guest.getProp("run"), guest, script);
      }),
    answer: (answers, nowMs) =>
      advance(nowMs, () => {
        for (const { text, isError } of answers) {
          use("resultChars", text.length, limits.dataChars, "characters of results");
          if (failure) return;
          vm.callFunction(guest.getProp("answer"), guest, vm.newString(text), isError ? vm.true : vm.false);
        }
      }),
  };
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function describe(thrown: JSValueHandle): Failure {
  const line = thrown.isError ? lineIn(thrown.getProp("stack").toString()) : undefined;
  return { error: clip(thrown.toString(), MAX_ERROR_CHARS), line };
}

function lineIn(stack = ""): number | undefined {
  const line = /\bscript:(\d+)/.exec(stack)?.[1];
  return line === undefined ? undefined : Number(line);
}
