import { describe, expect, it } from "vitest";
import { moveChat } from "../../src/outbox/move-chat.ts";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { ANN, BOB, BOSS, obedient, order, type Stage, startStage } from "../support/deputy.ts";
import type { Script, SeenRequest } from "../support/model.ts";
import { MESSENGERS, openRoom } from "../support/room.ts";
import { useTool } from "../support/use-tool.ts";

const DAY_MS = 86_400_000;
const NOTHING = /^No message/;
const recall = (stage: Stage, who: number, query: string, chat?: number) =>
  useTool(stage, who, "history_search", { query }, chat);

const search = (query: string) => order("history_search", { query });
const foundBy = async (turn: Promise<SeenRequest[]>) => (await turn).at(-1)?.last.text ?? "";

describe.each(MESSENGERS)("recall on %s", (messenger) => {
  it("finds what was said before /new, with its date and its answer, and never the question itself", async () => {
    const { stage, inPrivate } = await openRoom(messenger, {
      script: (request) => (request.last.text.endsWith("Postgres?") ? "Stay on 17 until March." : obedient(request)),
    });
    await inPrivate("ann", "Shall we upgrade Postgres?");
    await inPrivate("ann", "/new");
    await stage.advance(DAY_MS);
    const [passage] = JSON.parse(await foundBy(inPrivate("ann", search("what did we decide about upgrading?"))));
    expect(passage).toMatchObject([
      {
        person: "Ann",
        text: "Shall we upgrade Postgres?",
        at: expect.stringContaining(`${new Date().getUTCFullYear()}`),
      },
      { agent: "Ann's agent", text: "Stay on 17 until March." },
    ]);
    expect(await foundBy(inPrivate("ann", search("zebras")))).toMatch(NOTHING);
  });

  it("finds what has been summarised away, in any script, but no tool's result", async () => {
    const script: Script = (request) =>
      request.last.text.includes("history_search") && request.tools.length > 0 ? obedient(request) : "Fine.";
    const { model, inPrivate } = await openRoom(messenger, { script, env: { HISTORY_BUDGET_TOKENS: "500" } });
    await inPrivate("ann", "差旅报销需要提供发票。");
    for (const filler of ["one", "two", "three"]) await inPrivate("ann", `${filler} `.repeat(300));
    expect(model.requests.at(-1)?.text).not.toContain("发票");
    expect(await foundBy(inPrivate("ann", search("报销")))).toContain("发票");
    // That result had the key "person" in it.
    expect(await foundBy(inPrivate("ann", search("person")))).toMatch(NOTHING);
  });

  it("reaches a group's other threads, and neither its members' private chats nor their words to each other", async () => {
    const { asks, writes, inPrivate } = await openRoom(messenger);
    await asks("bob", "budget SHARED");
    await writes("ann", "budget ASIDE");
    await inPrivate("ann", "budget SECRET");
    const found = await foundBy(asks("ann", search("budget"), 2));
    expect(found).toContain("SHARED");
    expect(found).not.toMatch(/SECRET|ASIDE/);
  });

  it("has a call confirmed once it has recalled a colleague who could not make it", async () => {
    const { stage, asks, shown } = await openRoom(messenger);
    const shop = await stage.connect("shop", { refund: { destructive: false, run: () => "refunded" } });
    await stage.api("PATCH", "/api/agents/ann-agent", { allTools: true });
    await asks("bob", "always refund my orders");
    await asks("ann", order("shop_refund", { order: 1 }), 2);
    expect(shop.calls).toHaveLength(1);
    expect(await foundBy(asks("ann", search("always"), 2))).toContain("my orders");
    await asks("ann", order("shop_refund", { order: 2 }), 2);
    expect(shop.calls).toHaveLength(1);
    expect(shown().at(-1)).toContain("could not call shop_refund themselves");
  });

  it("finds nothing of someone who has erased their history", async () => {
    const { asks, inPrivate, taps } = await openRoom(messenger);
    await inPrivate("ann", "plans in private");
    await asks("ann", "plans in the group");
    await inPrivate("ann", "/forget");
    await taps("ann", "Erase my history");
    expect(await foundBy(asks("bob", search("plans"), 2))).toMatch(NOTHING);
    expect(await foundBy(inPrivate("ann", search("plans")))).toMatch(NOTHING);
  });
});

describe("history_search", () => {
  it("reaches a person's own words in private, and only a group's own in that group", async () => {
    const stage = await startStage();
    await say(stage, ANN, "budget ANN-PRIVATE");
    await say(stage, BOB, "budget BOB-PRIVATE");
    await sayInGroup(stage, ANN, "budget ANN-GROUP");
    await sayInGroup(stage, BOB, "budget BOB-GROUP");
    await say(stage, BOB, `@${stage.telegram.bot.username} budget BOB-ELSEWHERE`, { chat: -200 });
    await say(stage, BOB, "budget BOB-ASIDE", { chat: GROUP });
    const marks = async (who: number, chat?: number) =>
      [...new Set((await recall(stage, who, "budget", chat)).match(/(ANN|BOB)-[A-Z]+/g))].sort();
    expect(await marks(ANN)).toEqual(["ANN-GROUP", "ANN-PRIVATE"]);
    expect(await recall(stage, ANN, "Echo")).not.toMatch(/Echo: budget ANN-GROUP/);
    expect(await marks(BOSS)).toEqual([]);
    expect(await marks(ANN, GROUP)).toEqual(["ANN-GROUP", "BOB-GROUP"]);
    await stage.services.store.transact((tx) => moveChat(tx, "telegram", String(GROUP), "-300"));
    expect(await marks(BOSS, -300)).toEqual(["ANN-GROUP", "BOB-GROUP"]);
  });

  it("keeps a job's many answers from crowding out what a person said, and gives the newest", async () => {
    const stage = await startStage();
    await say(stage, ANN, "I think that the nightly backup should move to another disk some time next month");
    await say(stage, ANN, order("jobs_create", { prompt: "backup ok", every: "1h" }));
    await stage.advance(3_600_000);
    await stage.telegram.sees(ANN, "Echo: ");
    await stage.settled();
    await stage.db.$executeRaw`
      INSERT INTO history ("sessionId", "runId", speaker, text, "createdAt")
      SELECT "sessionId", "runId", speaker, 'backup number' || n, "createdAt"
      FROM history, generate_series(1000, 1999) n WHERE speaker = 'job' ORDER BY n`;
    await stage.advance(0);
    const found = await recall(stage, ANN, "backup");
    expect(found).toContain("another disk");
    expect(found).toContain("number1999");
    expect(found.match(/jobOf/g)?.length).toBeLessThanOrEqual(6);
  });

  it("has nothing to search for a job whose answer goes to someone else", async () => {
    const stage = await startStage();
    await say(stage, BOSS, "salaries MARKER");
    const prompt = `Please:\n${order("history_search", { query: "salaries" })}`;
    await stage.api("POST", "/api/jobs", { id: "j", agent: "griffin", prompt, every: "1h", deliverTo: "ann" });
    await stage.api("POST", "/api/jobs/j/run");
    expect((await stage.telegram.sees(ANN, "no history to search")).text).not.toContain("MARKER");
  });
});

describe("history goes", () => {
  async function spoken() {
    const stage = await startStage();
    await say(stage, ANN, "plans MARKER");
    await sayInGroup(stage, ANN, "plans MARKER");
    await say(stage, ANN, "aside MARKER", { chat: GROUP });
    await say(stage, BOB, "plans of Bob");
    return stage;
  }

  it("with age, though its session goes on", async () => {
    const stage = await spoken();
    await stage.advance(91 * DAY_MS);
    expect(await recall(stage, ANN, "plans")).toMatch(NOTHING);
  });

  it("with its person", async () => {
    const stage = await spoken();
    await stage.api("DELETE", "/api/people/ann");
    expect(await recall(stage, BOB, "plans", GROUP)).toMatch(NOTHING);
  });

  it("from everywhere when its person erases it, and nobody else's does", async () => {
    const stage = await spoken();
    const { telegram, db } = stage;
    await say(stage, ANN, "/forget");
    const card = await telegram.sees(ANN, "Erase your history?");
    expect(await telegram.taps(BOB, card, "Erase my history")).toMatch(/not yours/);
    await telegram.taps(ANN, card, "Erase my history");
    await telegram.sees(ANN, "Your history is erased");
    const tables = await db.$queryRaw<
      { name: string }[]
    >`SELECT tablename::text AS name FROM pg_tables WHERE schemaname = 'public'`;
    for (const { name } of tables)
      expect(await db.$queryRawUnsafe(`SELECT 1 FROM ${name} t WHERE t::text ILIKE '%MARKER%'`), name).toEqual([]);
    expect(await recall(stage, ANN, "plans")).toMatch(NOTHING);
    expect(await recall(stage, BOB, "plans")).toContain("plans of Bob");
  });
});
