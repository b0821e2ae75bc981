import type { Prisma, PrismaClient } from "./generated/client.ts";
import type { Announcement } from "./signals.ts";

export type Db = Prisma.TransactionClient;

/** A unit of work. */
export interface Tx {
  db: Db;
  now: Date;
  /** Tells this process and the others once the work has committed, and not at all if it rolls back. */
  announce(announcement: Announcement): void;
}

export interface Store {
  db: PrismaClient;
  /** For the statements that every message runs. See `hot-path.ts`. */
  hot: Db;
  /** Deadlines and days follow this clock. Leases follow the database's, which every process shares. */
  now(): Date;
  /** All or nothing. */
  transact<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** For work whose only write is one statement, which is atomic without the two round trips of a transaction. */
  once<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
}

const TRANSACTION_LIMITS = { maxWait: 30_000, timeout: 30_000 };

export function createStore(
  db: PrismaClient,
  now: () => Date,
  publish: (announcement: Announcement) => void,
  hot: Db = db,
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
    once: (work) => announcing((announce) => work({ db: hot, now: now(), announce })),
  };
}
