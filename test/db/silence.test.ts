import pg from "pg";
import { expect, it } from "vitest";
import { connectionConfig, PooledClient, withConnection } from "../../src/db/connection.ts";
import { afterTest, freshDatabase } from "../support/database.ts";
import { ANN, startStage } from "../support/deputy.ts";
import { startLink } from "../support/link.ts";
import { until } from "../support/until.ts";

const QUIET_MS = 100;

async function openPool() {
  const url = await freshDatabase();
  const link = await startLink(url);
  const pool = new pg.Pool({
    ...connectionConfig(link.url, {}, QUIET_MS),
    max: 1,
    idleTimeoutMillis: 0,
    Client: PooledClient,
  });
  pool.on("error", () => {});
  afterTest(() => pool.end());
  await pool.query("SELECT");
  return { url, link, pool };
}

it("fails a statement whose connection has gone silent, and makes the next on a new one", async () => {
  const { link, pool } = await openPool();
  link.forget();
  await expect(pool.query("SELECT")).rejects.toThrow("Postgres stopped answering");
  expect((await pool.query("SELECT")).rowCount).toBe(1);
});

it("drops a silent connection that nobody is using", async () => {
  const { link, pool } = await openPool();
  link.forget();
  await until(() => pool.totalCount === 0);
  expect((await pool.query("SELECT")).rowCount).toBe(1);
});

it("lets a statement work, or wait for a lock, for as long as it takes", async () => {
  const { url, pool } = await openPool();
  await withConnection(url, async (holder) => {
    await holder.query("SELECT pg_advisory_lock(1)");
    const waiting = pool.query("SELECT pg_advisory_xact_lock(1), pg_sleep($1)", [(QUIET_MS * 5) / 1000]);
    await holder.query("SELECT pg_sleep($1), pg_advisory_unlock(1)", [(QUIET_MS * 10) / 1000]);
    expect((await waiting).rowCount).toBe(1);
  });
});

it("says that it is down while Postgres is silent, and then answers what came meanwhile", async () => {
  const link = await startLink(await freshDatabase());
  const stage = await startStage({ env: { DATABASE_URL: link.url } });
  stage.telegram.says(ANN, "before");
  await stage.telegram.sees(ANN, "Echo: before");
  await stage.settled();

  link.cut();
  stage.telegram.says(ANN, "during");
  expect(await stage.api("GET", "/healthz")).toMatchObject({ status: 503, body: { database: "down", queue: "down" } });
  link.restore();
  await until(async () => (await stage.api("GET", "/healthz")).status === 200);
  await stage.telegram.sees(ANN, "Echo: during");
  expect(stage.telegram.in(ANN).map(({ text }) => text)).toEqual(["Echo: before", "Echo: during"]);
});
