import { Prisma } from "./generated/client.ts";
import type { Sql } from "./store.ts";

/** A read that can share a round trip with others. */
export interface Lookup<T> {
  /** Selects one value, or nothing. */
  sql: Prisma.Sql;
  parse(found: unknown): T;
}

/** Makes several reads in one statement, so they all see the same moment. */
export async function lookUp<Found extends unknown[]>(
  db: Sql,
  ...lookups: { [Index in keyof Found]: Lookup<Found[Index]> }
): Promise<Found> {
  const columns = lookups.map(({ sql }, index) => Prisma.sql`(${sql}) AS ${Prisma.raw(`"${index}"`)}`);
  const [row] = await db.$queryRaw<Record<number, unknown>[]>`SELECT ${Prisma.join(columns)}`;
  return lookups.map((lookup, index) => lookup.parse(row?.[index])) as Found;
}
