import pg from "pg";
import type { Log } from "../config/log.ts";
import { connectionConfig, PooledClient } from "./connection.ts";
import { Prisma } from "./generated/client.ts";
import { statementNamer } from "./statements.ts";
import type { Sql } from "./store.ts";

/** A busy connection costs Postgres about 9 MiB. Three carry more turns a second than one process can make. */
const POOL = { min: 1, max: 3, idleTimeoutMillis: 30_000, connectionTimeoutMillis: 30_000 };

/** Planning these statements costs more than running them. A plan made while a table is empty must suit a full one. */
const SESSION = { plan_cache_mode: "force_generic_plan", enable_seqscan: "off", jit: "off" };

/**
 * The same database, for the SQL that every message or every second runs, all of which finds its rows by an index. It goes
 * straight to a pool of its own: Prisma's client would add a quarter to a turn's CPU, and no turn waits behind a report or
 * a long transaction.
 */
export function openHotPath(url: string, log: Log): { hot: Sql; close(): Promise<void> } {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, BigInt);
  const pool = new pg.Pool({ ...connectionConfig(url, SESSION), ...POOL, types, Client: PooledClient });
  pool.on("error", (error) => log.warn({ error }, "database_connection_lost"));

  const nameOf = statementNamer();
  function send<Row extends object>(strings: TemplateStringsArray, parts: unknown[]): Promise<pg.QueryResult<Row>> {
    const { text, values } = Prisma.sql(strings, ...parts);
    return pool.query({ name: nameOf({ sql: text }), text, values });
  }
  return {
    hot: {
      $queryRaw: async <Rows extends object[]>(strings: TemplateStringsArray, ...parts: unknown[]) =>
        (await send<Rows[number]>(strings, parts)).rows,
      $executeRaw: async (strings, ...parts) => (await send(strings, parts)).rowCount ?? 0,
    },
    close: () => pool.end(),
  };
}
