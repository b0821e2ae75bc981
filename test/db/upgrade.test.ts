// upgrade/0.1.0 is the backup of a running 0.1.0, with the cards that its Telegram chats showed. It was stopped while
// one of everything waited, as the steps below name them.
import { join } from "node:path";
import { expect, it } from "vitest";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { withConnection } from "../../src/db/connection.ts";
import { type Migration, migrate, readMigrations } from "../../src/db/migrate.ts";
import { GROUP, say } from "../support/conversation.ts";
import { emptyDatabase, sql } from "../support/database.ts";
import { ANN, BOB, BOSS, order, type Stage, startStage } from "../support/deputy.ts";
import { useTool } from "../support/use-tool.ts";
import { forgetRestore, reopen } from "./reopen.ts";

const FIXTURE = join(PACKAGE_ROOT, "test/db/upgrade/0.1.0");
const [CAT, DAN, EVE, STRANGER] = [4, 5, 6, 50];
const HOUR = 3_600_000;

async function tapOldButtons(stage: Stage): Promise<void> {
  const { telegram, api } = stage;
  async function tap(userId: number, words: string | RegExp, label: string, chat = userId) {
    const card = await telegram.sees(chat, words);
    await telegram.taps(userId, card, label);
    await stage.settled();
    expect(card.buttons, card.text).toEqual([]);
    return card.text;
  }
  const verdict = async (person: string) =>
    (await api("POST", "/api/explain", { person, agent: "finance", tool: "ledger_pay" })).body;

  // A call that was approved, but not yet made.
  await telegram.sees(BOB, "payment 1 made");
  await telegram.sees(BOSS, /member bob.*Approved by Boss. Done./s);

  // Approvals. An identical call joins the old card.
  await say(stage, ANN, order("ledger_pay"));
  expect(await tap(BOSS, /member ann.*ledger_pay/s, "Approve")).toContain("Done.");
  await telegram.sees(ANN, "payment 2 made");
  expect(await tap(BOSS, "agent_save", "Approve")).toContain("Done.");
  expect(await tap(BOSS, "policy_replace", "Approve")).toContain("Done.");
  expect(await tap(BOSS, "person_save", "Approve")).toContain("Done.");
  expect(await tap(BOSS, "message_send", "Approve")).toMatch(/To: Bob.*Done./s);

  // A question, a note's review and an admission.
  await tap(BOSS, "Which colour?", "Green");
  await telegram.sees(CAT, "Boss answered: Green");
  await tap(BOSS, "NOTE-MARK", "Approve");
  expect((await api("GET", "/api/knowledge")).body.notes).toMatchObject([{ status: "approved" }]);
  await tap(BOSS, "Someone wants to join", "Admit");
  await telegram.sees(STRANGER, "Welcome");

  // Parked delegations: one in private whose question takes a typed answer, and one in a group.
  await say(stage, EVE, "Tuesday");
  await telegram.sees(EVE, /subtask \w+\) answered:\s+Heard: Eve answered: Tuesday/);
  await tap(ANN, "Which room?", "Attic", GROUP);
  await telegram.sees(GROUP, /subtask \w+\) answered:\s+Heard: Ann answered: Attic/);

  // Cat's grant of a tool, Dan's grant of a row for a day, and Dan's proposal.
  expect(await verdict("cat")).toMatchObject({ verdict: "hold" });
  expect(await verdict("dan")).toMatchObject({ rule: { kind: "row" } });
  expect((await api("GET", "/api/agents/finance")).body.callers).not.toHaveProperty("team:dan");
  expect(await tap(BOSS, "I pay the rent.", "Approve")).toContain("Accepted by Boss.");
  await telegram.sees(DAN, "Accepted by Boss.");
  expect(await verdict("dan")).toMatchObject({ verdict: "hold" });
  expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
  expect(await stage.db.call.count({ where: { status: { in: ["waiting", "asking", "approved"] } } })).toBe(0);

  // Ann's job, and the owner's job for Bob.
  await stage.advance(25 * HOUR);
  await telegram.sees(ANN, /Echo:.*OWN-JOB-MARK/s);
  await telegram.sees(BOB, /from Boss.*SENT-JOB-MARK/s);
  expect(await verdict("dan")).toMatchObject({ rule: { kind: "no-row" } });
}

it("carries on with everything that waited in 0.1.0, by its old buttons", async () => {
  await tapOldButtons((await reopen(FIXTURE, forgetRestore)).stage);
}, 120_000);

it("lets all of that expire, but for the note's review", async () => {
  const { stage } = await reopen(FIXTURE, forgetRestore);
  await stage.settled();
  await stage.advance(25 * HOUR).then(stage.settled);
  expect(await stage.db.decision.findMany({ where: { status: "pending" } })).toMatchObject([{ kind: "review" }]);
  expect(await stage.db.run.count({ where: { endedAt: null } })).toBe(0);
});

it("restores it as a backup with no call made, and only the note's card still open", async () => {
  const { stage } = await reopen(FIXTURE);
  await stage.telegram.sees(BOB, "A backup was restored");
  await stage.settled();
  expect(stage.model.requests).toEqual([]);
  const open = stage.telegram.in(BOSS).filter(({ buttons }) => buttons.length > 0);
  expect(open.map(({ text }) => text)).toEqual([expect.stringContaining("NOTE-MARK")]);
});

it("gives the new built-in tools to agents and rows that had the default ones, with a history to search", async () => {
  const { stage } = await reopen(FIXTURE, forgetRestore);
  const toolsOf = async ({ api }: Stage, id: string) => {
    const { tools, callers } = (await api("GET", `/api/agents/${id}`)).body;
    const rows = ["team", "scheduler", "ops"].map((name) => callers[name]?.tools);
    return [tools, ...rows].map((list) => (Array.isArray(list) ? new Set(list) : list));
  };
  const fresh = await startStage();
  for (const id of ["griffin", "ann-agent"]) expect(await toolsOf(stage, id)).toEqual(await toolsOf(fresh, id));
  await stage.settled();
  await stage.talkTo(CAT, "cat-agent");
  const [passage] = JSON.parse(await useTool(stage, CAT, "history_search", { query: "colour" }));
  expect(passage).toContainEqual(
    expect.objectContaining({ person: "Cat", text: expect.stringContaining("Which colour?") }),
  );
}, 120_000);

it("leaves edited agents and rows as they are", async () => {
  const url = await emptyDatabase();
  const migrateWith = (migrations: Migration[]) => withConnection(url, (client) => migrate(client, migrations));
  await migrateWith(readMigrations().slice(0, 1));
  const ops = ["subtasks", "spawn", "ask_agent", "delegate", "tls_check", "http_check", "dns_lookup", "visualize"];
  const callers = { team: { tools: [] }, scheduler: { tools: "*" }, ops: { tools: ops } };
  const insert =
    "INSERT INTO agents (id, label, domain, instructions, tools, callers) VALUES ('griffin', '', '', '', $1, $2)";
  await sql(url, insert, [ops, callers]);
  await migrateWith(readMigrations());
  expect(await sql(url, "SELECT tools, callers FROM agents")).toEqual([{ tools: ops, callers }]);
});
