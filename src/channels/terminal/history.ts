import { lock } from "../../db/locks.ts";
import type { Store } from "../../db/store.ts";
import type { OwnChat } from "./channel.ts";
import { type ChatEvent, type ChatMessage, Content, type History } from "./wire.ts";

interface Row {
  id: bigint;
  position: bigint;
  editOf: bigint | null;
  runId: string | null;
  message: unknown;
  createdAt: Date;
}

/**
 * Gives each new row of a chat its position. Ids will not do as a cursor, since rows can commit out of their order and
 * a reader would pass over the late one. Positions are given out after the commit, by one reader at a time.
 */
async function placeNewRows(store: Store, { channel, chat }: OwnChat): Promise<void> {
  const waiting = await store.db.$executeRaw`
    SELECT FROM outbox WHERE channel = ${channel} AND chat = ${chat} AND position IS NULL LIMIT 1`;
  if (waiting === 0) return;
  await store.transact(async (tx) => {
    await lock(tx, `history:${channel}:${chat}`);
    await tx.db.$executeRaw`
      WITH placed AS MATERIALIZED (
        SELECT id, nextval(pg_get_serial_sequence('outbox', 'id')) AS position
        FROM (SELECT id FROM outbox WHERE channel = ${channel} AND chat = ${chat} AND position IS NULL ORDER BY id) fresh)
      UPDATE outbox SET position = placed.position FROM placed WHERE outbox.id = placed.id`;
  });
}

export async function readHistory(
  store: Store,
  at: OwnChat,
  { limit, cursor }: { limit: number; cursor?: string },
): Promise<History> {
  const head = await headOf(store, at);
  const before = cursor === undefined ? head + 1n : BigInt(cursor);
  const rows = await store.db.$queryRaw<Row[]>`
    SELECT id, position, "editOf", "runId", "createdAt", coalesce((
      SELECT message FROM outbox edit
      WHERE original."cardKey" IS NOT NULL AND channel = ${at.channel} AND chat = ${at.chat}
        AND id > original.id AND "editOf" = original.id
      ORDER BY position DESC LIMIT 1), message) AS message
    FROM outbox original
    WHERE channel = ${at.channel} AND chat = ${at.chat} AND position < ${before} AND "editOf" IS NULL
    ORDER BY position DESC LIMIT ${limit + 1}`;
  const next = rows.length > limit ? rows[limit - 1]?.position : undefined;
  return { messages: rows.slice(0, limit).map(toMessage), next: next?.toString() ?? null, head: String(head) };
}

export async function headOf(store: Store, at: OwnChat): Promise<bigint> {
  await placeNewRows(store, at);
  const { _max } = await store.db.outbound.aggregate({ where: { ...at }, _max: { position: true } });
  return _max.position ?? 0n;
}

/** What was posted or redrawn after a cursor, oldest first. */
export async function readAfter(
  store: Store,
  at: OwnChat,
  cursor: string,
  limit: number,
): Promise<Extract<ChatEvent, { type: "message" }>[]> {
  await placeNewRows(store, at);
  const rows = await store.db.$queryRaw<Row[]>`
    SELECT id, position, "editOf", "runId", message, "createdAt" FROM outbox
    WHERE channel = ${at.channel} AND chat = ${at.chat} AND position > ${BigInt(cursor)}
    ORDER BY position LIMIT ${limit}`;
  return rows.map((row) => ({
    type: "message",
    cursor: String(row.position),
    redrawn: row.editOf !== null,
    message: toMessage(row),
  }));
}

function toMessage({ id, editOf, runId, message, createdAt }: Row): ChatMessage {
  return {
    id: String(editOf ?? id),
    at: createdAt.toISOString(),
    runId: runId ?? undefined,
    content: Content.parse(message),
  };
}
