import type { Tx } from "./store.ts";

/** "dep" in ASCII, to keep clear of other programs' keys. */
const BASE = 0x64_65_70_00;

/** Advisory locks that last as long as a connection. Postgres keeps a separate set for each database. */
export const LOCKS = {
  migrating: BASE + 1,
  /** Held by the one process that polls the messengers and delivers the outbox. */
  leading: BASE + 2,
  /** Shared by every running process. A restore needs it alone. */
  running: BASE + 3,
};

/** Waits for the lock of this name, and holds it until the transaction ends. Taking it again is harmless. */
export async function lock(tx: Tx, name: string): Promise<void> {
  await tx.db.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${name}, 0))`;
}
