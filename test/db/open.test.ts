import { expect, it } from "vitest";
import { type Database, openDatabase } from "../../src/db/open.ts";
import { freePort } from "../../src/db/postgres/port.ts";
import { afterTest, emptyDatabase, freshDatabase, silent, sql } from "../support/database.ts";

async function open(url: string): Promise<Database> {
  const database = await openDatabase({ DEPUTY_HOME: "unused", DATABASE_URL: url }, silent);
  afterTest(() => database.close());
  return database;
}

it("migrates an outside database, and works in UTC while keeping the URL's other options", async () => {
  const options = encodeURIComponent("-c TimeZone=Asia/Tehran -c work_mem=5MB");
  const { db } = await open(`${await emptyDatabase()}&options=${options}`);
  expect(await db.person.count()).toBe(0);
  expect(await db.$queryRaw`SELECT current_setting('TimeZone') AS zone, current_setting('work_mem') AS memory`).toEqual(
    [{ zone: "UTC", memory: "5MB" }],
  );
});

it("prepares statements, but not one for each length of a list, nor without limit", async () => {
  const { db } = await open(await freshDatabase());
  const prepared = async () => (await db.$queryRaw<unknown[]>`SELECT name FROM pg_prepared_statements`).length;
  for (let length = 1; length <= 60; length++) {
    const ids = Array.from({ length }, (_, index) => `${length}-${index}`);
    await db.receipt.createMany({ data: ids.map((key) => ({ key })) });
    await db.receipt.findMany({ where: { key: { in: ids } } });
  }
  expect(await prepared()).toSatisfy((count: number) => count > 2 && count < 15);
  for (let n = 0; n < 350; n++) await db.$queryRawUnsafe(`SELECT ${n}`);
  expect(await prepared()).toBe(300);
});

it("fails the transaction whose connection breaks, and carries on", async () => {
  const { db, url } = await open(await freshDatabase());
  const broken = db.$transaction(async (tx) => {
    await tx.receipt.create({ data: { key: "lost" } });
    await sql(
      url,
      "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
    );
    await tx.receipt.count();
  });
  await expect(broken).rejects.toThrow();
  expect(await db.receipt.count()).toBe(0);
});

it("names the cause when it cannot connect, and never the password", async () => {
  const wrong = Object.assign(new URL(await freshDatabase()), { password: "hunter2" });
  await expect(open(wrong.href)).rejects.toThrow(/^(?!.*hunter2)Cannot connect.*password authentication failed/);
  wrong.port = String(await freePort());
  await expect(open(wrong.href)).rejects.toThrow(/^(?!.*hunter2)Cannot connect.*ECONNREFUSED/);
});

it("frees the locks of a transaction whose process has stalled, and keeps none of its writes", async () => {
  const url = await freshDatabase();
  const { db } = await open(url);
  const stalled = db.$transaction(
    async (tx) => {
      await tx.receipt.createMany({ data: [{ key: "contested" }, { key: "uncommitted" }] });
      // This waits for the transaction around it.
      await sql(url, "INSERT INTO receipts (key) VALUES ('contested')");
    },
    { timeout: 600_000 },
  );
  await expect(stalled).rejects.toThrow();
  expect(await db.receipt.findMany({ select: { key: true } })).toEqual([{ key: "contested" }]);
});
