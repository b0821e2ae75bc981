import { expect, it } from "vitest";
import { openSignals } from "../../src/db/listener.ts";
import { LOCKS } from "../../src/db/locks.ts";
import type { Channel } from "../../src/outbox/channel.ts";
import { deliver } from "../../src/outbox/deliver.ts";
import { post } from "../../src/outbox/post.ts";
import { afterTest, silent, sql, type TestStore, testStore } from "../support/database.ts";
import { latch } from "../support/deputy.ts";
import { startLink } from "../support/link.ts";
import { until } from "../support/until.ts";

/** A gateway whose channel sends each word as a piece of its own, and waits for `held` with one of them in flight. */
async function startGateway(store: TestStore, url: string, held: { word: string; until: Promise<void> }) {
  const gateway = { sent: [] as string[], stopped: false };
  const channel: Channel = {
    name: "words",
    async *send(_, message, resume = "0") {
      const words = message.kind === "answer" ? message.markdown.split(" ") : [];
      for (const [index, word] of [...words.entries()].slice(Number(resume))) {
        gateway.sent.push(word);
        if (word === held.word) await held.until;
        yield { messageId: crypto.randomUUID(), ...(index + 1 < words.length && { resume: String(index + 1) }) };
      }
    },
    edit: async () => {},
    preview: () => ({ intervalMs: 0, show: async () => {}, clear: async () => {} }),
  };
  const signals = await openSignals(url, silent);
  afterTest(() => signals.close());
  signals.lead(async (term) => {
    await deliver({ store, signals, log: silent, channels: new Map([["words", channel]]) }, term);
    gateway.stopped = true;
  });
  return gateway;
}

it.each([
  { what: "messages", answers: ["a", "b", "c", "d"] },
  { what: "pieces of one message", answers: ["a b c d"] },
])("sends no more $what once another leads, even unaware that it has lost the lead", async ({ answers }) => {
  const store = await testStore();
  const to = { channel: "words", chat: "1" };
  await store.transact((tx) =>
    post(tx, ...answers.map((markdown) => ({ to, message: { kind: "answer" as const, markdown } }))),
  );
  const link = await startLink(store.url);
  const [first, second] = [latch(), latch()];
  const old = await startGateway(store, link.url, { word: "b", until: first.opened });
  await until(() => old.sent.includes("b"));

  link.forget();
  const leaders = `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE classid = 0 AND objid = $1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  await sql(store.url, leaders, [LOCKS.leading]);
  const next = await startGateway(store, store.url, { word: "d", until: second.opened });
  await until(() => next.sent.includes("d"));
  first.open();
  await until(() => old.stopped);
  const waiting = await store.db.outbound.findMany({ where: { status: "pending" }, select: { resume: true } });
  second.open();

  expect(old.sent).toEqual(["a", "b"]);
  expect(next.sent).toEqual(["b", "c", "d"]);
  // What the old leader recorded late has not set the new one back.
  expect(waiting).toEqual([{ resume: answers.length === 1 ? "3" : null }]);
});
