import { setTimeout } from "node:timers/promises";
import {
  assertSchemaCompatibility,
  createPostgresBackend,
  DEFAULT_SCHEMA,
  LATEST_SCHEMA_VERSION,
  type PgPool,
  Queue,
  runMigrations,
  Worker,
} from "bullmq";
import pg from "pg";
import { connectionConfig, PooledClient, withConnection } from "../db/connection.ts";
import { NO_PRIVILEGE } from "../db/migrate.ts";
import { statementNamer } from "../db/statements.ts";
import { Problem } from "../input/problem.ts";
import { ANSWER_WITHIN_MS, type Backend, QUEUE, QUEUE_OPTIONS, RETRY_MS } from "./backend.ts";
import { createProbes } from "./probes.ts";

const SESSION = {
  search_path: DEFAULT_SCHEMA,
  // A wake-up may be lost, so nothing here waits for the disk.
  synchronous_commit: "off",
  // Planning BullMQ's statements costs more than running them. A plan made while the queue is empty must suit a full one.
  plan_cache_mode: "force_generic_plan",
  enable_seqscan: "off",
};

/** The queue in a schema of its own in Deputy's database. */
export async function openPostgresBackend(url: string, onError: (error: Error) => void): Promise<Backend> {
  await withConnection(url, migrateQueue);

  const pool = new pg.Pool({
    ...connectionConfig(url, SESSION),
    Client: PooledClient,
    // The worker listens on one, and everything else takes turns on the other.
    max: 2,
    idleTimeoutMillis: 0,
    query_timeout: ANSWER_WITHIN_MS,
  }).on("error", onError);
  const borrowed = new Set<pg.PoolClient>();
  const connection = tuned(pool, borrowed);

  const queue = new Queue(QUEUE, { ...QUEUE_OPTIONS, connection }, createPostgresBackend).on("error", onError);
  await queue.waitUntilReady();
  return {
    queue,
    startWorker: (handle, options) =>
      new Worker(QUEUE, handle, { ...options, connection }, createPostgresBackend).on("error", onError),
    async disconnect() {
      const ended = pool.end();
      // A worker that is closed while it is still connecting never gives its connection back.
      while (await Promise.race([ended, setTimeout(RETRY_MS, true)]))
        for (const client of borrowed) client.release(true);
    },
  };
}

/** Migrating takes the right to create schemas even when there is nothing to do, so it is tried only when there is. */
async function migrateQueue(client: pg.Client): Promise<void> {
  if ((await assertSchemaCompatibility(client).catch(() => 0)) >= LATEST_SCHEMA_VERSION) return;
  await runMigrations(client, DEFAULT_SCHEMA).catch(async (error: unknown) => {
    if (!(error instanceof pg.DatabaseError)) throw error;
    const { rows } = await client.query<{ sql: string }>(
      "SELECT format('GRANT CREATE ON DATABASE %I TO %I', current_database(), current_user) AS sql",
    );
    const fix = error.code === NO_PRIVILEGE ? ` Have the database's owner run ${rows[0]?.sql}, or set REDIS_URL.` : "";
    throw new Problem("conflict", `The queue could not set up its schema ${DEFAULT_SCHEMA}: ${error.message}.${fix}`);
  });
}

/** The pool as BullMQ sees it: statements are prepared, needless ones are not sent, and a failure takes a moment. */
function tuned(pool: pg.Pool, borrowed: Set<pg.PoolClient>): PgPool & Pick<pg.Pool, "options"> {
  const nameOf = statementNamer();
  const probes = createProbes();
  pool.on("release", (_, client) => borrowed.delete(client));
  return {
    options: pool.options,
    async connect() {
      const client = await pool.connect();
      borrowed.add(client);
      probes.watch(client);
      return client;
    },
    end: () => pool.end(),
    on: () => pool,
    removeAllListeners: () => pool,
    async query<Row>(sql: string, values: readonly unknown[] = []) {
      if (probes.wouldFindNothing(sql)) return { rows: [], rowCount: 0 };
      try {
        return await pool.query<Row & pg.QueryResultRow>({ name: nameOf({ sql }), text: sql, values: [...values] });
      } catch (error) {
        probes.failed();
        // BullMQ retries most errors at once, which would flood a server that is starting up.
        await setTimeout(RETRY_MS);
        throw error;
      }
    },
  };
}
