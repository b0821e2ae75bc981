import { expect, it } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, startStage } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { sender } from "./send.ts";

const policy = { id: "big", scope: "company", effect: "ask", reason: "Large." };

it("refuses a rule on a tool that its connection lacks, and warns of one that may yet come", async () => {
  const { stage, api, shown } = await openShop();
  for (const [path, rule] of [
    ["/api/policies", policy],
    ["/api/me/restrictions", { effect: "deny", reason: "No." }],
    ["/api/preapprovals", { for: "person:ann" }],
  ] as const) {
    expect(await api("POST", path, { ...rule, tools: ["shop_pay", "shop_refnud"] })).toMatchObject({
      status: 400,
      body: { fields: { tools: 'shop has no tool "shop_refnud"' } },
    });
    expect(await api("POST", path, { ...rule, tools: ["bank_pay", "shop_drop_*"] })).toMatchObject({
      status: 201,
      body: { warnings: ['No tool matches "bank_pay", "shop_drop_*".'] },
    });
  }
  const { body } = await api("GET", "/api/policies/big");
  expect(await api("POST", "/api/policies", body)).toEqual({ status: 200, body });
  expect(body.warnings).toHaveLength(1);

  await say(stage, ANN, "/restrict deny shop_refnud");
  expect(shown(ANN)).toContain('shop has no tool "shop_refnud"');
});

it("lets a stored policy be edited after its tool has gone", async () => {
  const { stage, api } = await openShop();
  await api("POST", "/api/policies", { ...policy, tools: ["shop_pay"] });
  await stage.connect("shop", { orders: () => "none" });
  expect(await api("PUT", "/api/policies/big", { ...policy, tools: ["shop_pay"], reason: "New." })).toMatchObject({
    status: 200,
    body: { warnings: ['No tool matches "shop_pay".'] },
  });
});

it("names a limit that is blank, has a separator or lets nothing through", async () => {
  const send = sender(await startStage());
  for (const written of ['" "', '"200.000"', "200.000", '"200,000"']) {
    const limits = `"limits": {"dailyTokens": ${written}}`;
    for (const answer of [
      await send("PATCH", "/api/settings", `{${limits}}`),
      await send("POST", "/api/policies", `{"id": "low", "scope": "company", ${limits}}`),
    ])
      expect(answer.body.fields, written).toEqual({ "limits.dailyTokens": expect.stringContaining("plain digits") });
  }
  const low = await send("PATCH", "/api/settings", { limits: { dailyTokens: 200 } });
  expect(low.body.warnings).toEqual([expect.stringMatching(/^limits.dailyTokens: .*nothing will be answered/)]);
  expect((await send("PATCH", "/api/settings", low.body)).status).toBe(200);
});

it("refuses an ops room that cannot work, and warns when it stops working", async () => {
  const { api } = await openShop();
  const refusal = async (ops: object) => (await api("PATCH", "/api/settings", { ops })).body.fields;
  expect(await refusal({ agent: "desk" })).toEqual({ "ops.agent": expect.stringContaining('no row for "ops"') });
  expect(await refusal({ chat: { channel: "slack", chat: "C1" } })).toEqual({
    "ops.chat.channel": expect.stringContaining("slack is not set up"),
  });

  await api("PATCH", "/api/agents/griffin", { callers: { ops: null } });
  const { body } = await api("PATCH", "/api/settings", { intent: { enabled: true }, memberTools: ["files_reed"] });
  expect(body.warnings).toEqual([
    expect.stringMatching(/^ops.agent: /),
    'memberTools: No tool matches "files_reed".',
    expect.stringContaining("TYPESAFE_API_KEY"),
  ]);
});

it("says what is wrong with each field in plain words", async () => {
  const { api } = await startStage();
  const person = { name: " ", role: "boss", telegramId: -1, jobDescription: "x".repeat(5001), timezone: 3, age: 4 };
  expect((await api("POST", "/api/people", person)).body.fields).toEqual({
    id: "is required",
    name: "cannot be empty",
    role: "expected owner or member",
    telegramId: "expected more than 0",
    jobDescription: "expected at most 5,000 characters",
    timezone: "expected text",
    age: "unknown field",
  });
  expect((await api("POST", "/api/policies", { ...policy, tools: [] })).body.error).toBe("tools: cannot be empty");
});

it("derives a free id from any name", async () => {
  const { api } = await startStage();
  const idFor = async (kind: string, name: string) =>
    (await api("GET", `/api/ids/${kind}?name=${encodeURIComponent(name)}`)).body.id;
  expect(await idFor("people", "Zoë O'Neil")).toBe("zoe-o-neil");
  expect(await idFor("people", "Ann")).toBe("ann-2");
  expect(await idFor("agents", "Team")).toBe("team-2");
  expect(await idFor("people", "سارا احمدی")).toMatch(/^sara-/);
  for (const name of ["سارا احمدی", "李雷", "李雷", "🙂", "x".repeat(200)])
    expect((await api("POST", "/api/people", { id: await idFor("people", name), name, role: "member" })).status).toBe(
      201,
    );
});
