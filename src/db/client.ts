import { PrismaPg } from "@prisma/adapter-pg";
import type pg from "pg";
import type { Log } from "../config/log.ts";
import { connectionConfig } from "./connection.ts";
import { PrismaClient } from "./generated/client.ts";

/** Each connection is a Postgres process, so the pool is small and shrinks soon after a burst. */
const POOL = { min: 1, max: 8, idleTimeoutMillis: 5000, connectionTimeoutMillis: 30_000 };
const MAX_PREPARED = 300;
/** Each length of an IN list or a VALUES list is a statement of its own. */
const LONG_LIST = /IN \((\$\d+, ?){4}|\), ?\(\$\d\d/;

/** A client that connects when first used, and replaces connections that break. `$disconnect` closes them. */
export function createClient(url: string, log: Log): PrismaClient {
  const lost = (error: Error): void => log.warn({ error }, "database_connection_lost");
  const config: pg.PoolConfig = { ...connectionConfig(url), ...POOL };
  const adapter = new PrismaPg(config, {
    onPoolError: lost,
    onConnectionError: lost,
    statementNameGenerator: statementNamer(),
  });
  return new PrismaClient({ adapter });
}

/** A named statement is parsed once for each connection and kept for its life. An empty name keeps nothing. */
function statementNamer(): (query: { sql: string }) => string {
  const names = new Map<string, string>();
  return ({ sql }) => {
    const known = names.get(sql);
    if (known) return known;
    if (names.size >= MAX_PREPARED || LONG_LIST.test(sql)) return "";
    const name = `s${names.size}`;
    names.set(sql, name);
    return name;
  };
}
