import type { Db, Sql } from "../db/store.ts";
import { RUN_JSON, type Run, statusIn } from "./run.ts";

const LEASE = "3 seconds";
export const RENEW_EVERY_MS = 750;
/** An album or a long paste has no end marker, so its turn waits this long for another part. Each wakes it just after. */
const ALBUM_QUIET = "900 milliseconds";
export const ALBUM_WAKE_MS = 1000;

export interface Claim extends Run {
  attempt: number;
  token: string;
  steps: number;
  crashes: number;
  tags: string[];
}

/** The run was stopped or taken over, so this worker may write no more. */
export class LeaseLost extends Error {}

/** A person's chats have a share of a worker apart from their background work, so that they can still ask about it. */
export const shareOf = ({ root, kind }: Run): string => `${root} ${kind === "chat"}`;

/** Takes a session's next turn: a run whose worker is gone, or else the one that has been queued longest. */
export async function claimTurn(db: Sql, sessionId: string): Promise<Claim | undefined> {
  const [row] = await db.$queryRaw<{ claim: Claim }[]>`
    UPDATE runs SET status = 'running', attempt = attempt + 1, "dueAt" = now() + ${LEASE}::interval,
      crashes = crashes + (status = 'running')::int
    WHERE id = (
        SELECT id FROM runs WHERE "sessionId" = ${sessionId} AND ${statusIn("queued", "running")}
        ORDER BY status = 'running' DESC, "queuedAt" LIMIT 1)
      AND CASE status WHEN 'queued' THEN true WHEN 'running' THEN "dueAt" < now() END
      AND (coalesce(inbox #> '{-1,news,said,album}', inbox #> '{-1,news,said,unfinished}') IS NULL
        OR "queuedAt" < now() - ${ALBUM_QUIET}::interval)
    RETURNING ${RUN_JSON} AS claim`;
  return row?.claim;
}

/** Extends the leases that are still this worker's, and returns their runs' ids. */
export async function renewLeases(db: Db, claims: Claim[]): Promise<Set<string>> {
  // A locked row is being written by its own turn or by a stop. Waiting for it would hold up every other lease.
  const held = await db.$queryRaw<{ id: string }[]>`
    WITH held AS (
      SELECT id FROM runs JOIN unnest(${claims.map(({ id }) => id)}::text[], ${claims.map(({ attempt }) => attempt)}::int[])
        AS mine(id, attempt) USING (id, attempt)
      WHERE status = 'running'
    ), renewed AS (
      UPDATE runs SET "dueAt" = now() + ${LEASE}::interval
      WHERE id IN (SELECT id FROM runs WHERE id IN (SELECT id FROM held) AND ${statusIn("running")} FOR NO KEY UPDATE SKIP LOCKED)
    )
    SELECT id FROM held`;
  return new Set(held.map(({ id }) => id));
}

/** Queues a run again that was claimed and not begun. */
export async function putBack(db: Sql, { id, attempt }: Claim): Promise<void> {
  await db.$executeRaw`
    UPDATE runs SET status = 'queued' WHERE id = ${id} AND attempt = ${attempt} AND ${statusIn("running")}`;
}

/** Lets another worker take over at once. */
export async function releaseLease(db: Db, { id, attempt }: Claim): Promise<void> {
  await db.$executeRaw`
    UPDATE runs SET "dueAt" = now(), crashes = crashes - 1 WHERE id = ${id} AND attempt = ${attempt} AND status = 'running'`;
}

/**
 * The sessions with a dead worker's run, or a turn whose wake-up may be lost. The longer a run has been queued, the
 * longer until it is named again, so that a backlog does not fill the queue with copies.
 */
export async function dueSessions(db: Sql): Promise<string[]> {
  const rows = await db.$queryRaw<{ sessionId: string }[]>`
    WITH due AS (
      SELECT id, "sessionId", status FROM runs
      WHERE status IN ('queued', 'running') AND "dueAt" < now()
      ORDER BY "dueAt" LIMIT 500 FOR NO KEY UPDATE SKIP LOCKED
    ), put_off AS (
      UPDATE runs SET "dueAt" = now() + least(greatest((now() - "queuedAt") / 2, '1 second'), '15 seconds')
      WHERE id = ANY(ARRAY(SELECT id FROM due WHERE status = 'queued'))
    )
    SELECT DISTINCT "sessionId" FROM due`;
  return rows.map(({ sessionId }) => sessionId);
}
