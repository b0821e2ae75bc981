import type { ChildProcess } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setImmediate } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { MIB } from "../../src/input/bytes.ts";
import { inTurn, LARGE_FILE_BYTES } from "../../src/queue/turns.ts";
import { makeRoom } from "../../src/sandbox/processes.ts";
import type { Answer, Request, ScriptLimits } from "../../src/sandbox/protocol.ts";
import { openSandbox, SCRIPT_LIMITS } from "../../src/sandbox/sandbox.ts";
import { latch } from "../support/deputy.ts";
import { until } from "../support/until.ts";

interface Options {
  limits?: Partial<ScriptLimits>;
  seed?: string;
  answer?: (request: Request) => Answer;
  signal?: AbortSignal;
}

const echo = ({ name, json }: Request) => ({ text: name === "bad" ? "It broke." : json, isError: name === "bad" });

async function run(code: string, { limits, seed = "a", answer = echo, signal }: Options = {}) {
  const program = { code, tools: ["echo", "bad"], seed, nowMs: 1000 };
  const sandbox = await openSandbox("ann", program, signal ?? new AbortController().signal, {
    ...SCRIPT_LIMITS,
    ...limits,
  });
  const pauses: string[][] = [];
  let report = sandbox.first;
  while (report.kind === "paused") {
    pauses.push(report.requests.map(({ json }) => json));
    report = await sandbox.answer(report.requests.map(answer), 2000);
  }
  sandbox.close();
  return { ...report, pauses };
}

describe("a script", () => {
  it("gives what it logs and returns", async () => {
    const code = `console.log("sum", { a: new Map([["b", NaN]]) }); return [Object.keys(tools), new Set([1])]`;
    expect(await run(code)).toMatchObject({ logs: 'sum {"a":{"b":"NaN"}}', value: '[["echo","bad"],[1]]' });
  });

  it("finds no network, disk, environment or host object, and nothing of the script before it", async () => {
    await run("globalThis.left = 1; Object.prototype.over = 1");
    const names = ["process", "require", "fetch", "std", "os", "WebAssembly", "setTimeout", "left", "over"];
    const code = `const outer = tools.echo.constructor("return globalThis")();
      return ${JSON.stringify(names)}.filter((name) => name in outer)`;
    expect(await run(code)).toMatchObject({ value: "[]" });
    expect(await run(`await import("node:fs")`)).toMatchObject({ kind: "failed" });
  });

  it("pauses once for calls that it makes together, and finishes those that it did not await", async () => {
    const code = `[1, 2].forEach(async (n) => tools.echo({ n: (await tools.echo({ n })).n * 10 })); return "sent"`;
    expect(await run(code)).toMatchObject({
      value: "sent",
      pauses: [
        ['{"n":1}', '{"n":2}'],
        ['{"n":10}', '{"n":20}'],
      ],
    });
  });

  it("sees the same clock and random numbers each time that it runs", async () => {
    const code = "const first = Date.now(); await tools.echo(); return [first, Date.now(), Math.random()]";
    const once = await run(code);
    expect(once).toMatchObject({ value: expect.stringContaining("[1000,2000,0.") });
    expect(await run(code)).toEqual(once);
    expect(await run(code, { seed: "b" })).not.toEqual(once);
  });

  it("keeps every digit of a long id, and sends none that has lost some", async () => {
    const answer = () => ({ text: '{"id":1234567890123456789,"share":0.1234567890123456}', isError: false });
    const { pauses } = await run("await tools.echo(await tools.echo())", { answer });
    expect(pauses[1]).toEqual([answer().text]);
    expect(await run("await tools.echo({ id: 1234567890123456789 })")).toMatchObject({
      error: expect.stringContaining("too many digits"),
      pauses: [],
    });
  });

  it.each([
    ["\nnull.x", /TypeError/, 2],
    ["\n\nlet let let", /SyntaxError/, 3],
    ["\nawait tools.bad()", /bad: It broke/, 2],
    ["\ntools.bad(); return 1", /bad: It broke/, 2],
    ["\nawait tools.echo({ amount: 0 / 0 })", /"amount" is NaN/, 2],
    ["\nconst f = () => f() + 1; f()", /stack/, 2],
    ["throw { why: 1 }", /{"why":1}/, undefined],
    ["await new Promise(() => {})", /nothing will settle/, undefined],
  ])("says why and where %j fails", async (code, error, line) => {
    const report = await run(code);
    expect(report).toMatchObject({ kind: "failed", error: expect.stringMatching(error) });
    expect(report.kind === "failed" && report.line).toBe(line);
  });

  it("may handle a call's error later than it came", async () => {
    const code = `const bad = tools.bad(); await tools.echo(); await tools.echo(); return bad.catch(() => "caught")`;
    expect(await run(code)).toMatchObject({ value: "caught" });
  });

  it.each([
    ["for (;;) try { for (;;); } catch {}", { cpuMs: 100 }, "0.1 seconds of computing"],
    ["for (;;) await null", { cpuMs: 100 }, "0.1 seconds of computing"],
    [`/(a+)+$/.test("a".repeat(50) + "b")`, { cpuMs: 100 }, "0.1 seconds of computing"],
    [`"a".repeat(4e6).indexOf("a".repeat(2e6) + "b")`, { cpuMs: 100 }, "0.1 seconds of computing"],
    ["const all = []; for (;;) try { all.push(new Array(1e5).fill(1)) } catch {}", { memoryMiB: 16 }, "16 MiB"],
    ["await tools.echo(); const all = []; for (;;) all.push({})", { memoryMiB: 16 }, "16 MiB"],
    [`for (;;) console.log("x".repeat(1000))`, {}, "1,000,000 characters of output"],
    ["for (;;) await tools.echo()", { calls: 5 }, "5 calls"],
    [`await tools.echo({ text: "x".repeat(200) })`, { dataChars: 100 }, "100 characters of arguments"],
  ])("is stopped at a limit: %s", async (code, limits, limit) => {
    expect(await run(code, { limits })).toMatchObject({ error: expect.stringContaining(`the limit of ${limit}`) });
  });

  it("makes none of the calls of a pause that would pass the limit", async () => {
    expect(await run("for (;;) tools.echo()")).toMatchObject({ kind: "failed", pauses: [] });
  });
});

describe("a script whose process is ended", () => {
  const code = `console.log("begun"); let sum = 0; for (const n of [1, 2, 3]) sum += (await tools.echo({ n })).n; return sum`;

  /** The processes that start from now on. A script that fails takes the spare one with it, so the next starts its own. */
  async function watchProcesses(onStart?: (child: ChildProcess) => void) {
    await run("throw 1");
    const started: ChildProcess[] = [];
    function note(message: unknown) {
      const child: ChildProcess = Object(message).process;
      started.push(child);
      child.once("spawn", () => onStart?.(child));
    }
    subscribe("child_process", note);
    onTestFinished(() => void unsubscribe("child_process", note));
    return started;
  }
  /** As the system does, without Node's knowledge. */
  const end = (child?: ChildProcess) => void process.kill(Number(child?.pid), "SIGKILL");

  it("goes on in another each time, and asks for no call twice", async () => {
    const started = await watchProcesses();
    expect(await run(code, { answer: (request) => (end(started.at(-1)), echo(request)) })).toMatchObject({
      value: "6",
      logs: "begun",
      pauses: [['{"n":1}'], ['{"n":2}'], ['{"n":3}']],
    });
    expect(started).toHaveLength(4);
  });

  it("gets the memory of a script that waits, which then goes on in another too", async () => {
    const started = await watchProcesses();
    const program = { code: "return (await tools.echo()).length", tools: [], seed: "a", nowMs: 1000 };
    const waiting = await openSandbox("bob", program, new AbortController().signal);
    onTestFinished(() => waiting.close());
    const answer = (request: Request) => (request.json === '{"n":1}' && end(started.at(-1)), echo(request));
    expect(await run(code, { answer })).toMatchObject({ value: "6" });
    await until(() => started[0]?.signalCode);
    expect(await waiting.answer([{ text: "four", isError: false }], 2000)).toMatchObject({ value: "4" });
  });

  it("does not go on beside the work that it made room for, however long that takes it", async () => {
    const { signal } = new AbortController();
    const program = { code: "await tools.echo(); for (;;);", tools: [], seed: "a", nowMs: 1000 };
    const long = await openSandbox("ann", program, signal, { ...SCRIPT_LIMITS, cpuMs: 3500 });
    onTestFinished(() => long.close());
    await makeRoom(signal);
    const replaying = long.answer([{ text: "1", isError: false }], 2000);
    await setImmediate();
    const next = inTurn({ run: { root: "bob" }, signal }, LARGE_FILE_BYTES, () => setImmediate("began"));
    expect(await Promise.race([replaying, next])).toMatchObject({ kind: "failed" });
  });

  it("fails if it is ended again with that room, and says why", async () => {
    await watchProcesses(end);
    expect(await run(code)).toMatchObject({ error: expect.stringContaining("ended twice") });
  });
});

describe("sandboxes", () => {
  it("make a caller's fourth wait, but nobody else's, and a stop ends them at once", async () => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const limits = { cpuMs: 600_000 };
    const small = { code: "return 1", tools: [], seed: "a", nowMs: 1000 };
    // These two keep their places until they are closed, and use no CPU meanwhile.
    for (const _ of [1, 2]) openSandbox("ann", small, stop.signal).catch(String);
    const endless = [3, 4].map(() => run("for (;;);", { limits, signal: stop.signal }).catch(String));
    let hasPlace = false;
    const fifth = openSandbox("ann", small, new AbortController().signal).finally(() => (hasPlace = true));
    (await openSandbox("bob", small, stop.signal)).close();
    expect(hasPlace).toBe(false);
    stop.abort("stopped");
    expect(await Promise.all(endless)).toEqual(["stopped", "stopped"]);
    (await fifth).close();
  });

  it("take a large answer in turn with large files, and a small one at once", async () => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const program = { code: "return (await tools.echo()).length", tools: [], seed: "a", nowMs: 1000 };
    const [large, small] = [
      await openSandbox("ann", program, stop.signal),
      await openSandbox("bob", program, stop.signal),
    ];
    const heavy = { run: { root: "cat" }, signal: stop.signal };
    const reading = latch();
    onTestFinished(reading.open);
    void inTurn(heavy, LARGE_FILE_BYTES, () => reading.opened);
    expect(await small.answer([{ text: "x", isError: false }], 2000)).toMatchObject({ value: "1" });
    const answering = large.answer([{ text: "x".repeat(LARGE_FILE_BYTES), isError: false }], 2000);
    const nextFile = inTurn(heavy, LARGE_FILE_BYTES, () => setImmediate("the next file went first"));
    reading.open();
    expect(await Promise.race([answering, nextFile])).toMatchObject({ value: String(LARGE_FILE_BYTES) });
  });

  it("let another person's large file pass one that goes on computing on a large answer", async () => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const program = { code: "await tools.echo(); for (;;);", tools: [], seed: "a", nowMs: 1000 };
    const endless = await openSandbox("ann", program, stop.signal);
    const answering = endless.answer([{ text: "x".repeat(LARGE_FILE_BYTES), isError: false }], 2000).catch(String);
    await setImmediate();
    const file = inTurn({ run: { root: "bob" }, signal: stop.signal }, LARGE_FILE_BYTES, () => setImmediate("read"));
    expect(await Promise.race([answering, file])).toBe("read");
  });

  it("are only four at once in 1 GiB of memory", async () => {
    const capped = vi.spyOn(process, "constrainedMemory").mockReturnValue(1024 * MIB);
    const stop = new AbortController();
    onTestFinished(() => {
      stop.abort();
      capped.mockRestore();
    });
    const open = (caller: string) => openSandbox(caller, { code: "", tools: [], seed: "a", nowMs: 0 }, stop.signal);
    const [first] = await Promise.all(["a", "b", "c", "d"].map(open));
    const started = vi.fn<() => void>();
    subscribe("child_process", started);
    onTestFinished(() => void unsubscribe("child_process", started));
    const fifth = open("e");
    await setImmediate();
    expect(started).not.toHaveBeenCalled();
    first?.close();
    expect((await fifth).first.kind).toBe("returned");
  });
});
