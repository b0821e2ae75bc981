import type { ServerResponse } from "node:http";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type CallFragment, joinFragments } from "../../src/models/openai/call-fragments.ts";
import { chatChunk, chatWire } from "../support/model-chat.ts";
import { claudeWire } from "../support/model-claude.ts";
import { responsesWire } from "../support/model-responses.ts";
import { APIS, assistant, results, setUpRaw, setUpServer, user } from "./harness.ts";

const SEED = 2027;
const wanted = fc.record({
  name: fc.constantFrom("lookup", "send"),
  arguments: fc
    .dictionary(fc.string({ unit: "grapheme" }), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 })
    .map((args) => JSON.stringify(args)),
});
const cuts = fc.array(fc.nat(), { maxLength: 6 });

function cutAt(length: number, points: number[]): [number, number][] {
  const edges = [...new Set([0, ...points.map((point) => point % length), length])].sort((a, b) => a - b);
  return edges.slice(1).map((end, index) => [edges[index] ?? 0, end]);
}

const withoutIds = (calls: { name: string; arguments: string }[]) => calls.map((call) => [call.name, call.arguments]);

describe("fragments from a compatible server", () => {
  const faults = fc
    .record({
      index: fc.constantFrom("right", "missing", "zero"),
      id: fc.constantFrom("first", "repeated", "new each time", "none"),
      name: fc.constantFrom("first", "repeated", "empty after"),
      args: fc.constantFrom("split", "after a header", "object"),
    })
    // A name together with a new id is how a second call begins.
    .filter(({ id, name }) => id !== "new each time" || name !== "repeated");

  it("join into the calls that were meant, under any mix of faults", () => {
    const property = fc.property(fc.array(wanted, { maxLength: 4 }), faults, cuts, (calls, fault, points) => {
      const fragments = calls.flatMap((call, n) => {
        const split = cutAt(call.arguments.length, points).map((range) => call.arguments.slice(...range));
        const pieces = { split, "after a header": ["", ...split], object: [JSON.parse(call.arguments)] }[fault.args];
        return pieces.map(
          (piece, i): CallFragment => ({
            index: { right: n, missing: undefined, zero: 0 }[fault.index],
            id: { first: i ? null : `c${n}`, repeated: `c${n}`, "new each time": `c${n}_${i}`, none: "" }[fault.id],
            function: {
              name: i ? { first: null, repeated: call.name, "empty after": "" }[fault.name] : call.name,
              arguments: piece,
            },
          }),
        );
      });
      expect(withoutIds(joinFragments(fragments))).toEqual(withoutIds(calls));
    });
    fc.assert(property, { seed: SEED, numRuns: 1000 });
  });

  it("may interleave when their indexes are right", () => {
    const property = fc.property(fc.array(wanted, { maxLength: 4 }), (calls) => {
      const headers = calls.map(({ name }, index) => ({ index, id: `c${index}`, function: { name } }));
      const letters = calls
        .flatMap((call, index) =>
          call.arguments.split("").map((letter, at) => ({ at, index, function: { arguments: letter } })),
        )
        .sort((a, b) => a.at - b.at);
      expect(withoutIds(joinFragments([...headers, ...letters]))).toEqual(withoutIds(calls));
    });
    fc.assert(property, { seed: SEED });
  });

  it("keep a broken call apart from the next, and read no arguments as none", () => {
    const pieces = ['{"q":', "", '{"q":2}'];
    const calls = joinFragments(
      pieces.map((json, n) => ({ index: 0, id: `c${n}`, function: { name: "lookup", arguments: json } })),
    );
    expect(calls.map((call) => call.arguments)).toEqual(['{"q":', "{}", '{"q":2}']);
  });

  it("count though the server says it stopped, and take their thinking back with them", async () => {
    const call = { function: { name: "lookup", arguments: { q: 1 } }, extra_content: { signature: "s" } };
    const { ask, bodies } = await setUpRaw("chat", () => [
      chatChunk({ reasoning_content: "hm" }),
      chatChunk({ tool_calls: [call] }, "stop"),
      'data: {"usage": {"prompt_tok\n\n',
    ]);
    const reply = await ask();
    expect(reply).toMatchObject({ text: "", stop: "complete", calls: [{ id: "call_0", arguments: '{"q":1}' }] });

    await ask({ messages: [user("Hello"), assistant(reply), ...results(reply)] });
    const sent = { reasoning_content: "hm", tool_calls: [{ extra_content: call.extra_content }] };
    expect(bodies[1]?.messages).toMatchObject([{}, {}, sent, {}]);
  });
});

describe.each(APIS)("streamed calls from %s", (api) => {
  const wire = { messages: claudeWire, responses: responsesWire, chat: chatWire }[api];

  function streamOf(calls: { name: string; arguments: string }[]) {
    return wire.write(
      {
        id: 1,
        model: "any",
        thinking: undefined,
        chunks: ["سلام ", "😀"],
        calls: calls.map((call, n) => ({ id: `c${n}`, name: call.name, json: call.arguments })),
        stop: "complete",
        usage: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 },
      },
      {},
    );
  }

  async function askWith(packets: () => Buffer[]) {
    const answer = async (res: ServerResponse) => {
      for (const packet of packets()) await new Promise((written) => res.write(packet, () => setImmediate(written)));
      res.end();
    };
    return (await setUpServer(api, answer, { retryDelaysMs: [] })).ask;
  }

  it("arrive whole wherever the network splits the bytes", async () => {
    let packets: Buffer[] = [];
    const ask = await askWith(() => packets);
    const property = fc.asyncProperty(fc.array(wanted, { maxLength: 3 }), cuts, async (calls, points) => {
      const { content, ending } = streamOf(calls);
      const bytes = Buffer.from([...content, ...ending].join(""));
      packets = cutAt(bytes.length, [...points, bytes.indexOf("😀") + 2]).map((range) => bytes.subarray(...range));
      const reply = await ask();
      expect([reply.text, withoutIds(reply.calls)]).toEqual(["سلام 😀", withoutIds(calls)]);
    });
    await fc.assert(property, { seed: SEED, numRuns: 30 });
  });

  it("never arrive from a stream that ends early", async () => {
    let packet = Buffer.alloc(0);
    const ask = await askWith(() => [packet]);
    const property = fc.asyncProperty(wanted, fc.nat(), async (call, point) => {
      const bytes = Buffer.from(streamOf([call]).content.join(""));
      packet = bytes.subarray(0, bytes.length - (point % bytes.length));
      await expect(ask()).rejects.toMatchObject({ code: "unavailable" });
    });
    await fc.assert(property, { seed: SEED, numRuns: 40 });
  });
});
