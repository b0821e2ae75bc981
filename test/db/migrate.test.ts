import { expect, it } from "vitest";
import { withConnection } from "../../src/db/connection.ts";
import { type Migration, migrate } from "../../src/db/migrate.ts";
import { emptyDatabase, sql } from "../support/database.ts";

const FIRST: Migration = { name: "0001_first", checksum: "1", sql: "CREATE TABLE a ()" };
const SECOND: Migration = { name: "0002_second", checksum: "2", sql: "CREATE TABLE b ()" };

const run = (url: string, migrations: Migration[]) => withConnection(url, (client) => migrate(client, migrations));

it("applies each migration once when processes start together", async () => {
  const url = await emptyDatabase();
  const applied = await Promise.all([1, 2, 3].map(() => run(url, [FIRST, SECOND])));
  expect(applied.flat()).toEqual([FIRST.name, SECOND.name]);
});

it("undoes a migration that fails, and keeps those before it", async () => {
  const url = await emptyDatabase();
  await expect(run(url, [FIRST, { ...SECOND, sql: `${SECOND.sql}; SELECT 1 / 0` }])).rejects.toThrow(
    /0002_second failed and was undone: division by zero/,
  );
  expect(await sql(url, "SELECT to_regclass('a') AS a, to_regclass('b') AS b")).toEqual([{ a: "a", b: null }]);
  expect(await run(url, [FIRST, SECOND])).toEqual([SECOND.name]);
});

it("refuses a database that is newer than itself, or whose migrations have changed", async () => {
  const url = await emptyDatabase();
  await run(url, [FIRST, SECOND]);
  await expect(run(url, [FIRST])).rejects.toThrow(/database is newer than this Deputy.*0002_second/);
  await expect(run(url, [{ ...FIRST, checksum: "altered" }, SECOND])).rejects.toThrow(/0001_first has changed/);
});

it("refuses a database that cannot hold every script", async () => {
  const url = await emptyDatabase("ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C'");
  await expect(run(url, [FIRST])).rejects.toThrow(/encoding is LATIN1/);
});

it("says whom to make the owner of a database that it may not write to", async () => {
  const url = `${await emptyDatabase()}&options=-c%20role%3Dpg_monitor`;
  await expect(run(url, [FIRST])).rejects.toThrow(/permission denied.*the owner of the database/);
});
