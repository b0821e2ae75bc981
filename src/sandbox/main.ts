// A sandbox's process. It runs one script at a time, each in a new virtual machine.
import { readFileSync } from "node:fs";
import { goFirstWhenMemoryRunsOut } from "../config/memory.ts";
import { createMachine, type Machine } from "./machine.ts";
import { lowerHeavy } from "./priority.ts";
import type { Order, Report } from "./protocol.ts";

/** After this much computing, a script gives way to everything else on the machine. */
const POLITE_AFTER_MS = 300;
const NAP_MS = 0.01;
const NEVER_WOKEN = new Int32Array(new SharedArrayBuffer(4));

const wasm = WebAssembly.compile(readFileSync(new URL(import.meta.resolve("quickjs-wasi/quickjs.wasm"))));
let machine: Machine | undefined;
let isPolite = false;

function giveWay(cpuMs: number, rivals: number): void {
  // Low priority alone still makes a reply wait for the end of a script's turn on the CPU. A nap ends that turn.
  if (rivals > 0) Atomics.wait(NEVER_WOKEN, 0, 0, NAP_MS);
  if (isPolite || cpuMs < POLITE_AFTER_MS) return;
  isPolite = true;
  lowerHeavy(process.pid, rivals);
}

async function obey(order: Order): Promise<Report> {
  if (order.kind === "start") {
    machine = await createMachine(await wasm, order.program, order.limits, (cpuMs) => giveWay(cpuMs, order.rivals));
    return machine.start();
  }
  if (!machine) throw new Error("No script has been started");
  return machine.answer(order.answers, order.nowMs);
}

goFirstWhenMemoryRunsOut();
process.on("message", (order: Order) => void obey(order).then((report) => process.send?.(report)));
