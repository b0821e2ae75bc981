import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { expect, it, onTestFinished } from "vitest";
import { letGoOf } from "../../src/config/memory.ts";
import { MIB } from "../../src/input/bytes.ts";
import { inTurn, inTurnIfLarge, LARGE_FILE_BYTES } from "../../src/queue/turns.ts";
import { receive } from "../../src/workspace/receive.ts";
import { signInAs } from "../support/console.ts";
import { ANN, latch, order, startStage } from "../support/deputy.ts";
import { serve } from "../support/serve.ts";
import { until } from "../support/until.ts";

const BOB = { run: { root: "person:bob" }, signal: new AbortController().signal };

/** Someone else's large file has its turn until this is called. */
function occupy(): () => void {
  const busy = latch();
  void inTurn(BOB, LARGE_FILE_BYTES, () => busy.opened);
  onTestFinished(busy.open);
  return busy.open;
}

function heldMiB(): number {
  // The second collection waits for the first one's buffers to be freed.
  for (const _ of [1, 2]) letGoOf(Infinity);
  return process.memoryUsage().arrayBuffers / MIB;
}

it("lets a fast sender pass a slow one, and keeps every byte of both", async () => {
  const data = randomBytes(LARGE_FILE_BYTES + 3);
  const [slow, fast] = [new PassThrough(), new PassThrough()];
  const arrive = async (body: PassThrough) =>
    (await receive(body, data.length, BOB.signal))?.(inTurnIfLarge(BOB), async (whole) => whole.equals(data));
  const late = arrive(slow);
  slow.write(data.subarray(0, -1));
  expect(await arrive(fast.end(data))).toBe(true);
  slow.end(data.subarray(-1));
  expect(await late).toBe(true);
});

it.each(["web_fetch", "show_media"])("keeps a download for %s out of memory until its turn", async (tool) => {
  const stage = await startStage();
  const data = Buffer.alloc(19 * MIB, "The quick fox.\n");
  const site = await serve((_request, response) => response.writeHead(200, { connection: "close" }).end(data));
  onTestFinished(site.close);
  const sent = once(site.server, "connection").then(([socket]) => once(socket, "close"));
  await stage.api("PATCH", "/api/settings", { network: { privateHosts: ["127.0.0.1"] } });
  const [release, before] = [occupy(), heldMiB()];
  stage.telegram.says(ANN, order(tool, { url: `${site.url}/a.txt` }));
  await sent;
  expect(heldMiB() - before).toBeLessThan(8);

  release();
  await stage.telegram.sees(ANN, ({ text, file }) => (file ? data.equals(file.data) : text.includes("quick fox")));
});

it("has the console's large files wait their turn both ways, and lets small ones pass", async () => {
  const stage = await startStage();
  const asAnn = await signInAs(stage, "ann");
  const [large, small] = [Buffer.alloc(LARGE_FILE_BYTES + 1, "Café\n"), Buffer.from("Small")];
  const send = (key: string, data: Buffer) =>
    asAnn("POST", "/api/chat/console/messages", {
      key,
      text: "",
      file: { name: key, base64: data.toString("base64") },
    });
  async function fetchBack(key: string) {
    const where = { cardKey: `said:console:ann:${key}` };
    const { id } = await stage.db.outbound.findFirstOrThrow({ where, select: { id: true } });
    return Buffer.from(await (await asAnn("GET", `/api/chat/console/files/${id}`)).arrayBuffer());
  }
  await send("first", large);
  await until(() => stage.db.file.count());
  await stage.settled();

  const release = occupy();
  const ended: string[] = [];
  const sending = send("second", large).finally(() => ended.push("sent"));
  const fetching = fetchBack("first").finally(() => ended.push("fetched"));
  await send("small", small);
  expect(await fetchBack("small")).toEqual(small);
  await once(AbortSignal.timeout(500), "abort");
  expect(ended).toEqual([]);

  release();
  expect((await sending).status).toBe(202);
  expect([await fetching, await fetchBack("second")].map((data) => data.equals(large))).toEqual([true, true]);
  await stage.settled();
});

it("has a body of no declared length wait its turn too, and refuses it if its sender has signed out by then", async () => {
  const stage = await startStage();
  const asAnn = await signInAs(stage, "ann");
  const file = { name: "a.txt", base64: Buffer.alloc(LARGE_FILE_BYTES, "Late\n").toString("base64") };
  const release = occupy();
  const sent = latch();
  async function* body() {
    yield Buffer.from(JSON.stringify({ key: "late", text: "", file }));
    sent.open();
  }
  const headers = { cookie: asAnn.cookie, "x-deputy-console": "1" };
  const sending = fetch(`${stage.url}/api/chat/console/messages`, {
    method: "POST",
    headers,
    body: body(),
    duplex: "half",
  });
  await sent.opened;
  expect((await asAnn("POST", "/api/chat/console/messages", { key: "small", text: "Hi" })).status).toBe(202);
  await stage.settled();
  expect((await asAnn("POST", "/api/console/sign-out")).ok).toBe(true);

  release();
  expect((await sending).status).toBe(401);
});
