import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { backUp } from "../../src/db/backup.ts";
import { withConnection } from "../../src/db/connection.ts";
import { openSignals } from "../../src/db/listener.ts";
import { LEDGER, type Migration, migrate, readMigrations } from "../../src/db/migrate.ts";
import { restore } from "../../src/db/restore.ts";
import { secretMark } from "../../src/db/secret.ts";
import { afterTest, emptyDatabase, freshDatabase, silent, sql, tempFolder } from "../support/database.ts";
import { until } from "../support/until.ts";

const secret = "the-secret-of-the-install";
const newFile = (): string => join(tempFolder(), "deputy.backup");

const BANK: Migration = {
  name: "0001_bank",
  checksum: "1",
  sql: `CREATE TYPE "Kind" AS ENUM ('plain');
    CREATE TABLE "owners" (id int PRIMARY KEY, kind "Kind", balance int, twice int GENERATED ALWAYS AS (balance * 2) STORED);
    CREATE TABLE "deposits" (id bigserial PRIMARY KEY, owner int REFERENCES owners, note text);
    CREATE FUNCTION credit() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN UPDATE owners SET balance = balance + 1 WHERE id = NEW.owner; RETURN NEW; END';
    CREATE TRIGGER credit AFTER INSERT ON deposits FOR EACH ROW EXECUTE FUNCTION credit();
    INSERT INTO owners VALUES (0, 'plain', 0), (1, 'plain', 0), (2, 'plain', 0)`,
};
const RENAME: Migration = { name: "0002_rename", checksum: "2", sql: "ALTER TABLE deposits RENAME note TO memo" };

async function bank(deposits: number): Promise<string> {
  const url = await emptyDatabase();
  await withConnection(url, (client) => migrate(client, [BANK]));
  await sql(url, "INSERT INTO deposits (owner, note) SELECT 0, md5(n::text) FROM generate_series(1, $1) n", [deposits]);
  return url;
}

async function contents(url: string): Promise<Record<string, unknown>> {
  const tables = await sql(
    url,
    "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> $1 ORDER BY 1",
    [LEDGER],
  );
  const columns = tables.map(
    ({ tablename }) => `ARRAY(SELECT md5(t::text) FROM "${String(tablename)}" t ORDER BY 1) AS "${String(tablename)}"`,
  );
  return { ...(await sql(url, `SELECT ${columns.join()}`))[0] };
}

async function install(): Promise<{ url: string; file: string }> {
  const url = await freshDatabase();
  await sql(url, "INSERT INTO settings VALUES ('secret', to_jsonb($1::text))", [secretMark(secret)]);
  await sql(url, "INSERT INTO people (id, name, role) VALUES ('ada', $1, 'owner')", ["\\.\n\t\\N \r سلام 😀"]);
  await sql(url, `INSERT INTO identities (channel, "userId", "personId") VALUES ('telegram', '1', 'ada')`);
  await sql(url, `INSERT INTO outbox (channel, chat, message, data) VALUES ('telegram', '1', '{"a": "\\n"}', $1)`, [
    Buffer.from(Array.from({ length: 1_500_000 }, (_, index) => (index * index) % 251)),
  ]);
  const file = newFile();
  await backUp({ url, file });
  return { url, file };
}

it("restores every row as it was, from a private file that does not hold the secret", async () => {
  const { url, file } = await install();
  const target = await emptyDatabase();
  const done: number[] = [];
  const summary = await restore({ url: target, file, secret, onProgress: (progress) => done.push(progress.done) });

  expect(await contents(target)).toEqual(await contents(url));
  expect(summary.rows).toBe(4);
  expect(done.at(-1)).toBe(1);
  expect(await withConnection(target, migrate)).toEqual([]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(gunzipSync(readFileSync(file)).includes(secret)).toBe(false);
});

it("copies one moment while writers are busy, and keeps keys, triggers and sequences working", async () => {
  const url = await bank(500);
  const stop = new AbortController();
  let written = 0;
  const writers = [1, 2].map((owner) =>
    withConnection(url, async (client) => {
      for (; !stop.signal.aborted; written++) await client.query("INSERT INTO deposits (owner) VALUES ($1)", [owner]);
    }),
  );
  await until(() => written > 10);
  const file = newFile();
  const seen: { done: number; written: number }[] = [];
  await backUp({ url, file, onProgress: ({ done }) => seen.push({ done, written }) }, [BANK]);
  stop.abort();
  await Promise.all(writers);
  expect(seen.at(-1)?.done).toBe(1);
  expect(seen.at(-1)?.written).toBeGreaterThan(seen[0]?.written ?? Infinity);

  const target = await emptyDatabase();
  await restore({ url: target, file, secret }, [BANK]);
  await sql(target, "INSERT INTO deposits (owner) VALUES (1)");
  expect(
    await sql(
      target,
      "SELECT twice = 2 * (SELECT count(*) FROM deposits WHERE owner = owners.id) AS balanced FROM owners",
    ),
  ).toEqual(Array.from({ length: 3 }, () => ({ balanced: true })));
  await expect(sql(target, "INSERT INTO deposits (owner) VALUES (9)")).rejects.toThrow(/foreign key/);
});

it("migrates an older backup on, even over a newer database, and leaves others' tables alone", async () => {
  const url = await bank(1);
  await sql(url, "CREATE TABLE theirs AS SELECT 7 AS n");
  const file = newFile();
  await backUp({ url, file }, [BANK, RENAME]);
  await withConnection(url, (client) => migrate(client, [BANK, RENAME]));
  await sql(url, "DELETE FROM deposits");

  await restore({ url, file, secret, overwrite: true }, [BANK, RENAME]);
  expect(await sql(url, "SELECT length(memo), n FROM deposits, theirs")).toEqual([{ length: 32, n: 7 }]);
});

it("refuses a backup that is newer than itself", async () => {
  const { file } = await install();
  await expect(restore({ url: await emptyDatabase(), file, secret }, readMigrations().slice(0, -1))).rejects.toThrow(
    /backup is newer than this Deputy/,
  );
});

it("replaces what a first start seeds, and anything more only when told to", async () => {
  const { url: source, file } = await install();
  const url = await freshDatabase();
  await sql(url, "INSERT INTO agents (id, label, domain, instructions, callers) VALUES ('griffin', '', '', '', '{}')");
  await sql(url, `INSERT INTO invitations (id, kind, "expiresAt") VALUES ('code', 'owner', now())`);
  await restore({ url, file, secret });

  await sql(url, "UPDATE people SET name = 'Changed'");
  await expect(restore({ url, file, secret })).rejects.toThrow(
    /already holds data \(identities, outbox, people\).*--overwrite/,
  );
  expect(await sql(url, "SELECT name FROM people")).toEqual([{ name: "Changed" }]);
  await restore({ url, file, secret, overwrite: true });
  expect(await contents(url)).toEqual(await contents(source));
});

it("changes nothing when the file is cut short, damaged, foreign or missing", async () => {
  const url = await bank(3000);
  const file = newFile();
  await backUp({ url, file }, [BANK]);
  await sql(url, "DELETE FROM deposits WHERE id > 5");
  const before = await contents(url);
  const whole = readFileSync(file);
  const flipped = (at: number): Uint8Array => whole.map((byte, index) => (index === at ? byte ^ 1 : byte));
  const cases: [Uint8Array, RegExp][] = [
    ...[40, whole.length >> 1, whole.length - 1].map((end): [Uint8Array, RegExp] => [
      whole.subarray(0, end),
      /cut short/,
    ]),
    [flipped(whole.length >> 1), /damaged/],
    [flipped(whole.length - 6), /damaged/],
    [gzipSync(gunzipSync(whole).subarray(0, -4)), /cut short/],
    [Buffer.from("-- PostgreSQL database dump"), /not a Deputy backup/],
    [gzipSync("-- PostgreSQL database dump"), /not a Deputy backup/],
  ];
  for (const [bytes, message] of cases) {
    writeFileSync(file, bytes);
    await expect(restore({ url, file, secret, overwrite: true }, [BANK])).rejects.toThrow(message);
  }
  await expect(restore({ url, file: newFile(), secret })).rejects.toThrow(/Cannot read .*ENOENT/);
  expect(await contents(url)).toEqual(before);
});

it("refuses while Deputy runs on the database", async () => {
  const { url, file } = await install();
  const signals = await openSignals(url, silent);
  afterTest(() => signals.close());
  await expect(restore({ url, file, secret, overwrite: true })).rejects.toThrow(/Deputy is running/);
});

it("says what to do when the secret differs, and goes on only when told to", async () => {
  const { file } = await install();
  const options = { url: await emptyDatabase(), file, secret: "another-secret-entirely" };
  await expect(restore(options)).rejects.toThrow(/another DEPUTY_SECRET.*secrets\.json.*--ignore-secret/);
  await expect(restore({ ...options, ignoreSecret: true })).resolves.toMatchObject({ rows: 4 });
});

it("keeps the last backup when the next is stopped, and never replaces another file", async () => {
  const { url, file } = await install();
  const last = readFileSync(file);
  const stop = new AbortController();
  const onProgress = ({ table }: { table: string }): void => (table === "outbox" ? stop.abort() : undefined);
  await expect(backUp({ url, file, signal: stop.signal, onProgress })).rejects.toThrow(/aborted/);
  expect(readdirSync(dirname(file))).toEqual(["deputy.backup"]);
  expect(last.equals(readFileSync(file))).toBe(true);

  writeFileSync(file, "notes");
  await expect(backUp({ url, file })).rejects.toThrow(/not a Deputy backup/);
  await expect(backUp({ url, file: join(newFile(), "below") })).rejects.toThrow(/Cannot write .*ENOENT/);
  await expect(backUp({ url: await emptyDatabase(), file: newFile() })).rejects.toThrow(/nothing to back up/);
});
