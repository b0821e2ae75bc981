import { describe, expect, it, vi } from "vitest";
import { ANN, agentOf, BOB, BOSS, call, latch, obedient, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const OPEN = { tools: "*" };
const ask = (agent, request) => order("ask_agent", { agent, request });

/** Agents a to e, each open to the team and to the others. Ann talks to a. */
async function office(options = {}) {
  const stage = await startStage(options);
  const db = await stage.connect("db", {
    read: { readOnly: true, run: () => "RAW-rows" },
    write: { destructive: false, run: () => "written" },
    drop: () => "dropped",
  });
  const ids = ["a", "b", "c", "d", "e"];
  const callers = Object.fromEntries(["team", ...ids].map((id) => [id, OPEN]));
  for (const id of ids) await stage.agent({ id, domain: `all about ${id}`, allTools: true, callers });
  await stage.talkTo(ANN, "a");
  return { stage, db, callers, telegram: stage.telegram, model: stage.model };
}

const limit = (stage, limits) => stage.db.policy.create({ data: { id: "limits", scope: "company", rule: { limits } } });
const statuses = async (stage) =>
  (await stage.db.run.findMany({ orderBy: { createdAt: "asc" } })).map(({ status }) => status);

describe("a child", () => {
  it("of ask_agent answers as the tool's result, through three levels on one worker slot", async () => {
    const { stage, telegram, model } = await office({ env: { DEPUTY_WORKER_SLOTS: "1" } });
    telegram.says(ANN, ask("b", ask("c", ask("d", "deepest"))));
    await telegram.sees(ANN, /b \(subtask.*c \(subtask.*d \(subtask.*Echo: deepest/s);
    expect(model.requests.map((request) => `${agentOf(request)}:${request.last.role}`).join(" ")).toBe(
      "a:user b:user c:user d:user c:tool b:tool a:tool",
    );
    expect(await statuses(stage)).toEqual(Array(4).fill("done"));
  });

  it("of delegate reports in a later turn, with its answer and not its tools' results", async () => {
    const working = latch();
    const { stage, telegram, model } = await office({
      script: (request) =>
        agentOf(request) === "b" && request.last.role === "tool"
          ? working.opened.then(() => "Four rows.")
          : obedient(request),
    });
    telegram.says(ANN, order("delegate", { agent: "b", request: order("db_read") }));
    await telegram.sees(ANN, "Started subtask");
    telegram.says(ANN, "meanwhile");
    await telegram.sees(ANN, "Echo: meanwhile");
    working.open();
    await telegram.sees(ANN, "Four rows.");
    await stage.settled();
    expect(model.requests.at(-1).text).not.toContain("RAW-rows");
    expect(await statuses(stage)).toEqual(Array(3).fill("done"));
  });

  it("that is asked together with others is awaited with them", async () => {
    const { telegram, model } = await office();
    telegram.says(ANN, `${ask("b", "one")}\n${ask("c", "two")}`);
    expect((await telegram.sees(ANN, "Heard")).text).toMatch(/^(?=.*Echo: one)(?=.*Echo: two)/s);
    expect(model.requests.filter((request) => agentOf(request) === "a")).toHaveLength(2);
  });

  it("that ends just as its parent's turn begins is heard with the others", async () => {
    const [first, second] = [latch(), latch()];
    const held = { b: first.opened, c: second.opened };
    const { stage, telegram } = await office({
      script: async (request) => (await held[agentOf(request)], obedient(request)),
    });
    telegram.says(ANN, `${ask("b", "one")}\n${ask("c", "two")}`);
    await until(async () => (await statuses(stage)).join() === "waiting,running,running");
    await until(() => stage.model.requests.length === 3);

    // Holds the worker between claiming the parent and looking at it.
    const { hot } = stage.services.store;
    const query = hot.$queryRaw.bind(hot);
    const spy = vi.spyOn(hot, "$queryRaw").mockImplementation(async (...statement) => {
      const rows = await query(...statement);
      if (rows[0]?.["claim"]?.kind !== "chat") return rows;
      spy.mockRestore();
      second.open();
      await until(async () => (await statuses(stage)).join() === "running,done,done");
      return rows;
    });
    first.open();
    expect((await telegram.sees(ANN, "Heard")).text).toMatch(/Echo: one.*Echo: two/s);
  });

  it("goes to the background after three minutes", async () => {
    const working = latch();
    const { stage, telegram, model } = await office({
      script: (request) => (agentOf(request) === "b" ? working.opened.then(() => "At last.") : obedient(request)),
    });
    telegram.says(ANN, ask("b", "slow"));
    await until(() => model.requests.length === 2);
    await stage.advance(3 * 60_000);
    await telegram.sees(ANN, "in the background");
    working.open();
    await telegram.sees(ANN, "At last.");
    await stage.settled();
    expect(await statuses(stage)).toEqual(["done", "done"]);
  });

  it("reports its failure, and its timeout, once", async () => {
    const { stage, telegram, model } = await office({
      script: (request) => ({ b: { status: 400 }, c: { hang: true } })[agentOf(request)] ?? obedient(request),
    });
    telegram.says(ANN, ask("b", "fail"));
    await telegram.sees(ANN, /b \(subtask \w+\) failed/);
    telegram.says(ANN, order("delegate", { agent: "c", request: "hang" }));
    await until(() => model.requests.some((request) => agentOf(request) === "c"));
    await stage.advance(48 * 3_600_000);
    await stage.advance(1000);
    await stage.settled();
    expect(model.requests.at(-1).text.match(/timed out/g)).toHaveLength(1);
  });

  it("asks the person at the root, and its cards show the whole chain", async () => {
    const { telegram, db } = await office();
    telegram.says(
      ANN,
      ask("b", ask("c", order("ask_requester", { question: "Which one?", options: ["Red", "Blue"] }))),
    );
    await telegram.taps(ANN, await telegram.sees(ANN, "Which one?"), "Blue");
    await telegram.sees(ANN, /Heard.*Ann answered: Blue/s);

    telegram.says(ANN, ask("b", ask("c", order("db_drop"))));
    await telegram.taps(BOSS, await telegram.sees(BOSS, /Ann.*a → b → c/s), "Approve");
    await telegram.sees(ANN, "dropped");
    expect(db.calls).toHaveLength(1);
  });

  it("can be listed, steered, read and cancelled by its parent's session, and by nobody else", async () => {
    const { stage, telegram } = await office();
    telegram.says(ANN, order("spawn", { role: "scout", request: order("db_drop") }));
    await telegram.sees(BOSS, "Approval needed");
    const { id } = await stage.db.run.findFirstOrThrow({ where: { role: "scout" } });
    const subtasks = async (who, args) => {
      await stage.settled();
      telegram.says(who, order("subtasks", args));
      await stage.settled();
      return telegram
        .in(who)
        .map(({ text }) => text)
        .join("\n");
    };

    expect(await subtasks(BOB, { action: "cancel", id })).toContain("has no subtask");
    expect(await subtasks(ANN, { action: "list" })).toContain(`${id}: a as scout, waiting`);
    await subtasks(ANN, { action: "steer", id, message: "turn left" });
    expect(await subtasks(ANN, { action: "get", id })).toContain("turn left");
    expect(await subtasks(ANN, { action: "cancel", id })).toMatch(/was cancelled/);
    await telegram.sees(BOSS, "Cancelled");
  });

  it("is stopped with its tree, and nothing further starts", async () => {
    const never = latch();
    const { stage, telegram, model, db } = await office({ env: { DEPUTY_WORKER_SLOTS: "1" } });
    const slow = await stage.connect("slow", { wait: { readOnly: true, run: () => never.opened.then(() => "late") } });
    telegram.says(
      ANN,
      [order("delegate", { agent: "b", request: order("db_write") }), order("slow_wait"), order("db_write")].join("\n"),
    );
    await until(() => slow.calls.length);
    telegram.says(ANN, "/stop");
    await telegram.sees(ANN, "Stopped.");
    never.open();
    await stage.settled();
    expect(await statuses(stage)).toEqual(["cancelled", "cancelled"]);
    expect(model.requests).toHaveLength(1);
    expect(db.calls).toEqual([]);
  });

  it("can be rebuilt into its tree from the audit alone", async () => {
    const { stage, telegram } = await office();
    telegram.says(ANN, ask("b", order("spawn", { role: "checker", request: "check" })));
    await telegram.sees(ANN, "Echo: check");
    await stage.settled();
    const events = await stage.db.auditEvent.findMany({ where: { runId: { not: null } } });
    const runs = await stage.db.run.findMany();
    expect(new Set(events.map(({ runId, parentRunId, role }) => [runId, parentRunId, role].join()))).toEqual(
      new Set(runs.map(({ id, parentId, role }) => [id, parentId, role].join())),
    );
    expect(new Set(events.map(({ person, session }) => `${person} ${session}`))).toEqual(
      new Set([`ann ${runs.find((run) => !run.parentId).sessionId}`]),
    );
  });
});

describe("authority", () => {
  it("intersects along the chain", async () => {
    const { stage, telegram, model, db, callers } = await office();
    await stage.agent({
      id: "b",
      allTools: true,
      callers: { ...callers, team: { tools: ["db_read", "db_drop"] }, a: { tools: ["db_read", "db_write"] } },
    });
    telegram.says(ANN, ask("b", order("db_write")));
    await telegram.sees(ANN, /Heard.*The row "team" of the agent b does not include db_write/s);
    expect(model.requests.find((request) => agentOf(request) === "b").tools).toEqual(["db_read"]);
    expect(db.calls).toEqual([]);
  });

  it("needs a row for the delegating agent, unless it is the person's own", async () => {
    const { stage, telegram, model } = await office();
    await stage.agent({ id: "b", allTools: true, callers: { team: OPEN } });
    telegram.says(ANN, ask("b", "hello"));
    await telegram.sees(ANN, /Heard.*no row for the caller "a"/);
    expect(model.requests.map(agentOf)).not.toContain("b");
    telegram.says(BOB, ask("b", "hello"));
    await telegram.sees(BOB, "Echo: hello");
  });

  it("keeps a spawn's tool limit for every descendant", async () => {
    const { stage, telegram, model } = await office();
    const inner = order("spawn", { tools: ["db_*", "ask_agent"], request: ask("b", "hello") });
    telegram.says(ANN, order("spawn", { tools: ["spawn", "ask_agent", "db_read"], request: inner }));
    await telegram.sees(ANN, "Echo: hello");
    await stage.settled();
    expect(model.requests.find((request) => agentOf(request) === "b").tools).toEqual(["ask_agent", "db_read"]);
  });

  it("lists in the prompt just the agents that the chain may call, a new one at once", async () => {
    const { stage, telegram, model } = await office();
    await stage.agent({ id: "vault", domain: "secrets", callers: { a: OPEN } });
    await stage.agent({ id: "fresh", domain: "brand new", callers: { a: OPEN, "team:ann": OPEN } });
    telegram.says(ANN, "hi");
    await stage.settled();
    expect([...model.requests[0].system.matchAll(/^- ([\w-]+) \(/gm)].map(([, id]) => id)).toEqual([
      "b",
      "c",
      "d",
      "e",
      "fresh",
    ]);
  });

  it.each([
    ["an altered token", (run) => ({ token: `${run.token.slice(0, -4)}AAAA` })],
    ["a chain with a link removed", (run) => ({ chain: run.chain.slice(0, 1) })],
    ["its parent's token", (_, parent) => ({ token: parent.token })],
  ])("is refused to a run with %s", async (_, tamper) => {
    const { stage, telegram, db } = await office();
    telegram.says(ANN, ask("b", order("db_drop")));
    const card = await telegram.sees(BOSS, "Approval needed");
    await stage.settled();
    const [parent, child] = await stage.db.run.findMany({ orderBy: { createdAt: "asc" } });
    await stage.db.run.update({ where: { id: child.id }, data: tamper(child, parent) });
    await telegram.taps(BOSS, card, "Approve");
    await telegram.sees(ANN, "token is not valid");
    expect(db.calls).toEqual([]);
  });

  it("is refused to a run whose token can be renewed no more", async () => {
    const thinking = latch();
    const { stage, telegram, model, db } = await office({ script: () => thinking.opened.then(() => call("db_write")) });
    telegram.says(ANN, "go");
    await until(() => model.requests.length);
    await stage.advance(8 * 24 * 3_600_000);
    thinking.open();
    await telegram.sees(ANN, /I could not finish.*token has expired/);
    expect(db.calls).toEqual([]);
  });
});

describe("limits", () => {
  it("end a cycle", async () => {
    const next = { a: "b", b: "c", c: "a" };
    const { stage, telegram, model } = await office({
      script: (request) =>
        request.last.role === "tool"
          ? obedient(request)
          : call("ask_agent", { agent: next[agentOf(request)], request: "over to you" }),
    });
    telegram.says(ANN, "go");
    await telegram.sees(ANN, /Heard.*cycle/s);
    await stage.settled();
    expect(model.requests).toHaveLength(6);
  });

  it("stop at depth three", async () => {
    const { telegram, model } = await office();
    telegram.says(ANN, ask("b", ask("c", ask("d", ask("e", "too deep")))));
    await telegram.sees(ANN, /Heard.*limit of 3 levels/s);
    expect(model.requests.map(agentOf)).not.toContain("e");
  });

  it("allow five children at once", async () => {
    const { stage, telegram } = await office({
      script: (request) => (/job \d$/.test(request.last.text) ? { hang: true } : obedient(request)),
    });
    telegram.says(ANN, [1, 2, 3, 4, 5, 6].map((n) => order("spawn", { request: `job ${n}` })).join("\n"));
    await telegram.sees(ANN, /Heard.*limit of 5 children/s);
    expect(await stage.db.run.count({ where: { kind: "child" } })).toBe(5);
  });

  it("hold a day's budget across workers when five runs start together, until the next day", async () => {
    const answering = latch();
    const { stage, telegram, model } = await office();
    await stage.launch("worker");
    const groups = [-1, -2, -3, -4, -5];
    model.script = () => ({ hang: true });
    telegram.says(BOB, "@" + telegram.bot.username + " hi", { chat: -9 });
    await until(() => model.requests.length);
    const { tokens: oneCall } = await stage.db.tally.findFirstOrThrow();

    await limit(stage, { dailyTokens: Math.floor(oneCall * 3.5) });
    model.script = () => answering.opened.then(() => ({ text: "fine", usage: { input: oneCall } }));
    for (const chat of groups) telegram.says(ANN, `@${telegram.bot.username} hi`, { chat });
    const refused = () => groups.flatMap(telegram.in).filter(({ text }) => text.includes("tokens a day"));
    await until(() => refused().length === 2);
    answering.open();
    await until(() => groups.flatMap(telegram.in).filter(({ text }) => text === "fine").length === 3);
    expect(model.requests).toHaveLength(1 + 3);

    await stage.advance(24 * 3_600_000);
    telegram.says(ANN, "tomorrow");
    await telegram.sees(ANN, "fine");
  });

  it("count input, output and cached tokens against a tree", async () => {
    const usage = { input: 10_000, cacheRead: 100_000, cacheWrite: 10_000, output: 10_000 };
    const { stage, telegram, model } = await office({
      script: (request) => ({
        ...call("ask_agent", { agent: agentOf(request) === "a" ? "b" : "c", request: "go" }),
        usage,
      }),
    });
    await limit(stage, { treeTokens: 79_000 });
    telegram.says(ANN, "go");
    await telegram.sees(ANN, "The limit of 79,000 tokens for one run tree has been reached");
    expect(model.requests).toHaveLength(2);
  });
});
