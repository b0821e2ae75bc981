import { setTimeout } from "node:timers/promises";
import type { PgPool } from "bullmq";
import pg from "pg";
import { connectionConfig, withConnection } from "../db/connection.ts";
import { statementNamer } from "../db/statements.ts";
import { ANSWER_WITHIN_MS, type Backend, bullmq, QUEUE, QUEUE_OPTIONS, RETRY_MS } from "./backend.ts";

const { createPostgresBackend, DEFAULT_SCHEMA, Queue, runMigrations, Worker } = bullmq;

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
  await withConnection(url, (client) => runMigrations(client, DEFAULT_SCHEMA));

  const pool = new pg.Pool({
    ...connectionConfig(url, SESSION),
    // The worker listens on one, and everything else takes turns on the other.
    max: 2,
    idleTimeoutMillis: 0,
    query_timeout: ANSWER_WITHIN_MS,
  }).on("error", onError);
  const connection = tuned(pool);

  const queue = new Queue(QUEUE, { ...QUEUE_OPTIONS, connection }, createPostgresBackend).on("error", onError);
  await queue.waitUntilReady();
  return {
    queue,
    startWorker: (handle, options) =>
      new Worker(QUEUE, handle, { ...options, connection }, createPostgresBackend).on("error", onError),
    disconnect: () => pool.end(),
  };
}

/** The pool as BullMQ sees it: statements are prepared, and a failure takes a moment. */
function tuned(pool: pg.Pool): PgPool & Pick<pg.Pool, "options"> {
  const nameOf = statementNamer();
  return {
    options: pool.options,
    connect: () => pool.connect(),
    end: () => pool.end(),
    on: () => pool,
    removeAllListeners: () => pool,
    async query<Row>(sql: string, values: readonly unknown[] = []) {
      try {
        return await pool.query<Row & pg.QueryResultRow>({ name: nameOf({ sql }), text: sql, values: [...values] });
      } catch (error) {
        // BullMQ retries most errors at once, which would flood a server that is starting up.
        await setTimeout(RETRY_MS);
        throw error;
      }
    },
  };
}
