// What changes while a card waits, or while a job runs.
import { describe, expect, it } from "vitest";
import { answerTo, openTracker } from "../logins/tracker.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, call, latch, obedient, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

const pay = order("shop_pay", { to: 1 });
const tellBoss = (text: string) => order("message_send", { to: "boss", text });
const asking = (tool: string, approver?: string) => ({
  id: `ask-${approver ?? "owners"}`,
  scope: "company",
  tools: [tool],
  effect: "ask",
  reason: "Check.",
  approver,
});

describe("a call that needs no tap, while an identical one has a card", () => {
  it("closes that card, so that it is made once", async () => {
    const { stage, api, telegram, shop, grant } = await openShop();
    const refund = order("shop_refund", { order: 7 });
    await api("POST", "/api/policies", asking("shop_refund"));
    await grant(ANN, refund);
    await say(stage, ANN, refund);
    expect(shop.calls).toHaveLength(1);
    const card = await telegram.sees(BOSS, "Approval needed");
    await telegram.taps(BOSS, card, "Approve");
    await stage.settled();
    expect(shop.calls).toHaveLength(1);
    expect(card.text).toContain("an identical call");
    expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
  });

  it("closes the card of a built-in tool's call too", async () => {
    const { stage, api, telegram, grant } = await openShop();
    const schedule = order("jobs_create", { prompt: "Count the orders.", every: "1h" });
    await api("POST", "/api/policies", asking("jobs_create"));
    await grant(ANN, schedule);
    await say(stage, ANN, schedule);
    const card = await telegram.sees(BOSS, "Approval needed");
    await telegram.taps(BOSS, card, "Approve");
    await stage.settled();
    expect(card.text).toContain("an identical call");
    expect(await stage.db.job.count()).toBe(1);
  });

  it("joins it if it has been approved", async () => {
    const { stage, telegram, model, shop, shown } = await openShop();
    await say(stage, ANN, pay);
    const thinking = latch();
    model.script = (request) =>
      request.last.text.includes("Please")
        ? thinking.opened.then(() => call("shop_pay", { to: 1 }))
        : obedient(request);
    telegram.says(ANN, "Please pay it.");
    await until(() => model.requests.length === 2);
    await telegram.taps(BOSS, await telegram.sees(BOSS, "Approval needed"), "Allow for an hour");
    thinking.open();
    await stage.settled();
    expect(shop.calls).toHaveLength(1);
    expect(shown(ANN)).toContain("paid 1");
    expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
  });
});

describe("a card from before a connection's new target", () => {
  it.each([
    ["Allow for an hour", pay],
    [
      "Approve the rest",
      order("run_script", { code: "for (const to of [1, 2]) await tools.shop_pay({ to }).catch(String)" }),
    ],
    ["Allow for this job", order("jobs_create", { prompt: pay, every: "1h" })],
  ])("allows nothing there by %s", async (label, request) => {
    const { stage, telegram } = await openShop();
    await say(stage, ANN, request);
    const elsewhere = await stage.connect("shop", { pay: () => "paid elsewhere" });
    await telegram.taps(BOSS, await telegram.sees(BOSS, "shop_pay"), label);
    await stage.settled();
    expect([await stage.db.preapproval.count(), elsewhere.calls]).toEqual([0, []]);
  });
});

describe("an approver whose turn comes after the requester's", () => {
  it("takes the call with them if they are removed before it", async () => {
    const { stage, api, cards, shown } = await openShop();
    await api("POST", "/api/policies", asking("message_send", "bob"));
    await say(stage, ANN, tellBoss("Lunch?"));
    await api("DELETE", "/api/people/bob").then(stage.settled);
    expect(cards(ANN, "Confirm")).toEqual([]);
    expect(shown(ANN)).toMatch(/Heard: .*Its approver was removed/);
  });

  it("is asked even if they have already agreed to the first of the calls", async () => {
    const { stage, api, telegram, tap, shown } = await openShop();
    for (const approver of ["bob", undefined]) await api("POST", "/api/policies", asking("message_send", approver));
    await say(stage, ANN, `${tellBoss("First")}\n${tellBoss("Second")}`);
    await tap(ANN, "One by one");
    await telegram.taps(ANN, await telegram.sees(ANN, ": 1 of 2"), "Confirm");
    await api("POST", "/api/preapprovals", {
      for: "person:ann",
      tools: ["message_send"],
      when: "args.text == 'First'",
    });
    await tap(ANN, "Confirm all");
    await tap(BOB, "Approve all");
    await tap(BOSS, "Approve all");
    expect(shown(ANN)).toContain("Approved and done: message_send (2 calls)");
  });
});

it("approves the rest of a script's waiting calls from the card of one, and no other call", async () => {
  const { stage, telegram, shop, cards, tap } = await openShop();
  await say(stage, ANN, order("shop_pay", { to: 9 }));
  await say(
    stage,
    ANN,
    order("run_script", { code: "await Promise.all([1, 2, 3].map((to) => tools.shop_pay({ to })))" }),
  );
  await tap(BOSS, "One by one");
  await telegram.taps(BOSS, await telegram.sees(BOSS, ": 1 of 3"), "Deny");
  await telegram.taps(BOSS, await telegram.sees(BOSS, ": 2 of 3"), "Approve the rest");
  await stage.settled();
  expect(shop.calls.map(({ args }) => args.to)).toEqual([2, 3]);
  expect(cards(BOSS)).toHaveLength(1);
});

it("shows that a confirmed call did not run, when nobody signed in for it", async () => {
  const { stage, telegram, provider, signIn } = await openTracker();
  await signIn(ANN, "ann.t");
  const card = await answerTo(stage, ANN, "call tracker_close", "Confirmation needed");
  provider.expire("ann.t", { forGood: true });
  await telegram.taps(ANN, card, "Confirm");
  await telegram.taps(ANN, await telegram.sees(ANN, "no longer accepts your login"), "Cancel");
  await stage.settled();
  expect(card.text).toContain("Nobody signed in");
  expect((await stage.api("GET", "/api/approvals")).body.approvals).toMatchObject([{ status: "cancelled" }]);
});

it("pauses a job whose pre-approved call has no login, and resumes it with a sign-in", async () => {
  const { stage, signIn } = await openTracker();
  await say(stage, ANN, order("jobs_create", { prompt: "call tracker_close", every: "1h" }));
  await stage.telegram.taps(
    ANN,
    await stage.telegram.sees(ANN, (card) => card.buttons.some(({ label }) => label.includes("Allow for this job"))),
    "Allow for this job",
  );
  await stage.advance(3_600_000).then(stage.settled);
  expect(await stage.db.job.findMany()).toMatchObject([{ pausedWhy: "It needs a sign-in to tracker." }]);
  await signIn(ANN, "ann.t");
  await until(() => stage.db.job.count({ where: { pausedWhy: null } }));
});

it("neither asks for nor uses what a rewritten job is allowed, in a run that began before", async () => {
  const { stage, api, model, shop, cards } = await openShop();
  const steps = [latch(), latch()];
  model.script = ({ messages }) =>
    steps[messages.filter(({ role }) => role === "tool").length]?.opened.then(() => call("shop_pay")) ?? "Done.";
  await api("POST", "/api/jobs", { id: "bills", agent: "desk", prompt: "Pay everyone.", every: "1h" });
  await api("POST", "/api/jobs/bills/run");
  await api("PATCH", "/api/jobs/bills", { prompt: "Pay the rent." });
  steps[0]?.open();
  await until(() => model.requests.length === 2);
  await api("POST", "/api/preapprovals", { for: "job:bills", tools: ["shop_pay"] });
  steps[1]?.open();
  await stage.settled();
  expect([shop.calls, cards(BOSS, "Allow for this job")]).toEqual([[], []]);

  await api("POST", "/api/jobs/bills/run").then(stage.settled);
  expect(shop.calls).toHaveLength(2);
});

describe("a call that waited for a sign-in", () => {
  it("leaves its run waiting for the card of another", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    await say(stage, ANN, "call tracker_mine\ncall tracker_close");
    await signIn(ANN, "ann.t");
    const card = await telegram.sees(ANN, "Confirmation needed");
    await stage.settled();
    await telegram.taps(ANN, card, "Confirm");
    await stage.settled();
    expect(tracker.calls).toEqual(["ann.t mine", "ann.t close"]);
  });

  it("was parked at one moment with the others of its reply, whether or not they need a tap", async () => {
    const { stage } = await openTracker();
    await say(stage, ANN, "call tracker_mine\ncall tracker_export\ncall tracker_close");
    const moments = await stage.db.$queryRaw`SELECT DISTINCT xmin::text FROM calls WHERE status = 'waiting'`;
    expect(moments).toHaveLength(1);
    expect(await stage.db.loginAttempt.count({ where: { personId: "ann" } })).toBe(1);
  });

  it("joins an identical one that waited too", async () => {
    const { stage, telegram, tracker, signIn } = await openTracker();
    await answerTo(stage, ANN, "call tracker_close", "Sign in to");
    await answerTo(stage, ANN, "call tracker_close", "Sign in to");
    await signIn(ANN, "ann.t");
    const card = await telegram.sees(ANN, "Confirmation needed");
    await stage.settled();
    expect(telegram.in(ANN).filter(({ text }) => text.startsWith("Confirmation needed"))).toHaveLength(1);
    await telegram.taps(ANN, card, "Confirm");
    await stage.settled();
    expect(tracker.calls).toEqual(["ann.t close"]);
    expect(stage.model.requests.at(-1)?.text).toMatch(/already waiting for approval[^]*close for ann.t/);
    expect(await stage.db.call.count({ where: { status: "done" } })).toBe(2);
  });
});

describe("an approved call that takes a while", () => {
  it("is not joined by its own subagent, which would wait for itself", async () => {
    const { stage, api, model, cards, tap } = await openShop();
    await api("POST", "/api/policies", asking("spawn"));
    model.script = ({ last }) => (last.role === "tool" ? "Done." : call("spawn", { request: "Do it." }));
    await say(stage, ANN, "Do it.");
    await tap(BOSS, "Approve");
    expect(cards(BOSS)).toHaveLength(1);
  });

  it("ends for those that joined it when its script is stopped", async () => {
    const { stage, api, tap, shown } = await openShop();
    await api("POST", "/api/policies", asking("run_script"));
    const script = order("run_script", { code: "await tools.shop_pay({ to: 1 })" });
    for (const text of [script, "/new", script]) await say(stage, ANN, text);
    await tap(BOSS, "Approve");
    const { id } = await stage.db.run.findFirstOrThrow({ orderBy: { createdAt: "asc" } });
    await api("POST", `/api/runs/${id}/cancel`).then(stage.settled);
    expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
    expect(shown(BOSS)).not.toContain("Started.");
  });

  it("is shown as done once its question is answered", async () => {
    const { stage, api, tap, shown } = await openShop();
    await api("POST", "/api/policies", asking("ask_requester"));
    await say(stage, ANN, order("ask_requester", { question: "Which?" }));
    await tap(BOSS, "Approve");
    await say(stage, ANN, "That one.");
    expect(shown(BOSS)).toContain("Approved by Boss. Done.");
  });
});

it("spares an approver the card for what they approved ahead while its requester had yet to confirm", async () => {
  const { stage, api, telegram, tap, shown } = await openShop();
  await api("POST", "/api/policies", asking("message_send"));
  await say(stage, ANN, `${tellBoss("First")}\n${tellBoss("Second")}`);
  await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["message_send"], uses: 1 });
  await tap(ANN, "Confirm all");
  const card = await telegram.sees(BOSS, "Approval needed");
  expect(card.text).toContain("Second");
  expect(card.text).not.toContain("First");
  await tap(BOSS, "Deny");
  expect(shown(BOSS)).toContain("First");
  expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
});

it("counts a requester's pre-approval once for each of several cards that go on to an approver", async () => {
  const { stage, api, tap } = await openShop();
  await api("POST", "/api/policies", asking("message_send"));
  for (const text of ["First", "Second", "Third"]) await say(stage, ANN, tellBoss(text));
  await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["message_send"], when: "args.text != 'Third'" });
  await tap(ANN, "Allow for an hour");
  const approvals = await stage.db.approval.findMany({ orderBy: { createdAt: "asc" } });
  expect(approvals.map(({ status, agreed }) => [status, ...agreed])).toEqual([
    ["approved", "ann", "boss"],
    ["approved", "ann", "boss"],
    ["pending", "ann"],
  ]);
  expect(await stage.db.preapproval.findMany()).toMatchObject([{ used: 2 }, { used: 2 }]);
});

it.each(["unknown", "started"])(
  "releases no card by a pre-approval beside an identical call left %s",
  async (status) => {
    const { stage, api, telegram, shop } = await openShop();
    await say(stage, ANN, "Hello.");
    const ended = await stage.db.run.findFirstOrThrow();
    await say(stage, ANN, pay);
    const card = await telegram.sees(BOSS, "Approval needed");
    // The same call, as if Ann had made it for another audience meanwhile.
    const { tool, fingerprint } = await stage.db.call.findFirstOrThrow();
    await stage.db.call.create({ data: { id: "lost", runId: ended.id, tool, fingerprint, status } });
    await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"] }).then(stage.settled);
    expect(shop.calls).toEqual([]);
    await telegram.taps(BOSS, card, "Approve");
    await until(() => shop.calls.length === 1);
  },
);

it("withdraws a job's Allow for this job with the job", async () => {
  const { stage, cards, tap } = await openShop();
  await say(stage, ANN, order("jobs_create", { prompt: pay, every: "1h" }));
  expect(cards(BOSS, "Allow for this job")).toHaveLength(1);
  await tap(ANN, "Undo");
  expect(cards(BOSS, "Allow for this job")).toEqual([]);
});
