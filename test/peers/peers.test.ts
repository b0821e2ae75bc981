import { once } from "node:events";
import { request } from "node:http";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, it, onTestFinished } from "vitest";
import { REQUESTS_A_MINUTE } from "../../src/peers/peers.ts";
import { API_TOKEN, BOSS, latch, order, type Stage, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const PING = { jsonrpc: "2.0", id: 1, method: "ping" };
const HEADERS = { "content-type": "application/json", accept: "application/json, text/event-stream" };

async function connect(url: string, token: string, mode: "auto" | "legacy" = "auto") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit }));
  onTestFinished(() => client.close());
  // oxlint-disable-next-line typescript/no-explicit-any -- tests look into whatever came back
  async function use(name: string, args: Record<string, unknown> = {}): Promise<any> {
    const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
    return isError ? { error: content.map((part) => ("text" in part ? part.text : "")).join() } : structuredContent;
  }
  const ask = async (message: string) => use("wait", { taskId: (await use("send", { message })).taskId });
  return { client, token, use, ask };
}

async function addPeer(stage: Stage, user: string, mode?: "legacy" | "auto") {
  const { status, body } = await stage.api("POST", "/api/peers", { user });
  expect(status).toBe(201);
  return connect(stage.url, body.token, mode);
}

async function withDesk(mode?: "legacy" | "auto", env = {}) {
  const stage = await startStage({ env });
  const tools = ["git_merge", "ask_*", "spawn", "files_*", "visualize", "jobs_create"];
  await stage.agent({ id: "desk", allTools: true, callers: { "peer:ci": { tools }, "peer:other": { tools: [] } } });
  return { stage, ci: await addPeer(stage, "ci", mode) };
}

const connectGit = (stage: Stage) => stage.connect("git", { merge: () => "merged", wipe: () => "wiped" });

const post = (url: string, token: string, body: unknown = PING) =>
  fetch(`${url}/mcp`, {
    method: "POST",
    headers: { ...HEADERS, authorization: `Bearer ${token}` },
    body: JSON.stringify(body),
  });

describe.each([
  ["auto", "2026-07-28"],
  ["legacy", "2025-11-25"],
] as const)("the official client, negotiating %s", (mode, revision) => {
  it(`gives work, answers a question and follows up on ${revision}`, async () => {
    const { stage, ci } = await withDesk(mode);
    expect(ci.client.getNegotiatedProtocolVersion()).toBe(revision);
    const { tools } = await ci.client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["agents", "send", "wait", "reply", "cancel", "tasks"]);
    expect(await ci.use("agents")).toEqual({ agents: [{ id: "desk", label: "desk", domain: "" }] });

    const asked = await ci.ask(order("ask_requester", { question: "Which branch?", options: ["main"] }));
    expect(asked).toMatchObject({ status: "question", question: "Which branch?", options: ["main"] });
    const { taskId } = asked;
    await ci.use("reply", { taskId, message: "main" });
    expect(await ci.use("wait", { taskId })).toMatchObject({ status: "done", answer: "Heard: peer:ci answered: main" });

    await ci.use("reply", { taskId, message: "and the tag?" });
    expect(await ci.use("wait", { taskId })).toMatchObject({ taskId, status: "done", answer: "Echo: and the tag?" });
    expect(stage.model.requests.at(-1)?.text).toContain("Which branch?");
    expect(await ci.use("tasks")).toEqual({ tasks: [{ taskId, agent: "desk", status: "done" }] });
  });
});

describe("a peer", () => {
  it("has only its row's tools, and no chat to show a file in", async () => {
    const { stage, ci } = await withDesk();
    const git = await connectGit(stage);
    expect((await ci.ask(order("git_wipe"))).answer).toContain('The row "peer:ci" of the agent desk does not include');
    expect(stage.model.requests[0]?.tools).not.toContain("git_wipe");
    expect(git.calls).toEqual([]);
    const chart = { kind: "bar", labels: ["a"], series: [{ name: "n", values: [1] }] };
    expect((await ci.ask(order("visualize", chart))).answer).toContain("no chat");
  });

  it("finds the answers of its jobs among its tasks", async () => {
    const { stage, ci } = await withDesk();
    await stage.api("PATCH", "/api/agents/desk", { callers: { scheduler: { tools: [] } } });
    const { answer } = await ci.ask(order("jobs_create", { prompt: "nightly", every: "1h" }));
    await stage.advance(3_600_000);
    const [{ taskId, job }] = (await ci.use("tasks")).tasks;
    expect(answer).toContain(`Created job ${job}.`);
    expect((await ci.use("wait", { taskId })).answer).toMatch(/^Echo: [^]*nightly/);
  });

  it("starts nothing without a row, and is told which is missing", async () => {
    const { stage, ci } = await withDesk();
    const { error } = await ci.use("send", { message: "hi", agent: "griffin" });
    expect(error).toContain('griffin has no row for the caller "peer:ci"');
    expect((await (await addPeer(stage, "new")).use("send", { message: "hi" })).error).toContain('"peer:new"');
    expect(await stage.db.run.count()).toBe(0);
  });

  it("waits for the owner's approval with no worker, cannot give it, and hears of it on another gateway", async () => {
    const { stage, ci } = await withDesk("auto", { DEPUTY_WORKER_SLOTS: "1" });
    const git = await connectGit(stage);
    const { taskId, ...held } = await ci.ask(order("git_merge"));
    expect(held).toMatchObject({ status: "waiting_for_approval", reason: expect.stringContaining("git_merge") });
    expect((await ci.ask("hello")).answer).toBe("Echo: hello");
    await ci.use("reply", { taskId, message: "Approve" });
    await stage.settled();
    expect((await ci.use("wait", { taskId, seconds: 0 })).status).toBe("waiting_for_approval");
    expect(git.calls).toEqual([]);

    const elsewhere = await connect((await stage.launch("gateway")).url ?? "", ci.token);
    const waiting = elsewhere.use("wait", { taskId });
    await stage.telegram.taps(BOSS, await stage.telegram.sees(BOSS, /Approval needed[\s\S]*peer:ci/), "Approve");
    expect(await waiting).toMatchObject({ status: "done", answer: expect.stringContaining("merged") });
  });

  it("is asked a subagent's question, but cannot answer one for the owner", async () => {
    const { stage, ci } = await withDesk();
    const child = await ci.ask(order("spawn", { request: order("ask_requester", { question: "Which?" }) }));
    expect(child).toMatchObject({ status: "question", question: "Which?" });
    const { taskId, status } = await ci.ask(order("ask_owner", { question: "May I?" }));
    expect(status).toBe("waiting_for_owner");
    await ci.use("reply", { taskId, message: "yes" });
    expect(await stage.db.decision.count({ where: { kind: "question", status: "pending" } })).toBe(2);
  });

  it("learns that a task is still working, has failed or was cancelled", async () => {
    const { stage, ci } = await withDesk();
    const { opened, open } = latch();
    onTestFinished(open);
    stage.model.script = ({ last }) => (last.text.includes("slow") ? { text: "…", hang: opened } : { status: 400 });
    expect(await ci.ask("break")).toMatchObject({ status: "failed", reason: expect.any(String) });

    const { taskId } = await ci.use("send", { message: "slow" });
    expect((await ci.use("wait", { taskId, seconds: 0.05 })).status).toBe("working");
    const waiting = ci.use("wait", { taskId });
    expect((await ci.use("cancel", { taskId })).status).toBe("cancelled");
    expect((await waiting).status).toBe("cancelled");
  });

  it("has at most 20 tasks under way, however many it sends at once", async () => {
    const { stage, ci } = await withDesk();
    const { opened, open } = latch();
    onTestFinished(open);
    stage.model.script = () => ({ text: "…", hang: opened });
    const sent = await Promise.all(Array.from({ length: 23 }, () => ci.use("send", { message: "Well?" })));
    expect(sent.filter(({ error }) => error?.includes("20 tasks"))).toHaveLength(3);
  });

  it("reaches no other peer's tasks", async () => {
    const { stage, ci } = await withDesk();
    const { taskId } = await ci.ask(order("ask_requester", { question: "Well?" }));
    const other = await addPeer(stage, "other");
    for (const tool of ["wait", "reply", "cancel"])
      expect(await other.use(tool, { taskId, message: "mine" })).toEqual({ error: `You have no task "${taskId}".` });
    expect(await other.use("tasks")).toEqual({ tasks: [] });
  });

  it("leaves nothing for a namesake, and no card open, when it is removed", async () => {
    const { stage, ci } = await withDesk();
    await connectGit(stage);
    await ci.ask(order("files_write", { path: "a", content: "a" }));
    await ci.ask(order("git_merge"));
    const card = await stage.telegram.sees(BOSS, "Approval needed");
    expect((await stage.api("DELETE", "/api/peers/ci")).status).toBe(204);
    await until(() => card.text.includes("Cancelled"));
    expect((await post(stage.url, ci.token)).status).toBe(401);

    const namesake = await addPeer(stage, "ci");
    expect([await namesake.use("tasks"), await namesake.use("agents")]).toEqual([{ tasks: [] }, { agents: [] }]);
    expect(await stage.db.file.count()).toBe(0);
  });
});

describe("a token", () => {
  it("is shown once, is good for /mcp alone, and stops working when rotated", async () => {
    const { stage, ci } = await withDesk();
    const listed = await stage.api("GET", "/api/peers");
    expect(listed.body.peers).toEqual([{ user: "ci", agents: ["desk"], createdAt: expect.any(String) }]);
    expect(JSON.stringify([await stage.db.peer.findMany(), stage.logs])).not.toContain(ci.token);
    expect((await stage.api("POST", "/api/peers", { user: "ci" })).status).toBe(409);
    expect((await fetch(`${stage.url}/api/agents`, { headers: { authorization: `Bearer ${ci.token}` } })).status).toBe(
      401,
    );
    expect((await post(stage.url, API_TOKEN)).status).toBe(401);

    const { taskId } = await ci.ask("hello");
    const { body } = await stage.api("POST", "/api/peers/ci/rotate");
    expect((await post(stage.url, ci.token)).status).toBe(401);
    expect((await (await connect(stage.url, body.token)).use("wait", { taskId })).status).toBe("done");
  });

  it("has one rate across gateways, which a batch cannot get round", async () => {
    const { stage, ci } = await withDesk();
    const urls = [stage.url, (await stage.launch("gateway")).url ?? ""];
    expect((await post(stage.url, ci.token, [PING, PING])).status).toBe(400);
    await stage.db.peer.updateMany({ data: { requests: REQUESTS_A_MINUTE - 3 } });
    const answers = await Promise.all([...urls, ...urls, ...urls].map((url) => post(url, ci.token)));
    expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 200, 200, 429, 429, 429]);
    await stage.advance(60_000);
    expect((await post(stage.url, ci.token)).status).toBe(200);
  });

  it("is not taken from a foreign origin, or under a foreign host name", async () => {
    const { stage, ci } = await withDesk("auto", { DEPUTY_PUBLIC_URL: "https://deputy.test" });
    async function statusWith(more: object) {
      const headers = { ...HEADERS, authorization: `Bearer ${ci.token}`, ...more };
      const [response] = await once(
        request(`${stage.url}/mcp`, { method: "POST", headers }).end(JSON.stringify(PING)),
        "response",
      );
      return response.resume().statusCode;
    }
    expect(await statusWith({ origin: "https://other.test" })).toBe(403);
    expect(await statusWith({ host: "other.test" })).toBe(403);
    expect(await statusWith({ host: "deputy.test", origin: "https://deputy.test" })).toBe(200);
  });
});
