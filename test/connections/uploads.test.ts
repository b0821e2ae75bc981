import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { letGoOf } from "../../src/config/memory.ts";
import { MIB } from "../../src/input/bytes.ts";
import { inTurn, LARGE_FILE_BYTES } from "../../src/queue/turns.ts";
import { writeFile } from "../../src/workspace/workspace.ts";
import { BOSS, latch, order, startStage } from "../support/deputy.ts";
import { startRest } from "../support/rest.ts";
import { serve } from "../support/serve.ts";
import { until } from "../support/until.ts";
import { useTool } from "../support/use-tool.ts";
import { during } from "./harness.ts";

const schema = { type: "object", properties: { file: { type: "string", format: "binary" } } };
const paths = { "/a": { post: { requestBody: { content: { "multipart/form-data": { schema } } } } } };
const ARGS = { body: { file: "a.bin" } };

/** An agent that has this file, and may upload it with no tap. */
async function desk(baseUrl: string, data: Buffer, effect: "read" | "write" = "write") {
  const stage = await startStage();
  const { connections, store } = stage.services;
  await connections.save({ id: "p", openapi: { openapi: "3.1.0", paths }, baseUrl, effects: { "*": effect } });
  await stage.agent({ id: "clerk", allTools: true });
  await stage.talkTo(BOSS, "clerk");
  await useTool(stage, BOSS, "files_write", { path: "a.bin", content: "" });
  const { root, agentId, place } = await stage.db.file.findFirstOrThrow();
  await store.transact((tx) => writeFile(tx, { root, agentId, place }, "a.bin", { mediaType: "image/png", data }));
  return stage;
}

const asAnother = <T>(work: () => Promise<T>) =>
  inTurn({ run: { root: "person:ann" }, signal: new AbortController().signal }, LARGE_FILE_BYTES, work);

it("holds neither memory nor anyone's turn while a server is slow to take an upload", async () => {
  const { url, server } = await during(serve(() => {}));
  const stalled: IncomingMessage[] = [];
  server.removeAllListeners("request").on("request", (request) => stalled.push(request));
  const stage = await desk(url, randomBytes(16 * MIB));
  async function heldMiB() {
    // The second collection waits for the first one's buffers to be freed.
    for (const _ of [1, 2]) letGoOf(Infinity);
    return process.memoryUsage().arrayBuffers / MIB;
  }
  const before = await heldMiB();
  stage.telegram.says(BOSS, order("p_post_a", ARGS));
  await until(() => stalled.length);
  const meanwhile = await asAnother(heldMiB);
  server.closeAllConnections();
  await stage.settled();
  expect(meanwhile - before).toBeLessThan(8);
});

it("sends a file whole on the second try of a read that broke off", async () => {
  const data = randomBytes(8 * MIB);
  const { url, server } = await during(
    serve((_request, response, body) => response.end(`whole: ${body.includes(data)}`)),
  );
  server.once("request", (request) => request.destroy());
  expect(await useTool(await desk(url, data, "read"), BOSS, "p_post_a", ARGS)).toContain("whole: true");
});

it("reports a refusal that comes before the file has been sent", async () => {
  const { url, server } = await during(serve(() => {}));
  server.removeAllListeners("request").on("request", (_request, response) => response.writeHead(413).end());
  expect(await useTool(await desk(url, randomBytes(8 * MIB)), BOSS, "p_post_a", ARGS)).toContain("HTTP 413");
});

it.each([
  ["arrives whole", false],
  ["never leaves if it is stopped meanwhile", true],
])("has a large file wait its turn unstarted, and it %s", async (_, stops) => {
  const rest = await during(startRest({}));
  const data = randomBytes(LARGE_FILE_BYTES + 1);
  const stage = await desk(rest.url, data);
  const [tool] = await stage.services.connections.list(1);
  if (!tool) throw new Error("The connection has no tool");
  const [allowed, busy] = [latch(), latch()];
  onTestFinished(busy.open);
  const run = tool.run.bind(tool);
  let call: Promise<unknown> | undefined;
  // Someone else's large file comes between the gate and the call.
  tool.run = (...given) => {
    void asAnother(() => busy.opened);
    allowed.open();
    return (call = run(...given));
  };
  stage.telegram.says(BOSS, order("p_post_a", ARGS));
  await allowed.opened;
  await once(AbortSignal.timeout(300), "abort");
  expect([rest.requests.length, await stage.db.call.count({ where: { tool: "p_post_a" } })]).toEqual([0, 0]);

  if (stops) {
    stage.telegram.says(BOSS, "/stop");
    await until(() => stage.db.run.count({ where: { status: "cancelled" } }));
  }
  busy.open();
  await call;
  const arrived = rest.requests.map(({ bytes, headers }) => [
    bytes.includes(data),
    Number(headers["content-length"]) === bytes.length,
  ]);
  expect(arrived).toEqual(stops ? [] : [[true, true]]);
});
