import { expect, it } from "vitest";
import { createIntake } from "../../src/chat/intake.ts";
import type { Inbound } from "../../src/chat/messenger.ts";
import { sql } from "../support/database.ts";
import { ANN, startStage } from "../support/deputy.ts";

const envelope = { from: { userId: String(ANN), name: "Ann" }, at: { channel: "telegram", chat: String(ANN) } };
const message = (key: number, text = `m${key}`): Inbound => ({
  ...envelope,
  key: String(key),
  kind: "message",
  addressed: true,
  said: { messageId: String(key), text, quotes: [], attachments: [] },
});

/** With no worker, whatever is accepted stays in its run's inbox. */
async function gatewayOnly() {
  const stage = await startStage();
  await stage.stop();
  const intake = createIntake((await stage.launch("gateway")).services);
  const query = (text: string) => sql(stage.env.DATABASE_URL, text);
  return {
    telegram: stage.telegram,
    query,
    accept: async (...all: Inbound[]) =>
      (await Promise.allSettled(all.map((one) => intake.accept(one)))).map(({ status }) => status),
    inboxes: async () =>
      (
        await query(`SELECT jsonb_path_query_array(inbox, '$[*].news.said.text') AS t FROM runs ORDER BY "queuedAt"`)
      ).map(({ t }) => t),
  };
}

it("takes a flood in order up to the limit and refuses the rest once, in two commits", async () => {
  const { accept, inboxes, query, telegram } = await gatewayOnly();
  const keys = Array.from({ length: 250 }, (_, index) => index);
  await accept(...keys.map((key) => message(key)));

  expect(await inboxes()).toEqual([keys.slice(0, 200).map((key) => `m${key}`)]);
  await telegram.sees(ANN, "200 of your messages are waiting");
  expect(await query("SELECT count(*)::int FROM outbox")).toEqual([{ count: 1 }]);
  expect(
    await query("SELECT count(*)::int FROM receipts WHERE key LIKE 'telegram:%' GROUP BY xmin::text ORDER BY 1"),
  ).toEqual([{ count: 50 }, { count: 200 }]);
});

it("takes each message of a batch once, and keeps a command in its place", async () => {
  const { accept, inboxes } = await gatewayOnly();
  await accept(message(2));
  const afresh: Inbound = { ...envelope, key: "new", kind: "command", name: "new", argument: "" };
  await accept(message(1), message(2), message(3), message(3), afresh, message(4), message(5));
  expect(await inboxes()).toEqual([
    ["m2", "m1", "m3"],
    ["m4", "m5"],
  ]);
});

it("keeps the messages ahead of one that cannot be saved", async () => {
  const { accept, inboxes, query } = await gatewayOnly();
  await query("ALTER TABLE runs ADD CHECK (inbox::text NOT LIKE '%unsavable%')");
  const outcomes = await accept(message(1), message(2), message(3, "unsavable"), message(4));
  expect(outcomes).toEqual(["fulfilled", "fulfilled", "rejected", "rejected"]);
  expect(await inboxes()).toEqual([["m1", "m2"]]);
});
