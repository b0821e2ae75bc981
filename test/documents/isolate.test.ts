import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, expect, it } from "vitest";
import { isolate } from "../../src/documents/isolate.ts";
import { until } from "../support/until.ts";

const WORK = relative("dist", fileURLToPath(import.meta.resolve("./unruly-work.mjs")));
const folder = mkdtempSync(join(tmpdir(), "deputy-isolate-"));
afterAll(() => rmSync(folder, { recursive: true }));

function run(input: object, limits = {}, signal = new AbortController().signal): Promise<unknown> {
  const task = { module: WORK, doing: "Working", advice: "Do less.", input };
  return isolate<(input: object) => unknown>({ ...task, ...limits }, signal);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

it("ends work that never returns", async () => {
  await expect(run({}, { maxTimeMs: 300 })).rejects.toThrow("Working took longer than 0.3 seconds. Do less.");
});

it.each(["fill buffers", "fill the heap"])("ends work that would %s", async (act) => {
  await expect(run({ act }, { maxMemoryMiB: 128 })).rejects.toThrow("needs more than 128 MiB");
});

it("runs two at a time, stops waiting and running work at once, and leaves no process", async () => {
  const running = new AbortController();
  const waiting = new AbortController();
  const files = ["a", "b"].map((name) => join(folder, name));
  const busy = Promise.allSettled(files.map((pidFile) => run({ pidFile }, {}, running.signal)));
  const third = run({ pidFile: join(folder, "c") }, {}, waiting.signal);
  const pids = () => files.map((file) => (existsSync(file) ? Number(readFileSync(file, "utf8")) : 0));
  await until(() => pids().every(Boolean));

  waiting.abort(new Error("stopped"));
  await expect(third).rejects.toThrow("stopped");
  running.abort();
  expect((await busy).map(({ status }) => status)).toEqual(["rejected", "rejected"]);
  await until(() => !pids().some(isRunning));
  expect(existsSync(join(folder, "c"))).toBe(false);
});

it("tries once more when the system ends the work, and then says that memory is short", async () => {
  expect(await run({ act: "be killed once", pidFile: join(folder, "killed") })).toBe("done");
  await expect(run({ act: "be killed" })).rejects.toThrow("Working needs more memory than this machine has free.");
});

it.runIf(process.platform === "linux")("offers itself first when memory runs out", async () => {
  expect(await run({ act: "tell rank" })).toBe("1000");
});

it("keeps the environment from the work", async () => {
  expect(process.env.VITEST).toBeDefined();
  expect(await run({ act: "tell" })).not.toContain("VITEST");
});

it("reports a bug as an error, not as the user's problem", async () => {
  await expect(run({ act: "throw" })).rejects.toMatchObject({ name: "TypeError", message: "a bug" });
});
