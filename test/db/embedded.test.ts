import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { type Server, startEmbedded } from "../../src/db/embedded.ts";
import { afterTest, silent, sql, tempFolder } from "../support/database.ts";
import { until } from "../support/until.ts";
import { killPostgres, postmasterOf, runScript, type Script } from "./processes.ts";

async function start(home: string): Promise<Server> {
  const server = await startEmbedded(home, silent);
  afterTest(() => server.close());
  return server;
}

function startElsewhere(home: string): Script {
  return runScript(`
    const { startEmbedded } = await import("./build/db/embedded.js");
    console.log((await startEmbedded(${JSON.stringify(home)}, log)).url);
    setInterval(() => {}, 1000);`);
}

const isRunning = (home: string): boolean => existsSync(join(home, "postgres/data/postmaster.pid"));

it("gives simultaneous first starts one server, which lives as long as any of them and no longer", async () => {
  const home = tempFolder();
  const starters = [startElsewhere(home), startElsewhere(home)];
  const [url, other] = await Promise.all(starters.map(({ lines }) => until(() => lines[0], 40_000)));
  expect(other).toBe(url);
  expect(readdirSync(join(home, "postgres")).filter((name) => name.includes("draft"))).toEqual([]);
  const postmaster = postmasterOf(home);

  const joined = await start(home);
  for (const starter of starters) await starter.kill();
  const last = startElsewhere(home);
  await until(() => last.lines[0]);
  await joined.close();
  expect(await sql(joined.url, "SHOW fsync")).toEqual([{ fsync: "on" }]);
  expect(postmasterOf(home)).toBe(postmaster);

  await last.kill();
  await until(() => !isRunning(home));
});

it("restarts a killed server at the same address with what was committed, and stops it on closing", async () => {
  const home = tempFolder();
  const { url, close } = await start(home);
  await sql(url, "CREATE TABLE kept AS SELECT 7 AS n");
  await killPostgres(home, url);
  expect(await until(() => sql(url, "SELECT n FROM kept").catch(() => undefined))).toEqual([{ n: 7 }]);

  await close();
  expect(isRunning(home)).toBe(false);
  expect(await sql((await start(home)).url, "SELECT n FROM kept")).toEqual([{ n: 7 }]);
});

it("says why a server will not start", async () => {
  const home = tempFolder();
  await (await start(home)).close();
  writeFileSync(join(home, "postgres/data/PG_VERSION"), "9.6\n");
  await expect(start(home)).rejects.toThrow(/did not start.*incompatible.*server\.log/s);
});

it.runIf(process.getuid?.() === 0)("as root, names the folder that keeps Postgres out", async () => {
  const closed = tempFolder();
  await expect(start(join(closed, "home"))).rejects.toThrow(`no other user may enter ${closed}.`);
});
