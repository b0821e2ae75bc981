import { describe, expect, it } from "vitest";
import { until } from "../support/until.ts";
import { APIS, assistant, results, setUp, user } from "./harness.ts";

describe.each(APIS)("a reply through %s", (api) => {
  it("streams its text and reports counts that do not overlap", async () => {
    const usage = { input: 7, output: 3, cacheRead: 100, cacheWrite: 20 };
    const { ask, model } = await setUp(api, () => ({ chunks: ["Hi ", "there"], usage }));
    const heard: string[] = [];
    const reply = await ask({}, { onText: (delta) => heard.push(delta) });

    expect(heard).toEqual(["Hi ", "there"]);
    expect(reply).toMatchObject({ text: "Hi there", calls: [], stop: "complete" });
    expect(reply.usage).toEqual({ inputTokens: 7, outputTokens: 3, cacheReadTokens: 100, cacheWriteTokens: 20 });
    expect(model.requests).toMatchObject([{ api, system: "Be brief.", tools: ["lookup"], last: { text: "Hello" } }]);
  });

  it("is heard before it ends, and stops with the signal's reason", async () => {
    const { ask, model } = await setUp(api, () => ({ text: "So far", hang: true }));
    const stop = new AbortController();
    let heard = "";
    const reply = ask({}, { signal: stop.signal, onText: (delta) => (heard += delta) });
    await until(() => heard === "So far");
    stop.abort(new Error("stopped"));

    await expect(reply).rejects.toBe(stop.signal.reason);
    expect(model.requests).toHaveLength(1);
  });

  it("carries calls, broken arguments as written, and takes their results back", async () => {
    const calls = [
      { name: "lookup", args: { q: "é😀" } },
      { name: "no such.tool", rawArgs: '{"q": "cut' },
    ];
    const { ask, model } = await setUp(api, ({ last }) => (last.role === "user" ? { thinking: "hm", calls } : "Done"));
    const first = await ask();
    expect(first.calls).toMatchObject([
      { name: "lookup", arguments: '{"q":"é😀"}' },
      { name: "no such.tool", arguments: '{"q": "cut' },
    ]);

    expect((await ask({ messages: [user("Hello"), assistant(first), ...results(first)] })).text).toBe("Done");
    expect(model.requests[1]?.messages[1]?.calls).toMatchObject([{ args: { q: "é😀" } }, { name: "no_such_tool" }]);
    expect(model.violations).toEqual([]);
  });

  it.each(["cut-off", "refused"] as const)("has no calls to run when it is %s", async (stop) => {
    const { ask } = await setUp(api, () => ({ thinking: "hm", text: "Part", calls: [{ name: "lookup" }], stop }));
    const reply = await ask();
    expect(reply).toMatchObject({ text: "Part", calls: [], stop });
    expect(reply.native).toBeUndefined();
  });

  it("is cleaned of NUL and half an emoji, and its call ids are made unique", async () => {
    const call = { id: "same", name: "a\0b", rawArgs: '{"q":"\ud83d"}' };
    const { ask } = await setUp(api, () => ({ chunks: ["\0\ud83d", "\ude00\ud83d"], calls: [call, call] }));
    const reply = await ask();
    expect(reply.text).toBe("\uFFFD😀\uFFFD");
    expect(reply.calls).toEqual(
      ["same", "call_1"].map((id) => ({ id, name: "a\uFFFDb", arguments: '{"q":"\uFFFD"}' })),
    );
  });

  it("has its usage estimated when the server reports none, without counting an image as text", async () => {
    const { ask, model } = await setUp(api, () => ({ text: "A cat on a mat", usage: { input: 0, output: 0 } }));
    const image = { type: "image", mediaType: "image/png", base64: "A1b2".repeat(50_000) } as const;
    const { usage } = await ask({ messages: [{ role: "user", parts: [image] }] });
    expect(usage.inputTokens).toBeGreaterThan(1000);
    expect(usage.inputTokens).toBeLessThan(2000);
    expect(usage.outputTokens).toBeGreaterThan(3);
    expect(model.requests[0]?.last.images).toEqual(["image/png"]);
  });
});
