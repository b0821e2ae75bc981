import type pg from "pg";
import { Problem } from "../input/problem.ts";
import { clientConfig, connect, hangUp, PooledClient, SILENCE_MS } from "./connection.ts";
import { LOCKS } from "./locks.ts";
import { toNotices } from "./notices.ts";
import type { Signal } from "./signals.ts";

const CHANNEL = "deputy_signals";

/** With the time between pings, less than `SILENCE_MS`: a leader that is cut off stops before another starts. */
const ANSWER_WITHIN_MS = 4000;

const SESSION = { idle_session_timeout: SILENCE_MS, tcp_user_timeout: SILENCE_MS, synchronous_commit: "off" };

const OTHERS = `SELECT FROM pg_locks
  WHERE locktype = 'advisory' AND classid = 0 AND objid = $1 AND objsubid = 1 AND pid <> pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

/** One connection to the other processes on this database. It takes one call at a time. */
export interface SignalConnection {
  client: pg.Client;
  /** Whether another process is there to hear a signal. */
  hasCompany: boolean;
  send(signals: Signal[]): Promise<void>;
  /** Keeps the connection from being timed out, and notices when the other processes have gone. */
  ping(): Promise<void>;
}

/** `onBroken` may be called more than once. */
export async function openSignalConnection(
  url: string,
  onNotice: (payload: string) => void,
  onBroken: (error: Error) => void,
): Promise<SignalConnection> {
  const client = new PooledClient({ ...clientConfig(url), query_timeout: ANSWER_WITHIN_MS }).on("error", onBroken);
  let heard = 0;

  async function countCompany(): Promise<void> {
    const heardBefore = heard;
    const { rows } = await client.query(OTHERS, [LOCKS.running]);
    connection.hasCompany = rows.length > 0 || heard > heardBefore;
  }

  const connection: SignalConnection = {
    client,
    hasCompany: false,
    async send(signals) {
      await client.query("SELECT pg_notify($1, notice) FROM unnest($2::text[]) notice", [CHANNEL, toNotices(signals)]);
    },
    async ping() {
      await (connection.hasCompany ? countCompany() : client.query(""));
    },
  };

  try {
    await connect(client, url, SESSION);
    const { rows } = await client.query<{ pid: number }>(
      "SELECT pg_backend_pid() AS pid WHERE pg_try_advisory_lock_shared($1)",
      [LOCKS.running],
    );
    const [self] = rows;
    if (!self)
      throw new Problem("conflict", "A backup is being restored into this database. Try again when it is done.");
    client.on("notification", ({ processId, payload }) => {
      if (processId === self.pid) return;
      heard++;
      connection.hasCompany = true;
      onNotice(payload ?? "");
    });
    await client.query(`LISTEN ${CHANNEL}`);
    // Earlier processes learn of this one from an empty batch, and it learns of them from their locks.
    await connection.send([]);
    await countCompany();
    return connection;
  } catch (error) {
    await hangUp(client);
    throw error;
  }
}
