import { expect, it } from "vitest";
import { changesOf } from "../../src/audit/changes.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOB, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

const policy = { id: "refunds", scope: "company", tools: ["shop_refund"], effect: "ask", reason: "Money." };

it("says who changed what, from what to what, and keeps texts and secrets out", async () => {
  const { api, shop } = await openShop();
  const latest = async (type: string) => (await api("GET", `/api/audit?type=${type}`)).body.events[0];

  await api("PATCH", "/api/people/ann", { role: "owner", jobDescription: "hush-1" });
  expect(await latest("person_changed")).toMatchObject({
    by: "boss",
    subject: { kind: "person", id: "ann" },
    detail: {
      changes: [
        { field: "role", before: "member", after: "owner" },
        { field: "jobDescription", hidden: true },
      ],
    },
  });

  const changes = async (type: string) => (await latest(type)).detail.changes;
  await api("PATCH", "/api/agents/desk", { instructions: "hush-2", callers: { team: { tools: ["shop_pay"] } } });
  expect(await changes("agent_changed")).toEqual([
    { field: "instructions", hidden: true },
    { field: "callers.team.tools", before: "*", after: ["shop_pay"] },
  ]);
  await api("PATCH", "/api/settings", { limits: { dailyUsd: 70 } });
  expect(await changes("settings_changed")).toEqual([{ field: "limits.dailyUsd", before: 50, after: 70 }]);

  await api("POST", "/api/policies", { ...policy, when: "args.amount > 500" });
  await api("POST", "/api/policies", { ...policy, when: 'args.amount > 900 && args.to != "hush-3"' });
  expect(await changes("policy_replaced")).toEqual([
    { field: "when", before: "args.amount > 500", after: 'args.amount > 900 && args.to != "…"' },
  ]);

  await api("POST", "/api/jobs", { id: "daily", agent: "desk", prompt: "hush-4", every: "1h" });
  await api("PATCH", "/api/jobs/daily", { prompt: "hush-5", every: "2h" });
  expect(await changes("job_changed")).toEqual([
    { field: "prompt", hidden: true },
    { field: "every", before: "1h", after: "2h" },
  ]);

  await api("PATCH", "/api/jobs/daily", { deliverTo: "ann" });
  expect(await changes("job_changed")).toEqual([{ field: "deliverTo", after: "ann" }]);

  await api("PUT", "/api/company", { name: "Acme", vision: "hush-6" });
  await api("POST", "/api/departments", { id: "sales", name: "Sales", goals: ["hush-7"] });
  await api("POST", "/api/connections", { id: "shop", url: `${shop.url}?key=hush-8`, headers: { "hush-9": "hush" } });
  expect(await changes("connection_updated")).toContainEqual({ field: "headers", hidden: true });
  const { body: everything } = await api("GET", "/api/audit/export");
  expect(everything).not.toContain("hush");
  expect(everything).not.toContain(new URL(shop.url).host);
});

it("finds who made a tool write, and what a person approved", async () => {
  const { stage, api, tap } = await openShop();
  const { body: record } = await api("GET", "/api/connections/shop");
  await api("POST", "/api/connections", { ...record, effects: { "shop_p*": "write" } });
  expect((await api("GET", "/api/audit?about=shop_pay")).body.events).toMatchObject([
    {
      by: "boss",
      subject: { kind: "connection", id: "shop" },
      detail: {
        changes: expect.arrayContaining([{ field: "tools.shop_pay", before: "irreversible", after: "write" }]),
      },
    },
  ]);

  await api("POST", "/api/policies", { ...policy, approver: "bob" });
  await say(stage, ANN, order("shop_refund"));
  await tap(BOB, "Approve");
  expect((await api("GET", "/api/audit?person=bob")).body.events).toMatchObject([
    { type: "approval_decided", person: "ann", by: "bob", subject: { kind: "tool", id: "shop_refund" } },
  ]);

  await api("DELETE", "/api/people/bob");
  const [latest] = (await api("GET", "/api/audit?about=refunds")).body.events;
  expect(latest).toMatchObject({ by: "boss", detail: { changes: [{ field: "approver", before: "bob" }] } });
});

it.each([
  String.raw`args.a == r"\" || args.b == "hush"`,
  String.raw`args.a == R'\' || args.b == 'hush'`,
  String.raw`args.a == """x\""" hush"""`,
  "args.a == 'x\\\nhush'",
  "args.a == 'x\u2028hush'",
  "args.a > 1 // x\u2028hush",
])("keeps every text of the condition %j out", (when) => {
  expect(JSON.stringify(changesOf({}, { when }, ["when"]))).not.toContain("hush");
});

it("says what a new job and a new pre-approval hold, and names a skill once it is shared", async () => {
  const { stage, api } = await openShop();
  const latest = async (type: string) => (await api("GET", `/api/audit?type=${type}`)).body.events[0].detail;
  await api("POST", "/api/jobs", { agent: "desk", prompt: "hush", every: "1h" });
  expect
    .soft(await latest("job_created"))
    .toMatchObject({ changes: expect.arrayContaining([{ field: "every", after: "1h" }]) });
  await api("POST", "/api/preapprovals", { for: "person:ann", tools: ["shop_pay"], when: "args.amount < 100" });
  expect
    .soft(await latest("preapproval_given"))
    .toMatchObject({ changes: expect.arrayContaining([{ field: "when", after: "args.amount < 100" }]) });

  await say(stage, ANN, order("knowledge_write", { title: "deploy", skill: "To deploy.", body: "hush" }));
  expect(await latest("note_written")).not.toHaveProperty("skill");
  await api("POST", "/api/skills/deploy/review", { approved: true });
  expect.soft(await latest("note_reviewed")).toMatchObject({ skill: "deploy" });
  expect(JSON.stringify((await api("GET", "/api/audit")).body)).not.toContain("hush");
});
