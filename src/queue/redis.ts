import { Queue, Worker } from "bullmq";
import { Redis } from "ioredis";
import { withConnection } from "../db/connection.ts";
import { LEDGER } from "../db/migrate.ts";
import { Problem } from "../input/problem.ts";
import { ANSWER_WITHIN_MS, type Backend, QUEUE, QUEUE_OPTIONS, RETRY_MS } from "./backend.ts";

/** A worker asks Redis to answer within five seconds even when there is nothing to do. */
const WORKER_SILENCE_MS = 6000;

/** The queue on Redis, under keys that only the processes of this database use. */
export async function openRedisBackend(
  url: string,
  databaseUrl: string,
  onError: (error: Error) => void,
): Promise<Backend> {
  const prefix = `deputy:{${await identifyInstall(databaseUrl)}}`;
  const retryStrategy = (): number => RETRY_MS;
  // A producer fails at once while Redis is away. A worker waits for it to come back.
  const producer = new Redis(url, {
    retryStrategy,
    lazyConnect: true,
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    commandTimeout: ANSWER_WITHIN_MS,
    // A connection that has gone silent is replaced.
    socketTimeout: ANSWER_WITHIN_MS * 2,
  });
  await connect(producer, url);
  producer.on("error", onError);

  const queue = new Queue(QUEUE, { ...QUEUE_OPTIONS, prefix, connection: producer }).on("error", onError);
  await queue.waitUntilReady();
  const connection = { url, retryStrategy, maxRetriesPerRequest: null, socketTimeout: WORKER_SILENCE_MS };
  return {
    queue,
    startWorker: (handle, options) =>
      new Worker(QUEUE, handle, { ...options, prefix, connection }).on("error", onError),
    disconnect: async () => producer.disconnect(),
  };
}

/** The ledger's first id is random, and the same however a process spells the database's address. */
function identifyInstall(databaseUrl: string): Promise<string | undefined> {
  return withConnection(databaseUrl, async (client) => {
    const { rows } = await client.query<{ id: string }>(
      `SELECT id || '-' || current_database() AS id FROM ${LEDGER} ORDER BY migration_name, started_at LIMIT 1`,
    );
    return rows[0]?.id;
  });
}

async function connect(redis: Redis, url: string): Promise<void> {
  // `connect` only says that the connection closed. The reason comes as an event.
  let cause: string | undefined;
  redis.on("error", (error: Error) => (cause ??= error.message));
  try {
    await redis.connect();
  } catch {
    redis.disconnect();
    throw new Problem(
      "invalid",
      `Cannot connect to Redis at ${new URL(url).host}: ${cause?.replace(/\.$/, "") || "no answer"}. Check that it is running and that REDIS_URL is right.`,
    );
  }
}
