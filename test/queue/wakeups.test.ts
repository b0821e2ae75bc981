import { createServer } from "node:net";
import { Duplex, Transform } from "node:stream";
import { describe, expect, it } from "vitest";
import { openDatabase } from "../../src/db/open.ts";
import { freePort } from "../../src/db/postgres/port.ts";
import { killPostgres } from "../db/processes.ts";
import { startCounter } from "../support/counter.ts";
import { afterTest, emptyDatabase, freshDatabase, silent, sql, tempFolder } from "../support/database.ts";
import { latch } from "../support/deputy.ts";
import { joinTo, listen } from "../support/proxy.ts";
import { until } from "../support/until.ts";
import { collect, open, testBackend, wakesAgain } from "./backend.ts";

describe("on Postgres", () => {
  // Empty, so that those that open it together also migrate it together.
  testBackend(async () => ({ databaseUrl: await emptyDatabase() }));
});

it("spends three statements on a wake-up: to add it, to fetch it and to finish it", async () => {
  const { url, statements } = await startCounter(await freshDatabase());
  const wakeups = await open({ databaseUrl: url });
  const handled = collect(wakeups);
  for (const id of Array.from({ length: 20 }, (_, index) => `s:${index}`)) {
    wakeups.wake(id);
    await until(() => handled.includes(id));
  }
  const counted = statements.slice(statements.findIndex((text) => text.includes("move_to_completed")));
  // A worker that is still finishing one wake-up may fetch the next with it, or ask whether it has come.
  expect(counted.length).toBeLessThan(20 * 4);
});

it("finds a wake-up that came after a new worker had emptied the queue, and before it listened", async () => {
  const databaseUrl = await freshDatabase();
  const [asked, added] = [latch(), latch()];
  const proxy = createServer((client) => {
    const slowToListen = new Transform({
      transform(chunk: Buffer, _, pass) {
        if (!chunk.includes("LISTEN bullmq_jobs")) return pass(null, chunk);
        asked.open();
        void added.opened.then(() => pass(null, chunk));
      },
    });
    joinTo(Duplex.from({ readable: client.pipe(slowToListen), writable: client }), Number(new URL(databaseUrl).port));
  });
  const gateway = await open({ databaseUrl });
  gateway.wake("s:0");
  await until(async () => (await sql(databaseUrl, "SELECT FROM bullmq.job")).length);
  const url = Object.assign(new URL(databaseUrl), { port: await listen(proxy) });
  const handled = collect(await open({ databaseUrl: url.href }));
  await asked.opened;
  gateway.wake("s:1");
  await gateway.close();
  added.open();
  // The worker's next look is five seconds later.
  await until(() => handled.includes("s:1"), 3000);
});

it("carries on after Postgres is killed", async () => {
  const home = tempFolder();
  const database = await openDatabase({ DEPUTY_HOME: home }, silent);
  afterTest(() => database.close());
  const wakeups = await open({ databaseUrl: database.url });
  const handled = collect(wakeups);
  await wakesAgain(wakeups, handled, "before");

  await killPostgres(home, database.url);
  await wakesAgain(wakeups, handled, "after");
  await expect(wakeups.check()).resolves.toBeUndefined();
});

it("names an unreachable Redis without its password", async () => {
  const redisUrl = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  await expect(open({ databaseUrl: await freshDatabase(), redisUrl })).rejects.toThrow(
    /^(?!.*hunter2)Cannot connect to Redis at 127.0.0.1:\d+: connect ECONNREFUSED/,
  );
});

it("gives back its connections when it is closed before its worker has connected", async () => {
  const databaseUrl = await freshDatabase();
  const wakeups = await open({ databaseUrl });
  collect(wakeups);
  await wakeups.stopWorking();
  await wakeups.check();
  await wakeups.close();
  const others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
  await expect.poll(() => sql(databaseUrl, others), { timeout: 10_000 }).toEqual([]);
});
