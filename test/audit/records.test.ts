import { expect, it } from "vitest";
import { GROUP, say, shareNote } from "../support/conversation.ts";
import { ANN, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

type Shop = Awaited<ReturnType<typeof openShop>>;
/** A request, in which `:id` is the id that the last one answered, or anything else that the owner does. */
type Act = [request: string, body?: object] | ((shop: Shop) => Promise<unknown>);
/** For each type of event, the kind of its subject and then some of its changes. */
type Step = [Act, Record<string, [kind: string | undefined, ...changes: object[]]>];

const set = (field: string, after: unknown) => ({ field, after });
const was = (field: string, before: unknown) => ({ field, before });
const moved = (field: string, before: unknown, after: unknown) => ({ field, before, after });
const hidden = (field: string) => ({ field, hidden: true });

const job = { agent: "desk", prompt: "hush", every: "1h" };
const skill = { name: "deploy", description: "hush", body: "hush", files: { "hush.md": "hush" } };
const policy = { scope: "company", tools: ["shop_pay"], effect: "ask", reason: "hush" };
const preapproval = { id: "pa", for: "person:ann", tools: ["shop_pay"], uses: 2 };

const RECORDS: Record<string, Step[]> = {
  "an agent": [
    [
      ["POST agents", { id: "a", label: "hush", tools: ["spawn"] }],
      { agent_created: ["agent", set("tools", ["spawn"]), hidden("label")] },
    ],
    [["PATCH agents/a", { model: "m" }], { agent_changed: ["agent", set("model", "m")] }],
    [["DELETE agents/a"], { agent_deleted: ["agent", was("tools", ["spawn"]), was("model", "m"), hidden("label")] }],
  ],
  "a person": [
    [
      ["POST people", { id: "cy", name: "hush", role: "member" }],
      {
        person_added: ["person", set("role", "member"), hidden("name")],
        agent_created: ["agent", set("person", "cy")],
      },
    ],
    [
      ["PATCH people/cy", { telegramId: 77, jobDescription: "hush" }],
      { person_changed: ["person", set("telegramId", 77)] },
    ],
    [
      ["DELETE people/cy"],
      {
        person_removed: ["person", was("role", "member"), hidden("name"), hidden("jobDescription")],
        agent_deleted: ["agent", was("person", "cy")],
      },
    ],
  ],
  "a department": [
    [["POST departments", { id: "d", name: "hush" }], { department_created: ["department", hidden("name")] }],
    [["PATCH departments/d", { goals: ["hush"] }], { department_changed: ["department", hidden("goals")] }],
    [["PATCH people/ann", { department: "d" }], { person_changed: ["person", set("department", "d")] }],
    [
      ["DELETE departments/d"],
      { department_deleted: ["department", hidden("name")], person_changed: ["person", was("department", "d")] },
    ],
  ],
  "the company and the settings": [
    [
      ["PUT company", { name: "hush", timezone: "Asia/Tokyo" }],
      { company_changed: [undefined, hidden("name"), set("timezone", "Asia/Tokyo")] },
    ],
    [
      ["PATCH settings", { limits: { dailyUsd: 7 } }],
      { settings_changed: [undefined, moved("limits.dailyUsd", 50, 7)] },
    ],
  ],
  "a policy": [
    [["POST policies", { id: "p", ...policy }], { policy_created: ["policy", set("effect", "ask"), hidden("reason")] }],
    [["PATCH policies/p", { effect: "deny" }], { policy_replaced: ["policy", moved("effect", "ask", "deny")] }],
    [["DELETE policies/p"], { policy_deleted: ["policy", was("effect", "deny")] }],
  ],
  "a connection": [
    [
      ({ api, shop }) => api("POST", "/api/connections", { id: "c", url: `${shop.url}?hush`, timeoutSeconds: 9 }),
      { connection_created: ["connection", hidden("url"), set("timeoutSeconds", 9)] },
    ],
    [
      ["PATCH connections/c", { timeoutSeconds: 8 }],
      { connection_updated: ["connection", moved("timeoutSeconds", 9, 8)] },
    ],
    [["DELETE connections/c"], { connection_removed: ["connection", hidden("url"), was("timeoutSeconds", 8)] }],
  ],
  "a pre-approval": [
    [
      ["POST preapprovals", preapproval],
      { preapproval_given: ["pre-approval", set("tools", ["shop_pay"]), set("uses", 2)] },
    ],
    [["POST preapprovals", { ...preapproval, uses: 3 }], { preapproval_given: ["pre-approval", moved("uses", 2, 3)] }],
    [["DELETE preapprovals/pa"], { preapproval_ended: ["pre-approval", was("tools", ["shop_pay"]), was("uses", 3)] }],
  ],
  "a job": [
    [["POST jobs", { id: "j", ...job }], { job_created: ["job", set("every", "1h"), hidden("prompt")] }],
    [["PATCH jobs/j", { paused: true }], { job_paused: ["job", moved("paused", false, true)] }],
    [["PATCH jobs/j", { paused: false }], { job_resumed: ["job", moved("paused", true, false)] }],
    [
      ["PATCH jobs/j", { webhook: { scheme: "bearer" } }],
      { job_changed: ["job", was("every", "1h"), set("webhook.scheme", "bearer")] },
    ],
    [["POST jobs/j/secret", { secret: "hush".repeat(4) }], { job_secret_issued: ["job", hidden("secret")] }],
    [
      ["DELETE jobs/j"],
      { job_deleted: ["job", was("webhook.scheme", "bearer"), was("createdBy", "boss"), hidden("prompt")] },
    ],
  ],
  "a note": [
    [
      ["POST knowledge", { title: "hush", body: "hush" }],
      { note_written: ["note", hidden("title"), set("status", "pending")] },
    ],
    [
      ["POST knowledge/:id/review", { approved: true }],
      { note_reviewed: ["note", moved("status", "pending", "approved")] },
    ],
    [["PATCH knowledge/:id", { body: "hush!" }], { note_edited: ["note", hidden("body")] }],
    [["DELETE knowledge/:id"], { note_deleted: ["note", hidden("body"), was("writer", "person:boss")] }],
  ],
  "a skill": [
    [
      ["POST skills", skill],
      { note_written: ["note", hidden("files")], skill_given: ["note", moved("agents", [], ["griffin"])] },
    ],
    [["POST skills", { ...skill, files: { "hush.md": "hush!" } }], { note_edited: ["note", hidden("files")] }],
    [["PATCH skills/deploy", { agents: ["desk"] }], { skill_given: ["note", moved("agents", ["griffin"], ["desk"])] }],
    [["DELETE skills/deploy"], { note_deleted: ["note", was("agents", ["desk"]), was("status", "approved")] }],
  ],
  "a peer": [
    [["POST peers", { user: "ci" }], { peer_added: ["peer", hidden("token")] }],
    [["POST peers/ci/rotate"], { peer_token_rotated: ["peer", hidden("token")] }],
    [["DELETE peers/ci"], { peer_removed: ["peer", hidden("token")] }],
  ],
  "the token for alerts": [
    [["POST alerts/token"], { alerts_token_issued: [undefined, hidden("token")] }],
    [["DELETE alerts/token"], { alerts_token_revoked: [undefined, hidden("token")] }],
  ],
  "an invitation": [
    [
      async ({ stage, api }) => say(stage, 77, `/start ${(await api("POST", "/api/invitations")).body.code}`),
      { invitation_issued: [undefined, set("kind", "member")], identity_linked: ["person", set("telegramId", 77)] },
    ],
  ],
  "a grant": [
    [
      async ({ api, grant }) => {
        await api("PATCH", "/api/agents/desk", { callers: { team: { tools: [] } } });
        await grant(ANN, order("shop_orders"));
      },
      { grant_given: ["grant", set("to", "ann"), set("tool", "shop_orders")] },
    ],
    [
      async ({ api }) => api("DELETE", `/api/grants/${(await api("GET", "/api/grants")).body.grants[0].id}`),
      { grant_revoked: ["grant", was("to", "ann"), was("tool", "shop_orders")] },
    ],
  ],
  "a group's agent": [
    [({ stage }) => say(stage, BOSS, "/agent desk", { chat: GROUP }), { group_bound: ["agent", set("agent", "desk")] }],
    [
      ({ stage }) => say(stage, BOSS, "/agent griffin", { chat: GROUP }),
      { group_bound: ["agent", moved("agent", "desk", "griffin")] },
    ],
    [
      ({ stage }) => say(stage, BOSS, "/agent -", { chat: GROUP }),
      { group_unbound: ["agent", was("agent", "griffin")] },
    ],
  ],
  "what goes with a person": [
    [
      async ({ stage, api }) => {
        await api("PATCH", "/api/agents/desk", { callers: { "team:ann": { tools: "*" } } });
        await say(stage, ANN, order("jobs_create", job));
        await say(stage, ANN, order("knowledge_write", { title: "hush", body: "hush" }));
        await api("POST", "/api/jobs", { ...job, deliverTo: "ann" });
        await api("POST", "/api/preapprovals", preapproval);
        await api("DELETE", "/api/people/ann");
      },
      {
        agent_changed: ["agent", was("callers.team:ann.tools", "*")],
        job_deleted: ["job", was("createdBy", "ann")],
        job_paused: ["job", moved("paused", false, true)],
        note_deleted: ["note", was("writer", "person:ann")],
        preapproval_ended: ["pre-approval", was("for", "person:ann")],
      },
    ],
  ],
  "what a person leaves behind": [
    [
      async ({ stage, api }) => {
        await shareNote(stage, { agent: "desk", title: "hush", body: "hush" });
        await stage.db.note.updateMany({ data: { root: "person:ann" } });
        await api("DELETE", "/api/people/ann");
      },
      { note_edited: ["note", was("writer", "person:ann")] },
    ],
  ],
  "what goes with an agent": [
    [
      async ({ stage, api }) => {
        await shareNote(stage, { agent: "desk", title: "hush", body: "hush" });
        await api("POST", "/api/skills", { ...skill, agents: ["desk", "griffin"] });
        await api("DELETE", "/api/agents/desk");
      },
      {
        note_deleted: ["note", was("status", "approved")],
        skill_given: ["note", moved("agents", ["desk", "griffin"], ["griffin"])],
      },
    ],
  ],
};

it.for(Object.entries(RECORDS))("audits %s: who, what, and the values that are not private", async ([, steps]) => {
  const shop = await openShop();
  const { api } = shop;
  let id = "";
  for (const [act, expected] of steps) {
    const seen = await shop.stage.db.auditEvent.count();
    if (typeof act === "function") await act(shop);
    else {
      const [method = "", path = ""] = act[0].split(" ");
      const { status, body } = await api(method, `/api/${path.replace(":id", id)}`, act[1]);
      expect(status, act[0]).toBeLessThan(300);
      id = body?.id ?? id;
    }
    const events = (await api("GET", "/api/audit?limit=1000")).body.events.slice(0, -seen);
    for (const [type, [kind, ...changes]] of Object.entries(expected))
      expect
        .soft(
          events.find((event: { type: string }) => event.type === type),
          type,
        )
        .toMatchObject({
          by: "boss",
          subject: kind ? { kind } : null,
          detail: { changes: expect.arrayContaining(changes) },
        });
  }
  expect((await api("GET", "/api/audit/export")).body).not.toContain("hush");
});

it("tells a denied edit of a shared note from an approved one", async () => {
  const { stage, api } = await openShop();
  const id = await shareNote(stage, { agent: "desk", title: "Returns", body: "30 days." });
  await api("PATCH", `/api/knowledge/${id}`, { body: "Never." });
  await api("POST", `/api/knowledge/${id}/review`, { approved: false });
  expect((await api("GET", "/api/audit?type=note_reviewed")).body.events).toMatchObject([
    { detail: { verdict: "denied" } },
    { detail: { verdict: "approved" } },
  ]);
});

it("records no edit of a skill that is saved again as it was", async () => {
  const { api } = await openShop();
  await api("POST", "/api/skills", skill);
  await api("POST", "/api/skills", skill);
  expect((await api("GET", "/api/audit?type=note_edited")).body.events).toEqual([]);
});
