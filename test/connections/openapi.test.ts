import { brotliCompressSync, constants, deflateSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { startRest } from "../support/rest.ts";
import { serve } from "../support/serve.ts";
import { during, harness } from "./harness.ts";

const key = "sk-51c0ffee42";
const headers = { "X-Key": key };
const text = { type: "string" };
const body = (mediaType: string, schema: object) => ({ required: true, content: { [mediaType]: { schema } } });

const pets = {
  "/pets/{id}": {
    parameters: [{ name: "id", in: "path", schema: text }],
    get: {
      operationId: "getPet",
      parameters: [
        { name: "page[size]", in: "query", schema: { type: "integer" } },
        { name: "X-Trace", in: "header", schema: text },
        { name: "x-key", in: "header", required: true, schema: text },
        { name: "X-HTTP-Method-Override", in: "header", schema: text },
      ],
    },
    delete: {},
  },
  "/pets": {
    post: {
      operationId: "add",
      requestBody: body("application/json", { required: ["name"], properties: { name: text } }),
    },
    put: { operationId: "form", requestBody: body("application/x-www-form-urlencoded", { type: "object" }) },
  },
};

async function petStore(answer?: Parameters<typeof startRest>[1], timeoutSeconds?: number) {
  const rest = await during(startRest(pets, answer));
  const deputy = await harness();
  await deputy.connections.save({ id: "p", openapi: rest.documentUrl, headers, timeoutSeconds });
  return { rest, ...deputy };
}

describe("operations", () => {
  it("become tools, of which only GET reads", async () => {
    const { effects, tool } = await petStore();
    const writes = ["p_add", "p_delete_pets_id", "p_form"].map((name) => [name, "irreversible"]);
    expect(await effects()).toEqual({ p_getPet: "read", ...Object.fromEntries(writes) });
    expect(Object.keys((await tool("p_getPet")).inputSchema.properties as object)).toEqual([
      "id",
      "page_size",
      "X-Trace",
    ]);
  });

  it("send the credentials, and never show them", async () => {
    const { rest, call } = await petStore((request, res) => res.end(`key ${String(request.headers["x-key"])}`));
    expect(await call("p_getPet", { id: "a/b?c#d", page_size: 5, "X-Trace": "t" })).toEqual({
      kind: "result",
      text: "HTTP 200\nkey [redacted]",
    });
    expect(rest.requests).toMatchObject([
      { url: "/pets/a%2Fb%3Fc%23d?page%5Bsize%5D=5", headers: { "x-key": key, "x-trace": "t" } },
    ]);
    await expect(call("p_getPet", { id: "1", "x-key": "mine" })).rejects.toThrow("x-key: is not a known field");
  });

  it("send a key in the base URL, which the model is neither asked for nor shown", async () => {
    const parameters = [{ name: "api_key", in: "query", required: true, schema: text }];
    const rest = await during(
      startRest({ "/pets": { get: { parameters } } }, ({ url }, res) => res.setHeader("link", `<${url}&page=2>`).end()),
    );
    const { connections, store } = await harness();
    await connections.save({ id: "p", openapi: rest.documentUrl, baseUrl: `${rest.url}?api_key=${key}` });
    const { call } = await harness(store);
    expect((await call("p_get_pets")).text).toBe("HTTP 200\nlink: </pets?api_key=[redacted]&page=2>");
    expect(rest.requests).toMatchObject([{ url: `/pets?api_key=${key}` }]);
    expect(JSON.stringify(await store.db.connection.findMany())).not.toContain(key);
  });

  it("write JSON and form bodies", async () => {
    const { rest, call } = await petStore();
    await expect(call("p_add", { body: {} })).rejects.toThrow("body.name: is required");
    await call("p_add", { body: { name: "Rex" } });
    await call("p_form", { body: { a: "x&y", tags: [1, 2], meta: { k: "v" } } });
    expect(rest.requests).toMatchObject([
      { method: "POST", body: '{"name":"Rex"}', headers: { "content-type": "application/json" } },
      { method: "PUT", body: "a=x%26y&tags=1&tags=2&meta%5Bk%5D=v" },
    ]);
  });
});

describe("answers", () => {
  it("that never come are unknown for a write, and asked once more for a read", async () => {
    const { rest, call } = await petStore((_request, res) => res.destroy());
    expect((await call("p_delete_pets_id", { id: "1" })).kind).toBe("unknown");
    expect((await call("p_getPet", { id: "1" })).kind).toBe("error");
    expect(rest.requests.map(({ method }) => method)).toEqual(["DELETE", "GET", "GET"]);
    await rest.close();
    expect(await call("p_delete_pets_id", { id: "1" })).toMatchObject({
      kind: "error",
      text: expect.stringContaining("not sent"),
    });
  });

  it("to reads come over a connection that is kept, which a write never uses", async () => {
    const sockets = [];
    const { call } = await petStore((_request, res) => (sockets.push(res.socket), res.end("{}")));
    for (const id of ["1", "2", "3", "4"]) await call("p_getPet", { id });
    await call("p_delete_pets_id", { id: "1" });
    const [write] = sockets.splice(-1);
    expect(new Set(sockets).size).toBeLessThan(4);
    expect(sockets).not.toContain(write);
  });

  it("that take too long are unknown", async () => {
    const { call } = await petStore(() => {}, 0.2);
    expect((await call("p_delete_pets_id", { id: "1" })).kind).toBe("unknown");
  });

  it("are judged by their status", async () => {
    const { call } = await petStore(({ url }, res) => res.writeHead(Number(url.slice(-3))).end());
    const outcomes = await Promise.all(
      ["204", "303", "404", "500", "504"].map((id) => call("p_delete_pets_id", { id })),
    );
    expect(outcomes.map(({ kind }) => kind)).toEqual(["result", "result", "error", "error", "unknown"]);
  });

  it("are described when binary or too large", async () => {
    const { call } = await petStore(({ url }, res) =>
      url.endsWith("png") ? res.setHeader("content-type", "image/png").end("1234") : res.end("x".repeat(11 * 2 ** 20)),
    );
    expect((await call("p_getPet", { id: "png" })).text).toContain("[image/png, 4 bytes, not shown]");
    expect((await call("p_getPet", { id: "big" })).text).toContain("larger than 10 MiB");
  });

  it.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["deflate, GZIP", (text) => gzipSync(deflateSync(text))],
    ["br", (text) => brotliCompressSync(text, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })],
  ])("are unpacked from %s, up to the same limit", async (encoding, pack) => {
    const bodies = { small: pack("three pets"), big: pack("x".repeat(11 * 2 ** 20)), none: "" };
    const { call, rest } = await petStore(({ url }, res) =>
      res.setHeader("content-encoding", encoding).end(bodies[url.split("/").at(-1)]),
    );
    expect((await call("p_getPet", { id: "small" })).text).toBe("HTTP 200\nthree pets");
    expect((await call("p_getPet", { id: "none" })).text).toBe("HTTP 200");
    expect((await call("p_getPet", { id: "big" })).text).toContain("larger than 10 MiB");
    expect(rest.requests[0].headers["accept-encoding"]).toBe("gzip, br");
  });

  it("are asked for with the configured headers, but for another host or an encoding that cannot be read", async () => {
    const rest = await during(startRest(pets));
    const { connections, call } = await harness();
    const own = { Host: "other.test", "User-Agent": "mine", "Accept-Encoding": "zstd" };
    await connections.save({ id: "p", openapi: rest.documentUrl, headers: own });
    await connections.save({ id: "part", openapi: rest.documentUrl, headers: { Range: "bytes=0-9" } });
    for (const name of ["p_getPet", "part_getPet"]) await call(name, { id: "1", "x-key": "1" });
    expect(rest.requests.map((request) => request.headers)).toMatchObject([
      { host: new URL(rest.documentUrl).host, "user-agent": "mine", "accept-encoding": "gzip, br" },
      { "user-agent": "deputy", "accept-encoding": "identity" },
    ]);
  });

  it("keep their status when the body breaks off", async () => {
    const { call } = await petStore((_request, res) =>
      res.writeHead(200, { "content-encoding": "gzip" }).write(gzipSync("pets").subarray(0, 12), () => res.destroy()),
    );
    const outcome = await call("p_delete_pets_id", { id: "1" });
    expect(outcome).toMatchObject({ kind: "result", text: expect.stringContaining("the body could not be read") });
  });

  it.each(["text/plain; charset=ISO-8859-1", "text/csv"])("are read in their own character set: %s", async (type) => {
    const { call } = await petStore((_request, res) =>
      res.setHeader("content-type", type).end(Buffer.from("café", "latin1")),
    );
    expect((await call("p_getPet", { id: "1" })).text).toBe("HTTP 200\ncafé");
  });

  it("redirect a read within its origin, and nothing else", async () => {
    const elsewhere = await during(startRest({}));
    const targets: Record<string, string> = { "/pets/near": "/pets/1", "/pets/far": elsewhere.url };
    const { rest, call } = await petStore(({ url }, res) =>
      targets[url] ? res.writeHead(307, { location: targets[url] }).end() : res.end("found"),
    );
    expect((await call("p_getPet", { id: "near" })).text).toContain("found");
    expect((await call("p_getPet", { id: "far" })).text).toContain("HTTP 307");
    expect((await call("p_delete_pets_id", { id: "near" })).kind).toBe("error");
    expect([rest.requests.length, elsewhere.requests.length]).toEqual([4, 0]);
  });
});

describe("documents", () => {
  it("may be Swagger 2, in YAML", async () => {
    const rest = await during(startRest({}));
    const { connections, call } = await harness();
    const openapi = `
swagger: "2.0"
host: ${new URL(rest.url).host}
basePath: /v2
schemes: [http]
paths:
  /pets:
    get: {operationId: find, parameters: [{name: tags, in: query, type: array, items: {type: string}, required: true}]}
    post: {operationId: add, parameters: [{name: pet, in: body, schema: {$ref: "#/definitions/Pet"}}]}
    put: {operationId: rename, parameters: [{name: name, in: formData, type: string, required: true}]}
definitions:
  Pet: {properties: {age: {type: integer}}}`;
    await connections.save({ id: "p", openapi });
    await call("p_find", { tags: ["a", "b"] });
    await call("p_rename", { body: { name: "Rex" } });
    await expect(call("p_add", { body: { age: "old" } })).rejects.toThrow("body.age: must be integer");
    expect(rest.requests).toMatchObject([{ url: "/v2/pets?tags=a,b" }, { body: "name=Rex" }]);
  });

  it("keep the digits of a long number in YAML, and use the first server that can be reached over HTTP", async () => {
    const rest = await during(startRest({}));
    const { connections, call, tool } = await harness();
    const openapi = `
openapi: 3.0.0
servers: [{url: "wss://a.example"}, {url: "${rest.url}/{v}", variables: {v: {default: 2}}}]
paths: {/a: {get: {parameters: [{name: shop, in: query, schema: {type: integer, default: 1234567890123456789}}]}}}`;
    await connections.save({ id: "p", openapi });
    expect(JSON.stringify((await tool("p_get_a")).inputSchema)).toContain("default: 1234567890123456789");
    await call("p_get_a");
    expect(rest.requests).toMatchObject([{ url: "/2/a" }]);
  });

  it("never have their outside references fetched", async () => {
    const rest = await during(startRest({}));
    const $ref = `${rest.url}/other.json#/Pet`;
    const paths = {
      "/a": { get: { parameters: [{ $ref }] }, post: { requestBody: body("application/json", { $ref }) } },
    };
    const { connections } = await harness();
    const { connection } = await connections.save({ id: "p", openapi: { openapi: "3.1.0", paths }, baseUrl: rest.url });
    expect(connection.tools.map(({ name }) => name)).toEqual(["p_post_a"]);
    expect(connection.warnings.join()).toMatch(/only part is checked: post_a.*Left out 1: GET \/a/);
    expect(rest.requests).toEqual([]);
  });

  it("get the credentials only from the API's own host, when it asks", async () => {
    const seen: unknown[] = [];
    const host = await during(
      serve((req, res) => {
        seen.push(req.headers["x-key"]);
        res.writeHead(req.headers["x-key"] ? 200 : 401).end(JSON.stringify({ openapi: "3.0.0", paths: pets }));
      }),
    );
    const rest = await during(startRest({}));
    const { connections } = await harness();
    await expect(connections.save({ id: "p", openapi: host.url, baseUrl: rest.url, headers })).rejects.toThrow(
      "HTTP 401",
    );
    await connections.save({ id: "p", openapi: host.url, headers });
    expect(seen).toEqual([undefined, undefined, key]);
  });

  it("cannot move kept credentials to another server", async () => {
    const [first, second] = [await during(startRest({})), await during(startRest({}))];
    const at = (url: string) => ({ openapi: "3.0.0", servers: [{ url }], paths: pets });
    const { connections } = await harness();
    const { connection } = await connections.save({ id: "p", openapi: at(first.url), headers });
    expect((await connections.save(await connections.get("p"))).created).toBe(false);
    await expect(connections.save({ ...connection, openapi: at(second.url) })).rejects.toThrow("give the real values");
  });

  it.each([
    ["./openapi.yaml", /expected an OpenAPI 3 or Swagger 2 document/],
    ['{"openapi": ', /JSON/],
    ["a: [", /could not be read as YAML/],
    ["openapi: 3.0.0\npaths: &a {x: *a}", /could not be read as YAML/],
    [{ openapi: "3.0.0" }, /no usable operation/],
    [{ openapi: "3.0.0", paths: { "/a": { get: {} } } }, /set baseUrl/],
  ])("are refused with the cause: %j", async (openapi, message) => {
    const { connections } = await harness();
    await expect(connections.save({ id: "p", openapi })).rejects.toThrow(message);
  });
});
