import pg from "pg";
import { Problem } from "../config/problem.ts";

const CONNECT_WITHIN_MS = 10_000;
/** Postgres hangs up on a process that has been silent for this long, which frees its locks. */
export const SILENCE_MS = 6000;

/** How every connection is made. `settings` apply to the session, after any that the URL gives. */
export function connectionConfig(url: string, settings: Record<string, string | number> = {}): pg.ClientConfig {
  const address = new URL(url);
  const ours = Object.entries({ TimeZone: "UTC", ...settings }).map(([name, value]) => `-c ${name}=${value}`);
  address.searchParams.set("options", [...address.searchParams.getAll("options"), ...ours].join(" "));
  return {
    connectionString: address.href,
    fallback_application_name: "deputy",
    connectionTimeoutMillis: CONNECT_WITHIN_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/** Runs `work` on a connection of its own. Closing it rolls back whatever `work` left open, and frees its locks. */
export async function withConnection<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(connectionConfig(url));
  // A broken connection also fails the query that meets it, which is where it is reported.
  client.on("error", () => {});
  try {
    await connect(client, url);
    return await work(client);
  } finally {
    await client.end();
  }
}

/** A failure names the server and the cause, and never the password. */
export async function connect(client: pg.Client, url: string): Promise<void> {
  await client.connect().catch((error: unknown) => Promise.reject(unreachable(url, error)));
}

function unreachable(url: string, error: unknown): Problem {
  const { host, pathname } = new URL(url);
  // A host with several addresses fails with one error for each.
  const first: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const cause = first instanceof Error ? first.message : "no answer";
  return new Problem(
    "invalid",
    `Cannot connect to Postgres at ${host}${pathname}: ${cause}. Check that it is running and that DATABASE_URL is right.`,
  );
}
