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

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
  }
}

/** Builds `dist/` and `build/` for the tests that spawn Deputy, and starts the run's Postgres with a database named `migrated`. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  execFileSync(process.execPath, [join(PACKAGE_ROOT, "scripts/build.mjs"), "--modules"], { stdio: "inherit" });

  const home = mkdtempSync(join(tmpdir(), "deputy-test-"));
  const server = await startEmbedded(home, createLog("error"));
  await withConnection(server.url, async (client) => {
    // Nothing here has to survive a power cut.
    await client.query("ALTER SYSTEM SET fsync = off");
    await client.query("SELECT pg_reload_conf()");
    await client.query("CREATE DATABASE migrated STRATEGY file_copy");
  });
  await withConnection(Object.assign(new URL(server.url), { pathname: "migrated" }).href, migrate);
  project.provide("postgresUrl", server.url);

  return async () => {
    await server.close();
    rmSync(home, { recursive: true, force: true });
  };
}
