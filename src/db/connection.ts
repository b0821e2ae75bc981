import pg from "pg";
import { Problem } from "../input/problem.ts";
import { describeAddress, parseAddress, toClientConfig } from "./address.ts";
import { watchForFullDisk } from "./disk.ts";
import { watchForSilence } from "./silence.ts";

/** A server may have to wake up for a first connection. Later ones give up sooner, and are tried again. */
const CONNECT_WITHIN_MS = 10_000;
const RECONNECT_WITHIN_MS = 5000;
const QUIET_MS = 3000;
/** Postgres hangs up on a process that has been silent for this long, which frees its locks. */
export const SILENCE_MS = 6000;

/** What to do about a failure to connect, by the words of the server, the pooler or Node. */
const FIXES: [RegExp, string][] = [
  [/startup parameter/, "Remove options from DATABASE_URL, and set them with ALTER ROLE … SET."],
  [/does not support SSL/, "Turn on TLS on the server, or remove sslmode from DATABASE_URL."],
  [/altnames|cert's/, "Use a host name that the certificate has, or sslmode=verify-ca, in DATABASE_URL."],
  [/client certificate/, "Add sslcert=<file> and sslkey=<file> to DATABASE_URL."],
  [
    /self.signed|unable to (verify|get)/,
    "Set sslrootcert in DATABASE_URL to the file of the server's certificate authority.",
  ],
  [/password/, "Check the user and the password in DATABASE_URL."],
];

type Settings = Record<string, string | number>;

/** Postgres ends its side of a connection that was lost, which would otherwise keep its place and its locks. */
const POOLED = { idle_session_timeout: 30_000, tcp_user_timeout: SILENCE_MS };

/** The server processes that wait for anything but their client. */
const WORKING = `SELECT pid FROM pg_stat_activity
  WHERE datname = current_database() AND wait_event_type IS DISTINCT FROM 'Client'`;

/** How every pool connects. `settings` apply to the session, after any that the URL gives. */
export function connectionConfig(url: string, settings: Settings = {}, quietMs = QUIET_MS): pg.PoolConfig {
  let asking: Promise<number[] | undefined> | undefined;
  async function isWorking(pid: number | undefined): Promise<boolean> {
    const working = await (asking ??= askWhoWorks(url).finally(() => (asking = undefined)));
    return working?.some((other) => other === pid) ?? true;
  }
  return {
    ...clientConfig(url),
    // oxlint-disable-next-line typescript/no-misused-promises -- the pool awaits it, though its types do not say so
    async onConnect(client) {
      const pid = await applySettings(client, { ...POOLED, ...settings });
      if (client instanceof pg.Client) watchForSilence(client, { quietMs, isWorking: () => isWorking(pid) });
    },
  };
}

export function clientConfig(url: string): pg.ClientConfig {
  return {
    ...toClientConfig(parseAddress(url)),
    fallback_application_name: "deputy",
    connectionTimeoutMillis: CONNECT_WITHIN_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** Nothing, if the server is there and will not say, as when it has no room for another connection. */
async function askWhoWorks(url: string): Promise<number[] | undefined> {
  const client = new PooledClient({ ...clientConfig(url), query_timeout: RECONNECT_WITHIN_MS });
  try {
    await client.connect();
    return (await client.query<{ pid: number }>(WORKING)).rows.map(({ pid }) => pid);
  } catch (error) {
    if (error instanceof pg.DatabaseError) return undefined;
    throw error;
  } finally {
    void hangUp(client);
  }
}

/** By a statement, because a pooler refuses settings that come with the login. Returns the server's process id. */
async function applySettings(client: pg.ClientBase, settings: Settings): Promise<number | undefined> {
  const all = Object.entries({ TimeZone: "UTC", ...settings });
  const calls = all.map(([name, value]) => `set_config('${name}', ${pg.escapeLiteral(String(value))}, false)`);
  const text = `SELECT pg_backend_pid() AS pid, ${calls.join(", ")}`;
  const query: pg.QueryConfig & pg.ClientConfig = { text, query_timeout: RECONNECT_WITHIN_MS };
  return (await client.query<{ pid: number }>(query)).rows[0]?.pid;
}

/** Closes a connection, whether or not the other side is still there. */
export async function hangUp(client: pg.Client): Promise<void> {
  const cutOff = setTimeout(() => client.connection.stream.destroy(), QUIET_MS);
  await client.end();
  clearTimeout(cutOff);
}

/** Runs `work` on a connection of its own. Closing it rolls back whatever `work` left open, and frees its locks. */
export async function withConnection<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(clientConfig(url));
  // A broken connection also fails the query that meets it, which is where it is reported.
  client.on("error", () => {});
  try {
    await connect(client, url);
    return await work(client);
  } finally {
    await hangUp(client);
  }
}

/** Opens a connection that belongs to no pool. A failure names the server, the cause and the fix, and never the password. */
export async function connect(client: pg.Client, url: string, settings: Settings = {}): Promise<void> {
  try {
    await client.connect();
    await applySettings(client, settings);
  } catch (error) {
    // A host with several addresses fails with one error for each.
    const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
    const cause = first instanceof Error ? first.message : "no answer";
    const fix =
      FIXES.find(([words]) => words.test(cause))?.[1] ?? "Check that it is running and that DATABASE_URL is right.";
    throw new Problem("invalid", `Cannot connect to Postgres at ${describeAddress(url)}: ${cause}. ${fix}`);
  }
}

/**
 * For a pool, which listens for a connection's errors only while it is idle. One that broke just as it was lent would
 * otherwise end the process. Its borrower still hears, since its next statement fails.
 */
export class PooledClient extends pg.Client {
  constructor(config?: pg.ClientConfig) {
    // The pool's own limit also covers waiting for a turn, so it is far longer. It hides the password from a spread.
    super({ ...config, password: config?.password, connectionTimeoutMillis: RECONNECT_WITHIN_MS });
    this.on("error", () => {});
    watchForFullDisk(this);
  }
}
