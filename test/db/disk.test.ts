import { afterAll, expect, it, vi } from "vitest";
import { checkDisk } from "../../src/db/disk.ts";
import { run } from "../cli/command.ts";
import { sql, tempFolder } from "../support/database.ts";
import { ANN, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

// A process remembers a full disk for a while, and the next file's Deputy must not.
afterAll(() => void vi.resetModules());

it("goes by the free space under an embedded database, and only then", async () => {
  const embedded = { DEPUTY_HOME: tempFolder() };
  const check = (config: typeof embedded, full: number, low: number) => checkDisk(config, new Date(), { full, low });
  expect(await check(embedded, 1, 1)).toBe("ok");
  expect(await check(embedded, 1, Infinity)).toBe("low");
  expect(await check(embedded, Infinity, Infinity)).toBe("full");
  expect(await check({ ...embedded, DATABASE_URL: "postgres://db" }, Infinity, Infinity)).toBe("ok");
});

it("names a full disk in /healthz and in the doctor, and loses no message to it", async () => {
  const stage = await startStage();
  const { DATABASE_URL } = stage.env;
  await sql(
    DATABASE_URL,
    `CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
    CREATE TRIGGER no_room BEFORE INSERT ON receipts EXECUTE FUNCTION no_room()`,
  );
  stage.telegram.says(ANN, "hello");
  await until(() => stage.logs.some(({ event }) => event === "telegram_receiving_failed"));
  expect(await stage.api("GET", "/healthz")).toMatchObject({ status: 503, body: { status: "down", disk: "full" } });
  const { code, stdout } = await run(["doctor"], { ...stage.env, DEPUTY_PORT: new URL(stage.url).port });
  expect(code).toBe(1);
  expect(stdout.match(/^fault .*/gm)).toEqual([expect.stringMatching(/The disk of Postgres at .* is full/)]);

  await sql(DATABASE_URL, "DROP TRIGGER no_room ON receipts");
  await stage.telegram.sees(ANN, "Echo: hello");
  await stage.advance(60_000);
  expect(await stage.api("GET", "/healthz")).toMatchObject({ status: 200, body: { disk: "ok" } });
});
