import { expect, it } from "vitest";
import { changeAgent } from "../../src/agents/agents.ts";
import { signInAs } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOB, latch, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

const policy = { id: "refunds", scope: "agent:desk", tools: ["shop_refund"], effect: "ask", reason: "Money." };

async function busyShop() {
  const shop = await openShop();
  const { api } = shop;
  await api("POST", "/api/policies", { ...policy, approver: "bob" });
  await api("POST", "/api/jobs", { agent: "desk", prompt: "Count the orders.", every: "1h" });
  await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"], agent: "desk" });
  await say(shop.stage, ANN, order("shop_refund"));
  const effects = async (method: string, path: string, body?: object) =>
    (await api(method, `${path}?dryRun=true`, body)).body.effects;
  return { ...shop, effects };
}

it("says what goes with an agent, an approver or a connection, and changes nothing", async () => {
  const { stage, api, effects, cards } = await busyShop();
  const login = { id: "l", holder: "person:ann", connectionId: "shop", personId: "ann", target: "t", accountKey: "k" };
  await stage.db.login.create({ data: { ...login, listedAt: stage.now(), createdAt: stage.now() } });
  const state = () => Promise.all([stage.db.auditEvent.count(), stage.db.outbound.count(), api("GET", "/api/agents")]);
  const before = await state();

  expect(await effects("DELETE", "/api/agents/desk")).toEqual([
    "Deletes 1 policy: refunds.",
    "Pauses 1 job: “Count the orders.”.",
    "Ends 1 pre-approval: shop_pay for Ann.",
    "Cancels 1 open card: Ann's call of shop_refund.",
    "Stops 1 run: Ann's with desk.",
    "Returns 1 chat to each sender's own agent: Ann's on telegram.",
  ]);
  expect(await effects("DELETE", "/api/people/bob")).toEqual([
    expect.stringMatching(/^Deletes 1 agent: Bob/),
    "Hands the owners the approvals of 1 policy: refunds.",
    "Cancels 1 open card: Ann's call of shop_refund.",
  ]);
  expect(await effects("DELETE", "/api/connections/shop")).toEqual([
    "Ends 1 pre-approval: shop_pay for Ann.",
    "Ends 1 login: Ann's to shop.",
  ]);
  expect(await state()).toEqual(before);
  expect(cards(BOB)).toHaveLength(1);
  expect((await api("GET", "/api/connections/shop")).status).toBe(200);
});

it("says what an edit takes with it", async () => {
  const { stage, api, effects } = await busyShop();
  await stage.db.grant.create({ data: { id: "g", personId: "ann", policyId: "refunds" } });
  expect(await effects("PUT", "/api/policies/refunds", { ...policy, approver: "bob" })).toEqual([]);
  expect(await effects("PUT", "/api/policies/refunds", { ...policy, approver: "bob", reason: "Cash." })).toEqual([
    "Ends 1 grant: Ann may act without the policy refunds.",
  ]);
  expect(await effects("PATCH", "/api/people/ann", { timezone: "Asia/Tehran" })).toEqual([]);
  expect(await effects("PATCH", "/api/people/ann", { role: "owner" })).toEqual([
    "Gives an owner's full powers to 1 person: Ann.",
  ]);

  const { body: own } = await api("POST", "/api/me/restrictions", {
    tools: ["shop_pay"],
    effect: "deny",
    reason: "No.",
  });
  expect(await effects("DELETE", `/api/me/restrictions/${own.id}`)).toEqual([
    "Deletes 1 policy: Boss's restriction on shop_pay.",
  ]);
  expect(await effects("DELETE", "/api/grants/g")).toHaveLength(1);
  expect(await stage.db.grant.count()).toBe(1);

  await api("POST", "/api/departments", { id: "sales", name: "Sales" });
  await api("PATCH", "/api/people/ann", { department: "sales" });
  expect(await effects("DELETE", "/api/departments/sales")).toEqual(["Leaves 1 person without a department: Ann."]);

  await say(stage, ANN, order("knowledge_write", { title: "Door", body: "Blue." }));
  const [note] = (await api("GET", "/api/knowledge")).body.notes;
  const review = `/api/knowledge/${note.id}/review`;
  expect(await effects("POST", review, { approved: true })).toEqual([]);
  await api("POST", review, { approved: true });
  expect(await effects("POST", review, { approved: false })).toEqual([
    "Stops sharing 1 note or skill: “Door” by Ann.",
    "Hides 1 note or skill from the owners, who cannot share it again: “Door” by Ann.",
  ]);
});

it("refuses as the real write would, and never ignores dryRun", async () => {
  const { stage, api } = await openShop();
  expect((await api("DELETE", "/api/people/boss?dryRun=true")).status).toBe(409);
  expect((await api("DELETE", "/api/people/ann?dryRun=maybe")).status).toBe(400);
  expect((await api("POST", "/api/invitations?dryRun=true")).status).toBe(400);
  expect(await stage.db.invitation.count()).toBe(0);
  expect((await api("DELETE", "/api/people/ann?dryRun=false")).status).toBe(204);
});

it.each([
  ["/api/agents/desk", "Deletes 1 policy: refunds."],
  ["/api/people/bob", "Removes 1 row: Bob on desk."],
])("rehearses deleting %s afresh when another write gets in its way", async (path, effect) => {
  const { stage, api } = await openShop();
  await api("POST", "/api/policies", policy);
  await api("PATCH", "/api/agents/desk", { callers: { "team:bob": { tools: "*" } } });
  const [written, mayCommit] = [latch(), latch()];
  const writing = stage.services.store.transact(async (tx) => {
    await changeAgent(tx, "desk", () => ({ callers: { "team:bob": { tools: [] } } }));
    written.open();
    await mayCommit.opened;
  });
  await written.opened;
  const rehearsing = api("DELETE", `${path}?dryRun=true`);
  await until(
    async () =>
      (await stage.db.$executeRaw`
        SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`) > 0,
  );
  mayCommit.open();
  await writing;
  expect((await rehearsing).body.effects).toContain(effect);
});

it("tells a member nothing of other people's jobs", async () => {
  const { stage, api } = await openShop();
  for (const id of ["secret", "own"]) {
    const job = { id, agent: "ann-agent", prompt: `The ${id} plan.`, every: "1h" };
    await (id === "own" ? await signInAs(stage, "ann") : api)("POST", "/api/jobs", job);
    await api("POST", "/api/preapprovals", { for: `job:${id}`, tools: ["shop_pay"] });
  }
  const answer = await (await signInAs(stage, "ann"))("PATCH", "/api/me?dryRun=true", { instructions: "New." });
  expect(await answer.json()).toEqual({
    effects: ["Ends 2 pre-approvals: shop_pay for the job “The own plan.”, someone else's."],
  });
});

it("asks no messenger while it rehearses a job", async () => {
  const { stage, api } = await openShop();
  const before = stage.telegram.calls.length;
  const job = { agent: "desk", prompt: "Hello", every: "1h", deliverTo: "bob" };
  expect((await api("POST", "/api/jobs?dryRun=true", job)).body).toEqual({ effects: [] });
  expect(stage.telegram.calls.slice(before).map(({ method }) => method)).not.toContain("sendChatAction");
});
