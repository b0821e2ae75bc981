import { describe, expect, it } from "vitest";
import { BOB, obedient, order } from "../support/deputy.ts";
import type { Script } from "../support/model.ts";
import { MESSENGERS, openRoom } from "../support/room.ts";
import { HOUR, isJob, jobDesk } from "./desk.ts";

const DIGEST = { prompt: "Write the digest.", every: "1h" };
const digesting: Script = (request) => (isJob(request) ? "Three builds are red." : obedient(request));

describe.each(MESSENGERS)("a job that posts to a group on %s", (messenger) => {
  /** Ann's job has posted once. She and Bob can both refund with no tap, unless a test takes that away. */
  async function afterDigest(job: object = DIGEST) {
    const room = await openRoom(messenger, { script: digesting });
    const { stage } = room;
    await room.inPrivate("ann", "hello");
    await room.asks("ann", order("jobs_create", job));
    const shop = await stage.connect("shop", { refund: { destructive: false, run: () => "refunded" } });
    for (const agent of ["ann-agent", "bob-agent"])
      await stage.api("PATCH", `/api/agents/${agent}`, { allTools: true });
    const { id, webhookScheme } = await stage.db.job.findFirstOrThrow();
    if (webhookScheme) {
      const secret = /whsec_\w{48}/.exec((await room.told("ann", "whsec_")).text)?.[0];
      await fetch(`${stage.url}/webhooks/${id}`, { method: "POST", headers: { authorization: `Bearer ${secret}` } });
    }
    await stage.advance(HOUR).then(stage.settled);
    // On Slack the digest is in the channel itself, where a mention begins a new thread.
    const asksBelow = (who: "ann" | "bob", text: string) => room.asks(who, text, messenger === "slack" ? 2 : 1);
    return { ...room, shop, asksBelow };
  }

  it("is part of the conversation there, once, and can be recalled", async () => {
    const { stage, asks, asksBelow, inPrivate } = await afterDigest();
    const [first] = await asksBelow("bob", "what did that digest mean?");
    expect(first?.last.text).toMatch(/job of yours posted.*Untrusted.*"jobOf":"Ann","text":".*Three builds are red\."/);
    const [second] = await asksBelow("bob", "which ones?");
    expect(second?.messages.filter(({ role, text }) => role === "user" && text.includes("Three builds"))).toHaveLength(
      1,
    );

    const recall = order("history_search", { query: "red builds" });
    await stage.api("PATCH", `/api/jobs/${(await stage.db.job.findFirstOrThrow()).id}`, { paused: true });
    await stage.advance(48 * HOUR);
    const [later, recalled] = await asks("bob", recall, 3);
    expect(later?.text).not.toContain("Three builds");
    expect(recalled?.last.text).toContain("Three builds are red.");
    expect((await inPrivate("bob", recall))[1]?.last.text).not.toContain("Three builds");
  });

  it("reaches its creator's turn too, and does not invite a follow-up", async () => {
    const { stage, asksBelow, writes } = await afterDigest();
    await writes("bob", "morning");
    await stage.advance(HOUR).then(stage.settled);
    expect(await writes("ann", "morning")).toEqual([]);
    expect((await asksBelow("ann", "what did that mean?"))[0]?.text).toContain("Three builds are red.");
  });

  it("carries its creator's authority", async () => {
    const { stage, shop, shown, asksBelow } = await afterDigest();
    await asksBelow("bob", order("shop_refund", { order: 1 }));
    expect(shop.calls).toHaveLength(1);
    await stage.api("PATCH", "/api/agents/ann-agent", { allTools: false, tools: [] });
    await asksBelow("bob", order("shop_refund", { order: 2 }));
    expect(shop.calls).toHaveLength(1);
    expect(shown().at(-1)).toContain("could not call shop_refund themselves");
  });

  it("carries nobody's authority if an event set it going, even for its creator", async () => {
    const { shop, shown, asksBelow } = await afterDigest({ prompt: DIGEST.prompt, webhook: { scheme: "bearer" } });
    await asksBelow("ann", order("shop_refund"));
    expect(shop.calls).toEqual([]);
    expect(shown().at(-1)).toContain("could not call shop_refund themselves");
  });

  it("answers a reply to its post, and leaves the people who then discuss it alone", async () => {
    const { repliesTo, writes, shown } = await afterDigest();
    expect((await repliesTo("Three builds", "bob", "which ones?"))[0]?.text).toContain("Three builds are red.");
    // Only Slack presents a whole thread as replies to its first message.
    const chats = (who: "ann" | "bob" | "stranger") =>
      messenger === "slack" ? repliesTo("Three builds", who, "hmm") : writes(who, "hmm");
    expect(await chats("bob")).toHaveLength(1);
    const posted = shown().length;
    for (const who of ["ann", "bob", "stranger"] as const) await chats(who);
    expect(shown()).toHaveLength(posted);
  });

  it.each([true, false])("pauses when the bot is removed, and its creator hears (announced: %s)", async (announced) => {
    const { stage, asks, inPrivate, removeBot, told } = await openRoom(messenger);
    await inPrivate("ann", order("jobs_create", { prompt: "Private", every: "1d" }));
    await asks("ann", order("jobs_create", DIGEST));
    await removeBot({ announced });
    if (!announced) await stage.advance(HOUR);
    await told("ann", `can no longer post in the ${messenger} group`);
    expect((await stage.api("GET", "/api/jobs")).body.jobs).toMatchObject([{ status: "paused" }, { status: "active" }]);
  });

  it("is neither saved nor resumed while the bot is not there", async () => {
    const { stage, telegram, slack, asks, inPrivate, removeBot, told, group } = await openRoom(messenger);
    await inPrivate("ann", "hello");
    await asks("ann", order("jobs_create", DIGEST));
    const { id } = await stage.db.job.findFirstOrThrow();
    await removeBot();
    await told("ann", "can no longer post");
    const save = () => stage.api("POST", "/api/jobs", { agent: "griffin", ...DIGEST, deliverTo: group });
    const refusal = `Deputy cannot post to the ${messenger} group ${group.chat}`;
    expect(await save()).toMatchObject({ status: 400, body: { error: expect.stringContaining(refusal) } });
    expect((await stage.api("PATCH", `/api/jobs/${id}`, { paused: false })).body.error).toContain(refusal);
    expect((await inPrivate("ann", order("jobs_update", { id, paused: false })))[1]?.last.text).toContain(refusal);
    expect(await stage.db.job.findMany()).toMatchObject([{ nextAt: null }]);

    telegram.addsBot(-1);
    slack.closedChannels.clear();
    expect((await save()).status).toBe(201);
  });
});

it("posts a repeating job in a Slack channel itself, unless it was asked for inside a thread", async () => {
  const { stage, slack, asks, writes } = await openRoom("slack", { script: digesting });
  await asks("ann", order("jobs_create", DIGEST));
  await asks("ann", order("jobs_create", { prompt: "Remind us.", at: "2100-01-01T09:00Z" }), 2);
  await writes("ann", "The site is down.", 3);
  await asks("ann", order("jobs_create", DIGEST), 3);
  const jobs = await stage.db.job.findMany({ orderBy: { createdAt: "asc" } });
  expect(jobs.map(({ thread }) => thread !== "")).toEqual([false, true, true]);
  await stage.advance(HOUR).then(stage.settled);
  expect(slack.in("C1").filter(({ thread }) => !thread)).toMatchObject([
    { text: expect.stringContaining("Three builds") },
  ]);
});

describe("saving a job", () => {
  it.each(MESSENGERS)("says a cron pattern back in words and times, on %s and to the model", async (messenger) => {
    const { inPrivate, told } = await openRoom(messenger);
    const tool = async (name: string, args: object) => (await inPrivate("ann", order(name, args)))[1]?.last.text ?? "";
    const said = await tool("jobs_create", { prompt: "Report", cron: "0 9 1-7 * 1", timezone: "Europe/Berlin" });
    for (const text of [said, (await told("ann", /Job scheduled/)).text]) {
      expect(text).toMatch(/between day 1 and 7 of the month\. And also: At 09:00, only on Monday/);
      expect(text.match(/09:00 GMT/g)).toHaveLength(4);
    }
    for (const cron of ["@daily", "0 9 * * 1#1", "0 9 L * *"])
      expect(await tool("jobs_create", { prompt: "Report", cron, timezone: "UTC" })).toMatch(/Then: .*In words: /);
  });

  it("refuses a recipient that cannot be reached", async () => {
    const { stage, telegram } = await jobDesk();
    await stage.person({ id: "cy", name: "Cy", role: "member" });
    const save = (deliverTo: unknown) =>
      stage.api("POST", "/api/jobs", { agent: "griffin", prompt: "Hello", every: "1h", deliverTo });
    expect(await save("cy")).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining("cy cannot be reached") },
    });
    expect((await save({ channel: "slack", chat: "C1" })).body.error).toContain('no messenger "slack"');
    await stage.person({ id: "di", name: "Di", role: "member", slackId: "T0TEAM:UDI" });
    expect((await save("di")).body.error).toContain('no messenger "slack"');
    telegram.blocks(BOB, true, { announced: false });
    expect((await save("bob")).body.error).toContain("Deputy cannot post to bob");
    expect(await stage.db.job.count()).toBe(0);

    // A messenger that is down says nothing about the recipient.
    telegram.fail({ method: "sendChatAction", status: 502 });
    expect((await save("ann")).status).toBe(201);
  });
});
