import type { Prisma, PrismaClient } from "./generated/client.ts";
import type { Announcement } from "./signals.ts";

export type Db = Prisma.TransactionClient;

/** Whatever takes plain SQL: Prisma's client, a transaction, or the pool of `hot-path.ts`. */
export interface Sql {
  $queryRaw<Rows extends object[]>(strings: TemplateStringsArray, ...values: unknown[]): Promise<Rows[number][]>;
  /** Resolves with the number of rows. */
  $executeRaw(strings: TemplateStringsArray, ...values: unknown[]): Promise<number>;
}

/** Work that writes with one SQL statement. That is atomic by itself, and may also be part of a transaction. */
export interface Statement {
  db: Sql;
  now: Date;
  /** Tells this process and the others once the work has committed, and not at all if it rolls back. */
  announce(announcement: Announcement): void;
}

/** A transaction. */
export interface Tx extends Statement {
  db: Db;
}

export interface Store {
  db: PrismaClient;
  /** For the statements that every message, or every second, runs. */
  hot: Sql;
  /** Deadlines and days follow this clock. Leases follow the database's, which every process shares. */
  now(): Date;
  /** All or nothing. */
  transact<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** Saves the two round trips of a transaction. */
  statement<T>(work: (statement: Statement) => Promise<T>): Promise<T>;
}

const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 30_000 };

export function createStore(
  db: PrismaClient,
  now: () => Date,
  publish: (announcement: Announcement) => void,
  hot: Sql = db,
): Store {
  async function announcing<T>(work: (announce: Tx["announce"]) => Promise<T>): Promise<T> {
    const announcements: Announcement[] = [];
    const value = await work((announcement) => announcements.push(announcement));
    for (const announcement of announcements) publish(announcement);
    return value;
  }

  return {
    db,
    hot,
    now,
    transact: (work) =>
      announcing((announce) =>
        db.$transaction((inner) => work({ db: inner, now: now(), announce }), TRANSACTION_LIMITS),
      ),
    statement: (work) => announcing((announce) => work({ db: hot, now: now(), announce })),
  };
}
