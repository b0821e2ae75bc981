import { once } from "node:events";
import { expect, it } from "vitest";
import { withConnection } from "../../src/db/connection.ts";
import { type Listener, openSignals } from "../../src/db/listener.ts";
import type { Signal } from "../../src/db/signals.ts";
import { afterTest, freshDatabase, silent, sql } from "../support/database.ts";
import { startLink } from "../support/link.ts";
import { until } from "../support/until.ts";
import { runScript } from "./processes.ts";

async function open(url: string): Promise<Listener & { heard: Signal[] }> {
  const signals = await openSignals(url, silent);
  afterTest(() => signals.close());
  const heard: Signal[] = [];
  for (const topic of ["outbox", "cancelled", "progress"] as const) signals.on(topic, (signal) => heard.push(signal));
  return { ...signals, heard };
}

const outbox = (chat: string): Signal => ({ topic: "outbox", channel: "telegram", chat });

function recordTerms(signals: Listener, events: string[], name: string): void {
  signals.lead(async ({ signal }) => {
    events.push(`${name} leads`);
    await once(signal, "abort");
    events.push(`${name} stops`);
  });
}

const hangUp = (url: string) =>
  sql(
    url,
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
  );

it("tells local listeners at once, whatever one of them throws, until they stop listening", async () => {
  const signals = await open(await freshDatabase());
  const chats: string[] = [];
  signals.on("outbox", () => {
    throw new Error("broken");
  });
  const stop = signals.on("outbox", ({ chat }) => chats.push(chat));
  signals.publish(outbox("1"));
  stop();
  signals.publish(outbox("2"));
  expect(chats).toEqual(["1"]);
});

it("forwards signals of any size once and in order, even as it closes", async () => {
  const url = await freshDatabase();
  const [earlier, later] = [await open(url), await open(url)];
  const text = (delta: string): Signal => ({
    topic: "progress",
    runId: "r",
    to: { channel: "slack", chat: "C" },
    userId: "U",
    step: { kind: "text", delta },
  });
  const sent: Signal[] = [
    ...["same", "same", "😀".repeat(20_000), "a".repeat(50_000), "\0 half \ud83d"].map(text),
    { topic: "cancelled", runIds: Array.from({ length: 2000 }, () => crypto.randomUUID()) },
    ...Array.from({ length: 500 }, (_, index) => outbox(String(index))),
  ];
  for (const signal of sent) later.publish(signal);
  await later.close();
  await until(() => earlier.heard.length >= sent.length);
  expect(earlier.heard).toEqual(sent);
  expect(later.heard).toEqual(sent);
});

it("sends nothing to the database until another process is there", async () => {
  const url = await freshDatabase();
  const alone = await openSignals(url, silent);
  await withConnection(url, async (client) => {
    const notices: unknown[] = [];
    client.on("notification", (notice) => notices.push(notice));
    await client.query("LISTEN deputy_signals");
    alone.publish(outbox("1"));
    await alone.close();
    await client.query("SELECT");
    expect(notices).toEqual([]);
  });
});

it("gives up the lead when its connection breaks, then reconnects, leads and forwards again", async () => {
  const url = await freshDatabase();
  const [first, second] = [await open(url), await open(url)];
  const events: string[] = [];
  recordTerms(first, events, "first");
  await until(() => events.length === 1);

  await hangUp(url);
  await until(() => events.length === 3);
  expect(events).toEqual(["first leads", "first stops", "first leads"]);
  await until(() => {
    first.publish(outbox("1"));
    return second.heard.length > 0;
  });
});

it("lets one process lead, and the next only after the first has finished", async () => {
  const url = await freshDatabase();
  const [first, second] = [await open(url), await open(url)];
  const events: string[] = [];
  recordTerms(first, events, "first");
  await until(() => events.length === 1);
  recordTerms(second, events, "second");
  second.publish(outbox("after its first bid"));
  await until(() => first.heard.length > 0);

  await first.close();
  await until(() => events.length === 3);
  expect(events).toEqual(["first leads", "first stops", "second leads"]);
});

it("waits for a leader that is cut off to notice that Postgres has ended every session", async () => {
  const url = await freshDatabase();
  const link = await startLink(url);
  const [first, second] = [await open(link.url), await open(url)];
  const events: string[] = [];
  recordTerms(first, events, "first");
  await until(() => events.length === 1);
  recordTerms(second, events, "second");

  link.cut();
  await hangUp(url);
  await until(() => events.length === 3, 20_000);
  expect(events).toEqual(["first leads", "first stops", "second leads"]);
  link.close();
});

it("starts leading work again after it fails", async () => {
  const signals = await open(await freshDatabase());
  const terms: AbortSignal[] = [];
  signals.lead(async ({ signal }) => {
    if (terms.push(signal) === 1) throw new Error("broken");
  });
  await until(() => terms.length === 2);
  expect(terms.map(({ aborted }) => aborted)).toEqual([true, false]);
});

it.each(["SIGKILL", "SIGSTOP"] as const)("takes the lead from a process that got %s", async (signal) => {
  const url = await freshDatabase();
  const holder = runScript(`
    const { openSignals } = await import("./build/db/listener.js");
    (await openSignals(${JSON.stringify(url)}, log)).lead(async ({ signal }) => {
      console.log("leads");
      signal.onabort = () => console.log("stops");
    });`);
  await until(() => holder.lines.includes("leads"));
  const events: string[] = [];
  recordTerms(await open(url), events, "next");

  holder.child.kill(signal);
  await until(() => events.length > 0);
  if (signal === "SIGSTOP") {
    holder.child.kill("SIGCONT");
    await until(() => holder.lines.includes("stops"));
  }
  expect(events).toEqual(["next leads"]);
});
