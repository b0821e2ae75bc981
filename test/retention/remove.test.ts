import { expect, it } from "vitest";
import { signInAs } from "../support/console.ts";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { sql } from "../support/database.ts";
import { ANN, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

/** Each mark that is stored anywhere, with its table. */
async function marksIn(url: string): Promise<string[]> {
  const tables = await sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const selects = tables.map(
    ({ tablename }) =>
      `SELECT '${String(tablename)}: ' || (regexp_matches(t::text, '[A-Z]+-MARK', 'g'))[1] AS mark FROM "${String(tablename)}" t`,
  );
  return (await sql(url, selects.join(" UNION "))).map(({ mark }) => String(mark));
}

it("leaves none of a removed person's words in the database or the log", async () => {
  const { stage, api, tap, cards } = await openShop();
  await say(stage, ANN, "CHAT-MARK");
  await say(stage, ANN, "/remember LESSON-MARK");
  await say(stage, ANN, "/instructions INSTRUCTION-MARK");
  await say(stage, ANN, order("knowledge_write", { title: "TITLE-MARK", body: "NOTE-MARK" }));
  await say(stage, ANN, order("ask_owner", { question: "ANSWERED-MARK", options: ["Yes"] }));
  await tap(BOSS, "Yes");
  await say(stage, ANN, order("ask_owner", { question: "QUESTION-MARK" }));
  await say(stage, ANN, order("shop_pay", { to: "DENIED-MARK" }));
  await tap(BOSS, "Deny");
  await say(stage, ANN, order("shop_pay", { to: "HELD-MARK" }));
  await tap(ANN, "Propose a change");
  await say(stage, ANN, "REASON-MARK");
  await sayInGroup(stage, ANN, "GROUP-MARK");
  await sayInGroup(stage, ANN, `\n${order("jobs_create", { prompt: "JOB-MARK", every: "1h" })}`);
  await sayInGroup(stage, ANN, `\n${order("knowledge_write", { title: "SHARED-MARK", body: "Text" })}`);
  await say(stage, ANN, "REMARK-MARK", { chat: GROUP });
  await stage.advance(3_600_000).then(stage.settled);
  expect((await marksIn(stage.env.DATABASE_URL)).length).toBeGreaterThan(20);

  await api("DELETE", "/api/people/ann");
  await stage.settled();
  expect(await marksIn(stage.env.DATABASE_URL)).toEqual([]);
  expect(JSON.stringify(stage.logs)).not.toContain("-MARK");
  expect(cards(BOSS, "")).toEqual([]);
});

it.for([
  ["removed", "DELETE", undefined],
  ["made a member", "PATCH", { role: "member" }],
] as const)("admits nobody by the invitation of an owner who has been %s", async ([, method, body]) => {
  const { stage, api, shown } = await openShop();
  await api("PATCH", "/api/people/ann", { role: "owner" });
  await say(stage, ANN, "/invite");
  const [code] = /[\da-f]{32}/.exec(shown(ANN)) ?? [];
  expect(code).toBeDefined();
  await api(method, "/api/people/ann", body);
  await say(stage, 50, `/start ${code}`);
  expect(await say(stage, 50, "hello")).toEqual([]);
});

it("hands a removed first owner's restrictions to the owners, and not to the next person with that id", async () => {
  const { stage, api } = await openShop();
  const { body } = await api("POST", "/api/me/restrictions", { tools: ["spawn"], effect: "deny", reason: "No." });
  await api("PATCH", "/api/people/ann", { role: "owner" });
  expect((await api("DELETE", "/api/people/boss")).status).toBe(204);
  await stage.person({ id: "boss", name: "Another", role: "member" });
  const asNewcomer = await signInAs(stage, "boss");
  expect(await (await asNewcomer("GET", "/api/me")).json()).toMatchObject({ restrictions: [] });
  expect((await api("GET", `/api/policies/${body.id}`)).body).toEqual({ ...body, addedBy: undefined });
});
