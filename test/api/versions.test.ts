import { expect, it } from "vitest";
import { lockTeam } from "../../src/db/locks.ts";
import { latch, startStage } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";
import { sender } from "./send.ts";

const policy = { id: "big", scope: "company", tools: ["shop_pay"], effect: "ask", reason: "Large." };
const job = { id: "daily", agent: "desk", prompt: "Count.", every: "1h" };
const skill = { name: "report", description: "Reports.", body: "Write it." };
const ahead = { id: "ahead", for: "person:ann", tools: ["shop_pay"] };

/** For each list: a new record, how it is edited, and the field that two editors both change. */
const KINDS = (url: string) =>
  [
    ["agents", { id: "clerk", label: "Clerk", callers: { team: { tools: [] }, ops: { tools: [] } } }, "PATCH", "label"],
    ["agents", { id: "porter", label: "Porter" }, "PUT", "label"],
    ["people", { id: "cy", name: "Cy", role: "member" }, "PATCH", "name"],
    ["people", { id: "di", name: "Di", role: "member" }, "POST", "name"],
    ["departments", { id: "sales", name: "Sales" }, "PATCH", "name"],
    ["policies", policy, "PUT", "reason"],
    ["policies", { ...policy, id: "other" }, "POST", "reason"],
    ["policies", { ...policy, id: "third" }, "PATCH", "reason"],
    ["jobs", job, "PATCH", "prompt"],
    ["jobs", { ...job, id: "other" }, "POST", "prompt"],
    ["knowledge", { title: "Door", body: "Blue." }, "PATCH", "body"],
    ["knowledge", { title: "Gate", body: "Red." }, "POST", "body"],
    ["skills", skill, "POST", "body"],
    ["preapprovals", ahead, "POST", "uses"],
    ["connections", { id: "till", url }, "POST", "timeoutSeconds"],
    ["connections", { id: "safe", url, headers: { key: "k" } }, "PATCH", "timeoutSeconds"],
  ] as const;

it("lets one of two racing edits win on every kind of record, and brings no deleted one back", async () => {
  const { stage, shop } = await openShop();
  const send = sender(stage);
  for (const [plural, fresh, method, field] of KINDS(shop.url)) {
    const list = `/api/${plural}`;
    const created = await send("POST", list, fresh, { "if-none-match": "*" });
    expect(created.status, plural).toBe(201);
    expect((await send("POST", list, fresh, { "if-none-match": "*" })).status, plural).toBe(412);
    const path = `${list}/${created.body.id ?? created.body.name}`;
    const { etag, body } = await send("GET", path);
    expect(etag, plural).toMatch(/^".+"$/);
    expect(etag, plural).toBe(created.etag);

    const edit = (count: number, tag: string) => {
      const value = field === "uses" || field === "timeoutSeconds" ? count : `Edit ${count}`;
      return send(method, method === "POST" ? list : path, { ...body, [field]: value }, { "if-match": tag });
    };
    if (method !== "POST")
      expect((await send(method, path, { ...body, id: "other" })).body.fields, plural).toHaveProperty("id");
    const race = await Promise.all([edit(1, etag), edit(2, etag)]);
    expect(
      race.map(({ status }) => status).sort((a, b) => a - b),
      plural,
    ).toEqual([200, 412]);
    const won = race.find(({ status }) => status === 200);
    const now = await send("GET", path);
    expect([now.etag, now.body[field]], plural).toEqual([won?.etag, won?.body[field]]);

    expect((await send("DELETE", path, undefined, { "if-match": etag })).status, plural).toBe(412);
    expect((await send("DELETE", path, undefined, { "if-match": `"other", W/${now.etag}` })).status, plural).toBe(204);
    for (const tag of [now.etag, "*"]) expect((await edit(3, tag)).status, plural).toBe(412);
    expect((await send("GET", path)).status, plural).toBe(404);
  }
});

// Writes to connections queue inside the process, where this cannot see them wait.
const EDITS = KINDS("").filter(([plural, , method]) => method === "PATCH" && plural !== "connections");

it.for(EDITS)("brings none of the %s back by an edit with no tag that meets its deletion", async ([plural, fresh]) => {
  const { stage } = await openShop();
  const send = sender(stage);
  const { body } = await send("POST", `/api/${plural}`, fresh);
  const path = `/api/${plural}/${body.id}`;
  const [locked, mayEnd] = [latch(), latch()];
  const holding = stage.services.store.transact(async (tx) => {
    await lockTeam(tx);
    locked.open();
    await mayEnd.opened;
  });
  await locked.opened;

  // Each request ends, or queues for the lock, before the next is sent.
  const blocked = () =>
    stage.db.$executeRaw`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
  const requests: ReturnType<typeof send>[] = [];
  let ended = 0;
  for (const method of ["DELETE", "PATCH"]) {
    requests.push(send(method, path, method === "PATCH" ? body : undefined).finally(() => ended++));
    await until(async () => ended + (await blocked()) >= requests.length);
  }
  mayEnd.open();
  await holding;
  const answers = [...(await Promise.all(requests)), await send("GET", path)];
  expect(answers.map(({ status }) => status)).toEqual([204, 404, 404]);
});

it("guards the company, the settings and my own page", async () => {
  const send = sender(await startStage());
  for (const [path, first, second] of [
    ["/api/company", { name: "Acme" }, { vision: "More" }],
    ["/api/settings", { retentionDays: 5 }, { retentionDays: 6 }],
    ["/api/me", { instructions: "Be brief." }, { timezone: "Asia/Tehran" }],
  ] as const) {
    const { etag } = await send("GET", path);
    const race = await Promise.all([first, second].map((patch) => send("PATCH", path, patch, { "if-match": etag })));
    expect(
      race.map(({ status }) => status).sort((a, b) => a - b),
      path,
    ).toEqual([200, 412]);
    expect(race.map((answer) => answer.etag)).toContain((await send("GET", path)).etag);
  }
});

it("refuses a review of a text that has changed", async () => {
  const send = sender(await startStage());
  const { etag, body } = await send("POST", "/api/knowledge", { title: "Door", body: "Blue." });
  const path = `/api/knowledge/${body.id}`;
  const edited = await send("PATCH", path, { body: "Red." });
  expect((await send("POST", `${path}/review`, { approved: true }, { "if-match": etag })).status).toBe(412);
  expect((await send("POST", `${path}/review`, { approved: true }, { "if-match": edited.etag })).status).toBe(200);
});

it("keeps a tag while only Deputy changes the record, and changes it with a masked secret", async () => {
  const { stage, shop } = await openShop();
  const send = sender(stage);
  const before = await send("POST", "/api/jobs", job);
  await stage.advance(61 * 60_000);
  await stage.settled();
  const after = await send("GET", "/api/jobs/daily");
  expect(after.body.lastRunId).toBeDefined();
  expect(after.etag).toBe(before.etag);

  const connect = (key: string) => send("POST", "/api/connections", { id: "till", url: shop.url, headers: { key } });
  const { etag } = await connect("one");
  expect((await connect("one")).etag).toBe(etag);
  expect((await connect("two")).etag).not.toBe(etag);
});
