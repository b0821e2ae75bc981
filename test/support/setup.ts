import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { createLog } from "../../src/config/log.ts";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { withConnection } from "../../src/db/connection.ts";
import { startEmbedded } from "../../src/db/embedded.ts";
import { migrate } from "../../src/db/migrate.ts";
import { openWakeups } from "../../src/queue/wakeups.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
  }
}

/** Builds `dist/` and `build/` for the tests that spawn Deputy, and starts the run's Postgres with a database named `migrated`. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  execFileSync(process.execPath, [join(PACKAGE_ROOT, "scripts/build.mjs"), "--modules"], { stdio: "inherit" });

  const home = mkdtempSync(join(tmpdir(), "deputy-test-"));
  const log = createLog("error");
  const server = await startEmbedded(home, log);
  await withConnection(server.url, async (client) => {
    // Nothing here has to survive a power cut.
    await client.query("ALTER SYSTEM SET fsync = off");
    await client.query("ALTER SYSTEM SET full_page_writes = off");
    await client.query("SELECT pg_reload_conf()");
    await client.query("CREATE DATABASE migrated STRATEGY file_copy");
  });
  const migrated = Object.assign(new URL(server.url), { pathname: "migrated" }).href;
  await withConnection(migrated, migrate);
  // The queue has migrations of its own, which it applies when it is first opened.
  await (await openWakeups({ databaseUrl: migrated }, log)).close();
  project.provide("postgresUrl", server.url);

  return async () => {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  };
}
