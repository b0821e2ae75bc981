import { describe, expect, it } from "vitest";
import { API_TOKEN, startStage } from "../support/deputy.ts";
import { serve } from "../support/serve.ts";
import { during } from "./harness.ts";

const DOCUMENT = JSON.stringify({ openapi: "3.1.0", paths: { "/a": { get: {} } } });
const PATH = "/api/connections/p";

/** A connection whose document can be slow to come, so that another change lands in the middle of a save. */
async function desk() {
  const stage = await startStage();
  let meanwhile: (() => Promise<unknown>) | undefined;
  const { url } = await during(
    serve(async (_request, response) => {
      const change = meanwhile;
      meanwhile = undefined;
      await change?.();
      response.end(DOCUMENT);
    }),
  );
  const input = { id: "p", openapi: `${url}/openapi.json`, baseUrl: url, headers: { "X-Key": "the-first-key" } };
  const headers = { authorization: `Bearer ${API_TOKEN}`, "content-type": "application/json" };

  /** Saves the record as it is read now, with a new timeout. */
  async function saveAround(method: string, isConditional: boolean, change: () => Promise<unknown>) {
    const read = await fetch(`${stage.url}${PATH}`, { headers });
    const record = method === "POST" && (read.ok ? await read.json() : input);
    meanwhile = change;
    const { status } = await fetch(`${stage.url}${record ? "/api/connections" : PATH}`, {
      method,
      headers: { ...headers, ...(isConditional && { "if-match": read.headers.get("etag") ?? "" }) },
      body: JSON.stringify({ ...record, timeoutSeconds: 5 }),
    });
    return status;
  }
  return { stage, url, input, saveAround };
}

describe.each([
  ["POST", false, 409],
  ["POST", true, 412],
  ["PATCH", false, 409],
  ["PATCH", true, 412],
])("a %s (If-Match: %s) that is reaching its server", (method, isConditional, refusal) => {
  it("undoes no tighter effect, new key or removal", async () => {
    const { stage, input, saveAround } = await desk();
    await stage.api("POST", "/api/connections", input);
    for (const patch of [{ effects: { "*": "irreversible" } }, { headers: { "X-Key": "the-second-key" } }]) {
      let theirs: unknown;
      const status = await saveAround(method, isConditional, async () => {
        theirs = await stage.api("PATCH", PATH, patch);
      });
      expect.soft([status, await stage.api("GET", PATH)]).toEqual([refusal, theirs]);
    }
    await saveAround(method, isConditional, () => stage.api("DELETE", PATH));
    expect((await stage.api("GET", PATH)).status).toBe(404);
  });
});

it.each(["moved", "created"])("leaves no login on another target when the connection is %s meanwhile", async (how) => {
  const { stage, url, input, saveAround } = await desk();
  Object.assign(input, { login: "personal", tokenHeader: "Authorization: token {token}" });
  if (how === "moved") await stage.api("POST", "/api/connections", input);
  await saveAround("POST", false, async () => {
    await stage.api("POST", "/api/connections", { ...input, baseUrl: `${url}/v2` });
    await stage.services.connections.logins.useToken("p", "ann", "a-token-of-her-own");
  });
  const { baseUrl } = (await stage.api("GET", PATH)).body;
  expect([baseUrl, await stage.db.login.count()]).toEqual([`${url}/v2`, 1]);
});

it("lets a save through when the other changed nothing", async () => {
  const { stage, input, saveAround } = await desk();
  await stage.api("POST", "/api/connections", input);
  expect(await saveAround("POST", true, () => stage.api("POST", "/api/connections", input))).toBe(200);
});

it.each(["before", "after"])("connects from chat over nothing that was made %s it reached the server", async (when) => {
  const { stage, input } = await desk();
  const { connections, store } = stage.services;
  const theirs = () => connections.save({ ...input, effects: { "*": "irreversible" } });
  if (when === "before") await theirs();
  const create = await connections.prepare(input);
  if (when === "after") await theirs();
  await expect(store.transact(create)).rejects.toMatchObject({ kind: "conflict" });
  expect((await connections.get("p")).effects).toEqual({ "*": "irreversible" });
});
