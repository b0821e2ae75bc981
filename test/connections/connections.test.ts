import { describe, expect, it } from "vitest";
import { maskAddress, unmaskAddress } from "../../src/connections/address.ts";
import { ConnectionRecord } from "../../src/connections/schemas.ts";
import { startMcp } from "../support/mcp.ts";
import { during, harness } from "./harness.ts";

const ok = () => "ok";
const token = "glpat-7f3a9c1e5b";
const headers = { Authorization: `Bearer ${token}` };

describe("saving", () => {
  it("lets another process offer the tools without reaching the server", async () => {
    const mcp = await startMcp({ merge: ok });
    const first = await harness();
    const second = await harness(first.store);
    expect(await second.tools()).toEqual([]);
    expect((await first.connections.save({ id: "git", url: mcp.url })).created).toBe(true);
    await mcp.close();

    const tools = await second.tools();
    expect(tools).toMatchObject([{ name: "git_merge", effect: "irreversible", connected: true }]);
    expect(await second.tools()).toBe(tools);
  });

  it("counts and audits every change, and creates once when saves race", async () => {
    const mcp = await during(startMcp({ merge: ok }));
    const { connections, store, revision, tools } = await harness();
    const other = await harness(store);
    const saves = await Promise.all(
      [connections, other.connections].map((each) => each.save({ id: "git", url: mcp.url }).catch((error) => error)),
    );
    expect(saves.filter(({ created }) => created)).toHaveLength(1);
    // The loser is refused, unless it began late enough to replace the winner.
    if (saves.some(({ kind }) => kind === "conflict")) await connections.save({ id: "git", url: mcp.url });
    await connections.remove("git");
    await expect(connections.remove("git")).rejects.toMatchObject({ kind: "missing" });

    expect(await revision()).toBe(3);
    expect(await tools()).toEqual([]);
    const events = await store.db.auditEvent.findMany({ orderBy: { id: "asc" } });
    expect(events.map(({ type }) => type)).toEqual(["connection_created", "connection_updated", "connection_removed"]);
  });

  it("keeps the working connection when its replacement cannot be reached", async () => {
    const mcp = await during(startMcp({ merge: ok }));
    const gone = await startMcp({});
    await gone.close();
    const { connections, call } = await harness();
    await connections.save({ id: "git", url: mcp.url });
    await expect(connections.save({ id: "git", url: gone.url })).rejects.toThrow(/^url: .*ECONNREFUSED/);
    expect(await call("git_merge")).toEqual({ kind: "result", text: "ok" });
  });

  it.each([
    [{ id: "a", command: "x", header: {} }, /header: unknown field/],
    [{ id: "a_b", command: "x" }, /^id:/],
    [{ id: "a" }, /exactly one of/],
    [{ id: "a", command: "x", headers }, /^headers: goes only with/],
    [{ id: "a", url: "file:///x" }, /^url:/],
    [{ id: "a", url: "http://me:pw@127.0.0.1/" }, /belongs in headers/],
    [{ id: "a", openapi: {}, headers: { a: "x\r\ny" } }, /^headers\.a:/],
    [{ id: "a", command: "x", effects: { "*": "safe" } }, /^effects\.\*:/],
  ])("names the fault in %j", async (input, message) => {
    const { connections } = await harness();
    await expect(connections.save(input as never)).rejects.toThrow(message);
  });
});

describe("credentials", () => {
  it("are stored encrypted, come back masked, and survive posting the record again", async () => {
    const mcp = await during(startMcp({ whoami: () => `you are ${token}` }, { token }));
    const { connections, store, call } = await harness();
    await connections.save({ id: "git", url: mcp.url, headers });
    const record = ConnectionRecord.parse(await connections.get("git"));
    expect(JSON.stringify([record, await store.db.connection.findMany(), await connections.all()])).not.toContain(
      token,
    );

    expect(await connections.save(record)).toEqual({ connection: record, created: false });
    expect(await call("git_whoami")).toEqual({ kind: "result", text: "you are [redacted]" });
  });

  it("in a URL are treated as those in headers are", async () => {
    const mcp = await during(startMcp({ whoami: () => `you are ${token}` }));
    const { connections, store, call } = await harness();
    const { connection } = await connections.save({ id: "git", url: `${mcp.url}?team=7&api_key=${token}` });
    expect(connection.url).toBe(`${mcp.url}?team=7&api_key=********`);
    expect(JSON.stringify(await store.db.connection.findMany())).not.toContain(token);
    await connections.save(connection);
    expect((await call("git_whoami")).text).toBe("you are [redacted]");
    const moved = { ...connection, url: `${mcp.url}?team=8&api_key=********` };
    await expect(connections.save(moved)).rejects.toThrow(/^url: no value is stored/);
  });

  it.each([
    [
      ["--token", "s3cret", "/srv"],
      ["--token", "********", "/srv"],
    ],
    [
      ["--api-key=s3cret", "GITHUB_TOKEN=a=b"],
      ["--api-key=********", "GITHUB_TOKEN=********"],
    ],
    [["https://h/s/s3cret/sse?s3cret#s3cret"], ["https://h/s/********/sse?********#********"]],
    [["x://h?token=y://u:p@h&sig=2"], ["x://h?token=********&sig=********"]],
    [
      ["--header", "Authorization: Bearer s3cret"],
      ["--header", "Authorization: ********"],
    ],
    [["postgres://app:p@ss@db/x?sslkey=k&a=b"], ["postgres://app:********@db/x?sslkey=********&a=b"]],
    [
      ["--author=ann", "--max-tokens", "9", "--no-auth", "/srv"],
      ["--author=ann", "--max-tokens", "9", "--no-auth", "/srv"],
    ],
  ])("are masked in the arguments %j, and put back for the program", (args, shown) => {
    const whole = { command: "x", args };
    expect(maskAddress(whole).args).toEqual(shown);
    expect(unmaskAddress(maskAddress(whole), whole)).toEqual(whole);
  });

  it("never follow a record to another address", async () => {
    const mcp = await during(startMcp({}, { token }));
    const elsewhere = await during(startMcp({}));
    const { connections } = await harness();
    const { connection } = await connections.save({ id: "git", url: mcp.url, headers });
    await expect(connections.save({ ...connection, url: elsewhere.url })).rejects.toThrow(/^headers\.Authorization:/);
  });

  it("stay out of the error when a server refuses and quotes them", async () => {
    const mcp = await during(startMcp({}, { token: "another" }));
    const { connections } = await harness();
    const error = String(await connections.save({ id: "git", url: mcp.url, headers }).catch((thrown) => thrown));
    expect(error).toContain("HTTP 401");
    expect(error).not.toContain(token);
  });

  it("say so when the secret has changed", async () => {
    const mcp = await during(startMcp({ merge: ok }, { token }));
    const first = await harness();
    await first.connections.save({ id: "git", url: mcp.url, headers });
    const { connections, call } = await harness(first.store, "a-different-secret");
    expect((await connections.get("git")).warnings.join()).toContain("DEPUTY_SECRET");
    expect(await call("git_merge")).toMatchObject({ kind: "error", text: expect.stringContaining("DEPUTY_SECRET") });
  });
});

describe("tools", () => {
  it("get legal, distinct names that shadow no built-in, and reach the right tool", async () => {
    const names = ["read", "a.b", "a/b", "a_b", "читать", `${"x".repeat(70)}1`, `${"x".repeat(70)}2`];
    const mcp = await during(startMcp(Object.fromEntries(names.map((name) => [name, () => name]))));
    const { connections, tools, call } = await harness();
    const { connection } = await connections.save({ id: "files", url: mcp.url });
    const given = (await tools()).map(({ name }) => name);

    for (const name of given) expect(name).toMatch(/^files_[\w-]{1,58}$/);
    expect(given).not.toContain("files_read");
    expect(connection.warnings.join()).toContain("files_read is a built-in");
    expect((await call("files_a_b")).text).toBe("a_b");
    const reached = await Promise.all(given.map(async (name) => (await call(name)).text));
    expect(reached.sort()).toEqual(names.sort());
  });

  it("believe annotations only when told to, and the owner's globs above them", async () => {
    const mcp = await during(
      startMcp({ get_a: { readOnly: true, run: ok }, get_b: ok, note: { destructive: false, run: ok }, merge: ok }),
    );
    const { connections, effects } = await harness();
    const base = { id: "g", url: mcp.url };
    await connections.save(base);
    expect(new Set(Object.values(await effects()))).toEqual(new Set(["irreversible"]));

    await connections.save({ ...base, trustAnnotations: true });
    expect(await effects()).toEqual({
      g_get_a: "read",
      g_get_b: "irreversible",
      g_note: "write",
      g_merge: "irreversible",
    });

    const { connection } = await connections.save({
      ...base,
      trustAnnotations: true,
      effects: { "*": "irreversible", "g_get_*": "read", "*_get_a": "write", g_note: "read", merge: "read" },
    });
    expect(await effects()).toEqual({ g_get_a: "write", g_get_b: "read", g_note: "read", g_merge: "irreversible" });
    expect(connection.warnings).toEqual([expect.stringContaining("merge matches no tool")]);
  });
});
