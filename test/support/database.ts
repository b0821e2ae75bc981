import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished, TestRunner } from "vitest";
import { createLog } from "../../src/config/log.ts";
import { createClient } from "../../src/db/client.ts";
import { withConnection } from "../../src/db/connection.ts";
import type { Announcement } from "../../src/db/signals.ts";
import { createStore, type Store } from "../../src/db/store.ts";

export const silent = createLog("silent");

/** The URL of a new, migrated database. It is dropped when the test ends, or with the run if made outside a test. */
export function freshDatabase(): Promise<string> {
  return createDatabase("TEMPLATE migrated");
}

/** The same, with no tables. */
export function emptyDatabase(options = ""): Promise<string> {
  return createDatabase(`TEMPLATE template0 ${options}`);
}

async function createDatabase(options: string): Promise<string> {
  const server = inject("postgresUrl");
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  afterTest(() => sql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  await sql(server, `CREATE DATABASE ${name} ${options} STRATEGY file_copy`);
  return Object.assign(new URL(server), { pathname: name }).href;
}

/** The rows of one statement. */
export function sql(url: string, text: string, values?: unknown[]): Promise<Record<string, unknown>[]> {
  return withConnection(url, async (client) => (await client.query(text, values)).rows);
}

/** An empty folder, fit to be a `DEPUTY_HOME`, which is removed when the test ends. */
export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "deputy-test-"));
  afterTest(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export interface TestStore extends Store {
  url: string;
  /** What committed work has announced, in order. */
  announcements: Announcement[];
  /** The clock runs with the real one until it is `set`, and then stands still. `advance` moves it either way. */
  clock: { advance(ms: number): void; set(time: Date | string): void };
}

export async function testStore(): Promise<TestStore> {
  const url = await freshDatabase();
  const db = createClient(url, silent);
  afterTest(() => db.$disconnect());

  const announcements: Announcement[] = [];
  let baseMs = (): number => Date.now();
  let aheadMs = 0;
  const store = createStore(
    db,
    () => new Date(baseMs() + aheadMs),
    (announcement) => announcements.push(announcement),
  );
  const clock: TestStore["clock"] = {
    advance(ms) {
      aheadMs += ms;
    },
    set(time) {
      baseMs = () => new Date(time).getTime();
      aheadMs = 0;
    },
  };
  return { ...store, url, announcements, clock };
}

/** Clean-ups run in reverse order, so whatever a test opens on a database closes before it is dropped. */
export function afterTest(cleanUp: () => unknown): void {
  if (!TestRunner.getCurrentTest()) return;
  onTestFinished(async () => {
    await cleanUp();
  });
}
