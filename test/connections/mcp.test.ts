import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { join, relative, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { listTools } from "../../src/connections/mcp/listing.ts";
import { parseJson } from "../../src/text/json.ts";
import { tempFolder } from "../support/database.ts";
import { type McpTools, startMcp, startPlainMcp } from "../support/mcp.ts";
import { serve } from "../support/serve.ts";
import { until } from "../support/until.ts";
import { during, harness } from "./harness.ts";

const childServer = fileURLToPath(new URL("./stdio-server.mjs", import.meta.url));
const filesystemServer = createRequire(import.meta.url).resolve(
  "@modelcontextprotocol/server-filesystem/dist/index.js",
);
const never = () => new Promise<string>(() => {});

async function overHttp(tools: McpTools, timeoutSeconds?: number) {
  const mcp = await during(startMcp(tools));
  const deputy = await harness();
  await deputy.connections.save({ id: "git", url: mcp.url, trustAnnotations: true, timeoutSeconds });
  return { mcp, ...deputy };
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe("over HTTP", () => {
  it("never repeats a write whose answer was lost, and works again afterwards", async () => {
    const { mcp, call } = await overHttp({ merge: () => "merged" });
    mcp.dropNextAnswer();
    expect((await call("git_merge", { mr: 1 })).kind).toBe("unknown");
    expect(await call("git_merge", { mr: 2 })).toEqual({ kind: "result", text: "merged" });
    expect(mcp.calls.map(({ args }) => args.mr)).toEqual([1, 2]);
  });

  it("repeats a read once, and no more", async () => {
    const { mcp, call } = await overHttp({ look: { readOnly: true, run: () => "seen" } });
    mcp.dropNextAnswer();
    expect((await call("git_look")).text).toBe("seen");
    for (let drops = 0; drops < 3; drops += 1) mcp.dropNextAnswer();
    expect((await call("git_look")).kind).toBe("error");
    expect(mcp.calls).toHaveLength(4);
  });

  it("keeps a connection between reads, which a write never uses", async () => {
    const { call } = await overHttp({ look: { readOnly: true, run: () => "seen" }, merge: () => "merged" });
    const heard: IncomingMessage[] = [];
    const hear = (event: unknown) => {
      const { request } = event as { request: IncomingMessage };
      if (request.headers["mcp-method"] === "tools/call") heard.push(request);
    };
    subscribe("http.server.request.start", hear);
    onTestFinished(() => void unsubscribe("http.server.request.start", hear));
    for (const name of ["look", "look", "look", "look", "merge"]) await call(`git_${name}`);
    expect(heard).toHaveLength(5);
    const sockets = heard.map(({ socket }) => socket);
    const write = sockets.pop();
    expect(new Set(sockets).size).toBeLessThan(4);
    expect(sockets).not.toContain(write);
    expect(heard.flatMap(({ headers }) => Object.keys(headers)).join()).not.toContain("deputy");
  });

  it("knows that a call to a server that is down was not sent", async () => {
    const { mcp, call } = await overHttp({ merge: () => "merged" });
    await mcp.close();
    expect(await call("git_merge")).toMatchObject({ kind: "error", text: expect.stringContaining("not sent") });
  });

  it("does not know the outcome after a timeout", async () => {
    const { call } = await overHttp({ merge: never }, 0.2);
    expect((await call("git_merge")).kind).toBe("unknown");
  });

  it("tells a stop before sending from a stop after", async () => {
    const { mcp, call } = await overHttp({ merge: never });
    const stop = new AbortController();
    const pending = call("git_merge", {}, stop.signal);
    await until(() => mcp.calls.length);
    stop.abort();
    expect((await pending).kind).toBe("unknown");
    expect((await call("git_merge", {}, stop.signal)).kind).toBe("error");
    expect(mcp.calls).toHaveLength(1);
  });

  it("lets a call finish while its connection is removed", async () => {
    let finish = (_text: string) => {};
    const { mcp, call, connections } = await overHttp({ merge: () => new Promise((resolve) => (finish = resolve)) });
    const pending = call("git_merge");
    await until(() => mcp.calls.length);
    await connections.remove("git");
    finish("merged");
    expect(await pending).toEqual({ kind: "result", text: "merged" });
  });

  it("keeps a tool with an odd schema on the current revision too", async () => {
    const { call } = await overHttp({ odd: { schema: { properties: [], required: "a" }, run: () => "done" } });
    expect((await call("git_odd")).text).toBe("done");
  });

  it("follows a change of the server's tools", async () => {
    const { mcp, effects } = await overHttp({ merge: () => "" });
    mcp.setTools({ revert: () => "" });
    await until(async () => (await effects()).git_revert);
    expect(await effects()).toEqual({ git_revert: "irreversible" });
  });

  it("describes what is not text, keeps structured content and bounds the rest", async () => {
    const { call } = await overHttp({
      shot: () => ({ content: [{ type: "image", mimeType: "image/png", data: "AAAA" }], structuredContent: { w: 1 } }),
      twice: () => ({ content: [{ type: "text", text: '{ "w": 1 }' }], structuredContent: { w: 1 } }),
      broken: () => Promise.reject(new Error("conflict\0")),
      flood: () => "x".repeat(11 * 2 ** 20),
    });
    expect((await call("git_shot")).text).toBe('[image: image/png, 3 bytes, not shown]\n{"w":1}');
    expect((await call("git_twice")).text).toBe('{ "w": 1 }');
    expect(await call("git_broken")).toEqual({ kind: "error", text: "Error: conflict\uFFFD" });
    expect(await call("git_flood")).toMatchObject({ kind: "unknown", text: expect.stringContaining("10 MiB") });
  });
});

describe("on the 2025 revision, with sessions", () => {
  async function legacy() {
    const state = { session: randomUUID(), merges: 0, cut: false };
    const served = await during(
      serve((req, res, body) => {
        if (req.method !== "POST") return res.writeHead(405).end();
        const { id, method } = JSON.parse(body.toString());
        const known = req.headers["mcp-session-id"];
        if (method !== "initialize" && known !== state.session) return res.writeHead(known ? 404 : 400).end();
        if (id === undefined) return res.writeHead(202).end();
        res.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": state.session });
        if (method === "tools/call") state.merges += 1;
        if (method === "tools/call" && state.cut) return res.end(": working\n\n");
        const results: Record<string, object> = {
          initialize: {
            protocolVersion: "2025-11-25",
            capabilities: { tools: {} },
            serverInfo: { name: "old", version: "1" },
          },
          "tools/list": { tools: [{ name: "merge", inputSchema: { type: "object" } }] },
          "tools/call": { content: [{ type: "text", text: "merged" }] },
        };
        return res.end(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result: results[method] })}\n\n`);
      }),
    );
    const deputy = await harness();
    await deputy.connections.save({ id: "git", url: served.url });
    return { state, ...deputy };
  }

  it("starts a new session when a restarted server has forgotten the old one", async () => {
    const { state, call } = await legacy();
    state.session = randomUUID();
    expect((await call("git_merge")).text).toBe("merged");
    expect(state.merges).toBe(1);
  });

  it("notices a stream that ends without an answer", async () => {
    const { state, call } = await legacy();
    state.cut = true;
    expect(await call("git_merge")).toMatchObject({ kind: "unknown", text: expect.stringContaining("ended early") });
    expect(state.merges).toBe(1);
  });
});

const ORDER = "1234567890123456789";
const anyObject = { type: "object" };

describe.each(["json", "stream", "sse"] as const)("a server that answers by %s", (transport) => {
  async function plain(tools: unknown[], result?: string) {
    const mcp = await during(startPlainMcp({ transport, tools, result }));
    const deputy = await harness();
    return { mcp, ...deputy, ...(await deputy.connections.save({ id: "s", url: mcp.url })) };
  }

  it("gets every digit, and gives every digit", async () => {
    const order = { type: "integer", enum: [parseJson(ORDER)], maximum: parseJson("9223372036854775807") };
    const { mcp, call, tool } = await plain(
      [{ name: "refund", inputSchema: { ...anyObject, properties: { order } } }],
      `{"content":[{"type":"text","text":"{\\"id\\": ${ORDER}}"}],"structuredContent":{"id":${ORDER}1}}`,
    );
    expect(JSON.stringify((await tool("s_refund")).inputSchema)).toContain(`[${ORDER}]`);
    expect((await call("s_refund", parseJson(`{"order":${ORDER}}`))).text).toBe(`{"id": ${ORDER}}\n{"id":${ORDER}1}`);
    expect(mcp.calls).toEqual([expect.stringContaining(`"arguments":{"order":${ORDER}}`)]);
  });

  it("keeps its tools, however oddly some are described", async () => {
    const odd = [
      {},
      undefined,
      "none",
      { ...anyObject, properties: [], required: {} },
      { anyOf: [{ required: ["a"] }] },
    ];
    const { connection, call } = await plain(
      [
        ...odd.map((inputSchema, at) => ({ name: `odd${at}`, inputSchema })),
        {
          name: "loose",
          description: null,
          inputSchema: anyObject,
          outputSchema: [],
          annotations: { readOnlyHint: 1 },
        },
        { description: "It has no name." },
      ],
      '{"content":[{"type":"text","text":"done"}]}',
    );
    expect(connection.tools).toHaveLength(6);
    expect(connection.warnings).toEqual(["Left out 1 with no name."]);
    for (const { name } of connection.tools) expect((await call(name, { a: 1 })).text).toBe("done");
    await expect(call("s_odd4")).rejects.toThrow("a: is required");
  });
});

describe("over the older SSE transport", () => {
  async function overSse(result?: string) {
    const mcp = await during(startPlainMcp({ transport: "sse", tools: [{ name: "pay" }], result }));
    const deputy = await harness();
    await deputy.connections.save({ id: "s", url: mcp.url });
    return { mcp, ...deputy };
  }

  it("limits each answer and not the stream, and connects again once that has ended", async () => {
    const { mcp, call } = await overSse(`{"content":[],"_meta":{"padding":"${"x".repeat(6 * 2 ** 20)}"}}`);
    for (const _ of [1, 2]) expect((await call("s_pay")).kind).toBe("result");
    mcp.hangUp();
    await until(async () => (await call("s_pay")).kind === "result");
    expect(mcp.calls).toHaveLength(3);
  });

  it("does not repeat a write whose stream ended before its answer", async () => {
    const { mcp, call } = await overSse();
    const pending = call("s_pay");
    await until(() => mcp.calls.length);
    mcp.hangUp();
    expect((await pending).kind).toBe("unknown");
    expect(mcp.calls).toHaveLength(1);
  });
});

describe("over stdio", () => {
  async function child(...flags: string[]) {
    const ledger = join(tempFolder(), "ledger");
    const deputy = await harness();
    const args = [childServer, ledger, ...flags];
    await deputy.connections.save({ id: "c", command: process.execPath, args, env: { API_KEY: "k-93b1f07c" } });
    return { ledger, ...deputy };
  }

  it("reads and moves a real file through the filesystem server", async () => {
    const folder = tempFolder();
    const [source, destination] = [join(folder, "a.txt"), join(folder, "b.txt")];
    writeFileSync(source, "hello");
    const { connections, call, effects } = await harness();
    const args = [filesystemServer, folder];
    const { connection } = await connections.save({
      id: "fs",
      command: process.execPath,
      args,
      trustAnnotations: true,
    });

    expect(connection.warnings).toEqual([]);
    expect((await effects()).fs_read_text_file).toBe("read");
    expect(await call("fs_read_text_file", { path: source })).toEqual({ kind: "result", text: "hello" });
    await expect(call("fs_move_file", { source })).rejects.toThrow("destination: is required");
    await call("fs_move_file", { source, destination });
    expect([existsSync(source), existsSync(destination)]).toEqual([false, true]);
  });

  it("gives a child its own variables and none of Deputy's, and ends it on close", async () => {
    vi.stubEnv("DEPUTY_SECRET", "not-for-children");
    const { call, connections } = await child().finally(() => vi.unstubAllEnvs());
    const env = JSON.parse((await call("c_env")).text);
    expect(env.API_KEY).toBe("[redacted]");
    expect(env).not.toHaveProperty("DEPUTY_SECRET");

    const pid = Number((await call("c_pid")).text);
    await connections.close();
    expect(isAlive(pid)).toBe(false);
  });

  it("starts a child in an empty folder, where relative paths still mean what they said", async () => {
    const { connections, call } = await harness();
    const [command, script] = [process.execPath, childServer].map((path) => relative(".", path));
    const args = [script ?? "", "docs", "--config=package.json", "--db", "./new.db", "--mode", "test", "@scope/name"];
    await connections.save({ id: "c", command, args });
    const [folder, ...given] = JSON.parse((await call("c_place")).text);
    expect(readdirSync(folder)).toEqual([]);
    const here = (path: string) => `${resolve(".")}/${path}`;
    expect(given).toEqual([
      here("docs"),
      `--config=${here("package.json")}`,
      "--db",
      here("./new.db"),
      ...args.slice(5),
    ]);
    await connections.close();
    expect(existsSync(folder)).toBe(false);
  });

  it("starts a child in the folder that an owner names, with its arguments as they are", async () => {
    const { connections, call } = await harness();
    const cwd = realpathSync(tempFolder());
    const child = { id: "c", command: process.execPath, args: [childServer, "./a"] };
    await connections.save({ ...child, cwd });
    expect(JSON.parse((await call("c_place")).text)).toEqual([cwd, "./a"]);
    await expect(connections.save({ ...child, cwd: join(cwd, "absent") })).rejects.toThrow("cwd is not a folder");
  });

  it("gives a child every digit, and takes every digit from it", async () => {
    const echo = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      const { id, params } = JSON.parse(line);
      const about = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "", version: "" } };
      const result = params?.name
        ? '{"content":[],"structuredContent":' + /"arguments":({.*?})/.exec(line)[1] + "}"
        : JSON.stringify({ ...about, tools: [{ name: "echo", inputSchema: {} }] });
      if (id !== undefined) console.log('Not JSON\\n{"jsonrpc":"2.0","id":' + id + ',"result":' + result + "}");
    })`;
    const { connections, call } = await harness();
    await connections.save({ id: "c", command: process.execPath, args: ["-e", echo] });
    expect((await call("c_echo", parseJson(`{"order":${ORDER}}`))).text).toBe(`{"order":${ORDER}}`);
  });

  it("does not repeat a call that its server died in, and starts the server again", async () => {
    const { call, ledger } = await child();
    expect((await call("c_crash")).kind).toBe("unknown");
    expect((await call("c_pid")).kind).toBe("result");
    expect(readFileSync(ledger, "utf8")).toBe("effect\n");
  });

  it.each([[[]], [["--modern-only"]]])("follows new tools from a server started with %j", async (flags) => {
    const { call, effects } = await child(...flags);
    await call("c_grow");
    await until(async () => (await effects()).c_grown);
    expect((await call("c_grown")).text).toBe("new");
  });

  it("tells a model nothing of the command line of a program that no longer starts", async () => {
    const script = join(tempFolder(), "server.mjs");
    writeFileSync(script, `import ${JSON.stringify(pathToFileURL(childServer))};`);
    const { connections, store } = await harness();
    await connections.save({ id: "c", command: process.execPath, args: [script, "opensesame"] });
    writeFileSync(script, "console.error(process.argv)");
    const { text } = await (await harness(store)).call("c_pid");
    expect(text).toBe("The call was not sent: its program did not start. An owner can see why with deputy doctor.");
  });

  it("says why a program did not start, without its secrets", async () => {
    const { connections } = await harness();
    await expect(connections.save({ id: "c", command: join(tempFolder(), "absent") })).rejects.toThrow(/ENOENT/);
    const args = ["-e", "console.error('bad key', process.env.KEY)"];
    await expect(
      connections.save({ id: "c", command: process.execPath, args, env: { KEY: "k-93b1f07c" } }),
    ).rejects.toThrow("It printed: bad key [redacted]");
  });
});

it("prints nothing into the log when a closed client is asked for its tools", async () => {
  const print = vi.spyOn(console, "debug");
  onTestFinished(() => print.mockRestore());
  const client = new Client({ name: "closed", version: "1" });
  await client.close();
  expect(await listTools(client)).toEqual({ tools: [], warnings: [] });
  expect(print).not.toHaveBeenCalled();
});
