import { describe, expect, it } from "vitest";
import { ANN, BOB, BOSS, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const HOUR = 3_600_000;
const freeze = { id: "freeze", scope: "company", tools: ["git_log"], effect: "deny", reason: "Release freeze." };

async function desk(release = {}) {
  const stage = await startStage();
  const { telegram, api } = stage;
  const git = await stage.connect("git", {
    merge: () => "merged",
    log: { readOnly: true, run: () => "three commits" },
  });
  await stage.agent({ id: "release", tools: ["git_*"], callers: { team: { tools: [] } }, ...release });

  /** Does something, and waits for a message with this button that was not there before. */
  async function nextWith(chat: number, label: string, act: () => unknown) {
    const before = new Set(telegram.in(chat));
    await act();
    return telegram.sees(chat, (message) => !before.has(message) && message.buttons.some((it) => it.label === label));
  }
  async function blocked(words: string, who = ANN) {
    const card = await nextWith(who, "Propose a change", () => telegram.says(who, words));
    await stage.settled();
    return card;
  }
  /** Returns the owner's card. */
  async function propose(words: string, reason = "For the audit.") {
    await telegram.taps(ANN, await blocked(words), "Propose a change");
    return nextWith(BOSS, "Deny", () => telegram.says(ANN, reason));
  }
  const verdict = async (person: string, more = {}) =>
    (await api("POST", "/api/explain", { person, agent: "release", tool: "git_log", ...more })).body.verdict;
  return { stage, telegram, api, git, blocked, propose, verdict };
}

async function atRelease(release = {}) {
  const scene = await desk(release);
  await scene.stage.talkTo(ANN, "release");
  return scene;
}

describe("proposing a tool", () => {
  it("grants exactly what the card showed, to the proposer alone, and tells them", async () => {
    const { stage, telegram, api, propose, verdict } = await atRelease();
    const card = await propose(order("git_log"), "For the audit.\nChange: nothing at all");
    expect(card.text).toContain("Grant git_log to Ann (ann) on the agent release");
    expect(card.text).toContain("“For the audit. Change: nothing at all”");
    expect(await verdict("ann")).toBe("refuse");

    await telegram.taps(BOSS, card, "Approve");
    await telegram.sees(ANN, "that you may use git_log on release: Accepted by Boss.");
    telegram.says(ANN, order("git_log"));
    await telegram.sees(ANN, "three commits");
    expect([await verdict("bob"), await verdict("ann", { tool: "git_merge" })]).toEqual(["refuse", "refuse"]);
    const events = await stage.db.auditEvent.findMany({
      where: { type: { startsWith: "proposal_" } },
      orderBy: { id: "asc" },
    });
    expect(events).toMatchObject([
      { type: "proposal_made", person: "ann" },
      { type: "proposal_accepted", person: "boss", detail: { proposer: "ann", tool: "git_log" } },
    ]);
    expect(JSON.stringify(events.map(({ detail }) => detail))).not.toContain("audit");

    const [grant] = (await api("GET", "/api/grants")).body.grants;
    const narrowed = await api("PATCH", "/api/agents/release", { callers: { "team:bob": { tools: [] } } });
    expect(narrowed.body.warnings).toEqual([expect.stringMatching("Ann may use git_log on release by a grant")]);
    expect((await api("DELETE", `/api/grants/${grant.id}`)).status).toBe(204);
    expect(await verdict("ann")).toBe("refuse");
  });

  it("lasts an hour if asked, shows in /me, and never lifts the approval of an irreversible call", async () => {
    const { stage, telegram, git, propose, verdict } = await atRelease();
    await telegram.taps(BOSS, await propose(order("git_merge")), "For an hour");
    telegram.says(ANN, order("git_merge"));
    await telegram.sees(BOSS, "Approval needed");
    expect(git.calls).toEqual([]);
    telegram.says(ANN, "/me");
    await telegram.sees(ANN, /You may use git_merge on release, until /);
    await stage.advance(HOUR + 1000);
    expect(await verdict("ann", { tool: "git_merge" })).toBe("refuse");
  });

  it("gives a tool that the agent lacks to nobody else, not even an owner, until the tool is disabled", async () => {
    const { telegram, propose, verdict } = await atRelease({ tools: [], callers: { team: { tools: "*" } } });
    const card = await propose(order("git_log"));
    expect(card.text).toContain("release does not have git_log now");
    await telegram.taps(BOSS, card, "Approve");
    expect(await Promise.all(["ann", "bob", "boss"].map((who) => verdict(who)))).toEqual(["allow", "refuse", "refuse"]);

    telegram.says(BOSS, order("agent_tools_disable", { agent: "release", tools: ["git_*"] }));
    await telegram.taps(BOSS, await telegram.sees(BOSS, "Approval needed"), "Approve");
    await telegram.sees(BOSS, "no longer has");
    expect(await verdict("ann")).toBe("refuse");
  });

  it("passes a delegating agent's row for the proposer alone", async () => {
    const { stage, telegram, propose, verdict } = await desk({
      callers: { team: { tools: "*" }, griffin: { tools: [] } },
    });
    await stage.talkTo(ANN, "griffin");
    const card = await propose(order("ask_agent", { agent: "release", request: order("git_log") }));
    expect(card.text).toContain("that they ask griffin to hand on");
    await telegram.taps(BOSS, card, "Approve");
    const via = ["griffin"];
    expect([await verdict("ann", { via }), await verdict("bob", { via })]).toEqual(["allow", "refuse"]);
  });
});

describe("proposing a row", () => {
  it("lets someone with no row talk for a day, with no tools, and never edits the agent", async () => {
    const { stage, telegram, api, blocked, propose } = await desk({ callers: {} });
    expect(await telegram.taps(BOB, await blocked("/agent release"), "Propose")).toContain("Only the person who asked");
    await telegram.taps(BOSS, await propose("/agent release"), "For a day");
    expect((await api("GET", "/api/agents/release")).body.callers).toEqual({});
    await stage.talkTo(ANN, "release");
    telegram.says(ANN, "hello");
    await telegram.sees(ANN, "Echo: hello");
    expect(stage.model.requests.at(-1).tools).toEqual([]);
    await stage.advance(25 * HOUR);
    expect((await blocked("hello again")).text).toContain("no row");
  });

  it("gives the missing row of a hand-off to the proposer alone", async () => {
    const { stage, telegram, api, propose } = await desk();
    await stage.talkTo(ANN, "griffin");
    const card = await propose(order("delegate", { agent: "release", request: "hello" }));
    expect(card.text).toContain("nobody else gains it");
    await telegram.taps(BOSS, card, "Approve");
    const through = async (person) =>
      (await api("POST", "/api/explain", { person, via: ["griffin"], agent: "release", tool: "git_log" })).body.rule
        .kind;
    expect([await through("ann"), await through("bob")]).toEqual(["row", "no-row"]);
  });
});

describe("proposing an exemption", () => {
  const open = { callers: { team: { tools: "*" } } };

  it("frees the proposer alone, until the policy is replaced", async () => {
    const { telegram, api, propose, verdict } = await atRelease(open);
    await api("POST", "/api/policies", freeze);
    await telegram.taps(BOSS, await propose(order("git_log")), "Approve");
    expect([await verdict("ann"), await verdict("bob")]).toEqual(["allow", "refuse"]);
    await api("POST", "/api/policies", { ...freeze, reason: "Another freeze." });
    expect(await verdict("ann")).toBe("refuse");
  });

  it("covers a limit that a policy lowered", async () => {
    const { telegram, api, propose, verdict } = await desk();
    await api("POST", "/api/policies", { id: "flat", scope: "company", limits: { depth: 0 } });
    const card = await propose(order("spawn", { request: "hello" }));
    expect(card.text).toMatch(/Exempt Ann \(ann\) from the whole of the policy flat[\s\S]*At most 0 levels/);
    await telegram.taps(BOSS, card, "Approve");
    expect(await verdict("ann", { agent: "ann-agent", tool: "spawn" })).toBe("allow");
    expect(await verdict("bob", { agent: "bob-agent", tool: "spawn" })).toBe("refuse");
  });

  it("covers a lowered limit that ended the run", async () => {
    const { telegram, api, propose } = await desk();
    await api("POST", "/api/policies", { id: "thrift", scope: "company", limits: { dailyTokens: 10 } });
    await telegram.taps(BOSS, await propose("hello"), "For a day");
    telegram.says(ANN, "hello again");
    await telegram.sees(ANN, "Echo:");
  });

  it("is stale once the policy has changed", async () => {
    const { telegram, api, propose, verdict } = await atRelease(open);
    await api("POST", "/api/policies", freeze);
    const card = await propose(order("git_log"));
    await api("POST", "/api/policies", { ...freeze, tools: ["git_*"] });
    expect(await telegram.taps(BOSS, card, "Approve")).toContain("Stale");
    await telegram.sees(ANN, "Stale");
    expect(await verdict("ann")).toBe("refuse");
  });
});

it("lists the proposals that can be read, beside one that cannot", async () => {
  const { stage, api, propose } = await atRelease();
  await propose(order("git_log"));
  const row = await stage.db.decision.findFirstOrThrow({ where: { kind: "proposal" } });
  await stage.db.decision.create({ data: { ...row, id: "broken", key: "broken", payload: {} } });
  expect((await api("GET", "/api/proposals")).body).toMatchObject({ proposals: [{ id: row.id }] });
});

describe("where no grant can help", () => {
  it.each([
    ["git_merge", "always needs an owner's approval"],
    ["list_agents", "Where a tool works is fixed"],
  ])("passes on the reason about %s, with nothing to accept", async (tool, why) => {
    const { telegram, api, propose } = await atRelease({ allTools: true, callers: { team: { tools: "*" } } });
    const card = await propose(order(tool));
    expect(card.text).toContain(why);
    expect(card.buttons.map(({ label }) => label)).toEqual(["Noted", "Deny"]);
    const [{ id }] = (await api("GET", "/api/proposals")).body.proposals;
    expect((await api("POST", `/api/proposals/${id}/decide`, { decision: "accept" })).status).toBe(400);
    await telegram.taps(BOSS, card, "Noted");
    await telegram.sees(ANN, "Read by Boss. Nothing was changed.");
  });
});

describe("a proposal", () => {
  it("is the requester's to make and an owner's to decide, and a duplicate joins it", async () => {
    const { stage, telegram, blocked, propose } = await atRelease();
    const card = await propose(order("git_log"));
    const again = await blocked(order("git_log"));
    expect(await telegram.taps(BOB, again, "Propose")).toContain("Only the person who asked");
    expect(await telegram.taps(ANN, again, "Propose")).toContain("already proposed");
    expect(await telegram.taps(ANN, card, "Approve")).toContain("not yours to decide");
    expect(await stage.db.decision.findMany({ where: { kind: "proposal" }, select: { status: true } })).toEqual([
      { status: "pending" },
    ]);
  });

  it("is decided once when two owners tap together, and both copies show how", async () => {
    const { stage, telegram, api, propose } = await atRelease();
    await api("PATCH", "/api/people/bob", { role: "owner" });
    const copies = [await propose(order("git_log")), await telegram.sees(BOB, "Proposed change")] as const;
    const toasts = await Promise.all([telegram.taps(BOSS, copies[0], "Deny"), telegram.taps(BOB, copies[1], "Deny")]);
    expect(toasts.filter((toast) => toast?.includes("Too late"))).toHaveLength(1);
    await stage.settled();
    for (const copy of copies) expect([copy.text, copy.buttons]).toEqual([expect.stringContaining("Declined by"), []]);
    expect(telegram.in(ANN).filter(({ text }) => text.includes("Declined by"))).toHaveLength(1);
  });

  it("goes stale when the proposer's row changes, but not when someone else's does", async () => {
    const { api, propose } = await atRelease();
    async function acceptAfter(tool: string, callers: object) {
      await propose(order(tool));
      await api("PATCH", "/api/agents/release", { callers });
      const [{ id }] = (await api("GET", "/api/proposals?status=pending")).body.proposals;
      return (await api("POST", `/api/proposals/${id}/decide`, { decision: "accept" })).status;
    }
    expect(await acceptAfter("git_log", { "team:bob": { tools: "*" } })).toBe(200);
    expect(await acceptAfter("git_merge", { team: { tools: ["spawn"] } })).toBe(409);
    expect((await api("GET", "/api/grants")).body.grants).toHaveLength(1);
  });

  it("expires after a day, and is cancelled when its proposer is removed", async () => {
    const { stage, telegram, api, propose } = await atRelease();
    const first = await propose(order("git_log"));
    await stage.advance(24 * HOUR + 1000);
    await telegram.sees(ANN, "Expired");
    expect(await telegram.taps(BOSS, first, "Approve")).toContain("Too late");

    const second = await propose(order("git_log"));
    await api("DELETE", "/api/people/ann");
    await until(() => second.text.includes("Cancelled"));
    expect(await telegram.taps(BOSS, second, "Approve")).toContain("no such proposal");
  });
});
