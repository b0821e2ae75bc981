import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import * as z from "zod";
import type { Log } from "../config/log.ts";
import { letGoOf } from "../config/memory.ts";
import { readBytes } from "../db/bytes.ts";
import { type Outbound, Prisma } from "../db/generated/client.ts";
import type { Term } from "../db/leadership.ts";
import { lock } from "../db/locks.ts";
import type { Store, Tx } from "../db/store.ts";
import { LARGE_FILE_BYTES } from "../queue/turns.ts";
import { DAY_MS } from "../time/time.ts";
import { Card, notice } from "./card.ts";
import { Address, type Channel, type Outgoing, OWN_CHANNELS, SendError, type Sent } from "./channel.ts";
import { usualChat } from "./chats.ts";
import { moveChat } from "./move-chat.ts";
import { pauseJobsPostingTo } from "./pause-jobs.ts";
import { addressOf, cardTo, post, SECRET_CARD } from "./post.ts";
import type { Previews } from "./previews.ts";

const GIVE_UP_AFTER_MS = DAY_MS;
const MAX_BACKOFF_MS = 5000;
/** For a fault in an adapter, which waiting is unlikely to cure. */
const MAX_UNEXPLAINED_FAILURES = 3;

const Stored = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("answer"), markdown: z.string(), replyTo: z.string().optional() }),
  z.object({ kind: z.literal("card"), card: Card }),
  z.object({ kind: z.literal("file"), name: z.string(), mediaType: z.string(), caption: z.string().optional() }),
]);

const Fallback = z.object({ to: Address, card: Card });

/** A row that waits. A file's bytes are loaded only when its turn comes. */
export type Pending = Omit<Outbound, "data" | "status" | "messageIds" | "position"> & { sizeBytes: number | null };

/** Each is in memory for as long as its upload takes. */
const largeFiles = pLimit(2);

export interface Sending {
  store: Store;
  log: Log;
  previews: Previews;
  term: Term;
}

/** One try at one row. Unless it went out, says how long to wait before the chat's rows are read again. */
export async function sendRow(sending: Sending, channel: Channel, row: Pending): Promise<"sent" | { waitMs: number }> {
  const sizeBytes = row.sizeBytes ?? 0;
  try {
    if (row.editOf !== null) await edit(sending, channel, row, row.editOf);
    else if (sizeBytes < LARGE_FILE_BYTES) await send(sending, channel, row);
    else await largeFiles(() => send(sending, channel, row).finally(() => letGoOf(sizeBytes)));
    return "sent";
  } catch (error) {
    // A failure is for the next leader to meet.
    return { waitMs: sending.term.signal.aborted ? 0 : await handleFailure(sending, row, error) };
  }
}

async function send(sending: Sending, channel: Channel, row: Pending): Promise<void> {
  const stored = Stored.parse(row.message);
  const message: Outgoing = stored.kind === "file" ? { ...stored, data: await dataOf(sending, row) } : stored;
  const handover = row.runId ? await sending.previews.handOver(row.runId) : undefined;
  try {
    const pieces =
      handover?.finish && message.kind === "answer" && row.resume === null
        ? handover.finish(message)
        : channel.send(addressOf(row), message, row.resume ?? undefined);
    let { resume } = row;
    let isWhole = false;
    for await (const piece of pieces) {
      await recordSent(sending, { id: row.id, resume }, piece);
      resume = piece.resume ?? null;
      isWhole = resume === null;
      if (!isWhole && sending.term.signal.aborted) return;
    }
    if (!isWhole) await recordSent(sending, { id: row.id, resume });
    if (row.cardKey?.startsWith(SECRET_CARD) && !OWN_CHANNELS.includes(row.channel))
      await sending.store.db.outbound.deleteMany({ where: { id: row.id } });
    if (!handover) sending.previews.moveDown(addressOf(row));
  } finally {
    handover?.clear();
  }
}

async function dataOf({ store, term }: Sending, { id, channel, sizeBytes }: Pending): Promise<Uint8Array> {
  // Their clients fetch it from the row.
  if (OWN_CHANNELS.includes(channel)) return new Uint8Array();
  if (sizeBytes === null) throw new SendError({ kind: "rejected" }, "The file is no longer stored");
  const data = await readBytes(store.hot, Prisma.sql`outbox WHERE id = ${id} AND ${term.isRunning}`);
  if (!data) throw new SendError({ kind: "wait", ms: 0 }, "The row or the lead went while the file waited");
  return data;
}

async function edit(sending: Sending, channel: Channel, row: Pending, originalId: bigint): Promise<void> {
  const original = await sending.store.db.outbound.findUnique({
    where: { id: originalId },
    select: { status: true, messageIds: true },
  });
  const { card } = z.object({ card: Card }).parse(row.message);
  if (original?.status === "sent") await channel.edit(addressOf(row), original.messageIds, card);
  await recordSent(sending, row);
}

/**
 * Outlasts a database restart, because forgetting a send would repeat it. Ends the term if it turns out to be over.
 * The piece then counts only if the next leader has not got further with the row.
 */
async function recordSent(
  { store, log, term }: Sending,
  before: Pick<Outbound, "id" | "resume">,
  piece?: Sent,
): Promise<void> {
  const resume = piece?.resume ?? null;
  const messageIds = piece ? [piece.messageId] : [];
  for (let tries = 1; ; tries++) {
    try {
      const [outcome] = await store.hot.$queryRaw<{ leads: boolean }[]>`
        WITH term AS (SELECT ${term.isRunning} AS leads), recorded AS (
          UPDATE outbox SET resume = ${resume}, status = ${resume === null ? "sent" : "pending"}::"OutboundStatus",
            "messageIds" = "messageIds" || CASE WHEN "messageIds" @> ${messageIds}::text[] THEN '{}' ELSE ${messageIds}::text[] END
          WHERE id = ${before.id}
            AND ((SELECT leads FROM term) OR (status = 'pending' AND resume IS NOT DISTINCT FROM ${before.resume})))
        SELECT leads FROM term`;
      if (!outcome?.leads) term.end();
      return;
    } catch (error) {
      // Losing the database also loses the lead, so an abort alone is no reason to stop trying.
      if (term.signal.aborted && tries >= 100) throw error;
      if (tries === 1) log.warn({ error }, "outbox_record_failed");
      await sleep(100);
    }
  }
}

async function handleFailure({ store, log }: Sending, row: Pending, error: unknown): Promise<number> {
  const failure = error instanceof SendError ? error.failure : undefined;
  const cause = error instanceof SendError ? error.message : "an internal error";
  log.warn(
    { channel: row.channel, chat: row.chat, failure: failure?.kind, cause, ...(!failure && { error }) },
    "send_failed",
  );

  if (failure?.kind === "wait") return failure.ms;
  if (failure?.kind === "moved" && row.editOf === null) {
    await store.transact((tx) => moveChat(tx, row.channel, row.chat, failure.chat));
    return 0;
  }
  if (failure?.kind === "rejected" && failure.shutOut && row.personId === null && row.editOf === null)
    await store.transact((tx) => pauseJobsPostingTo(tx, row));
  const worthRetrying =
    failure?.kind === "unavailable"
      ? store.now().getTime() - row.createdAt.getTime() < GIVE_UP_AFTER_MS
      : !failure && row.failures < MAX_UNEXPLAINED_FAILURES;
  if (!worthRetrying) return giveUp(store, row, cause).then(() => 0);
  await store.db.outbound.updateMany({ where: { id: row.id }, data: { failures: { increment: 1 } } });
  return Math.min(250 * 2 ** row.failures, MAX_BACKOFF_MS);
}

/** The account that a private message was written for is no longer its person's, so it goes to one that is. */
export async function readdress(store: Store, row: Pending): Promise<void> {
  const to = row.personId && row.editOf === null ? await usualChat(store.db, row.personId) : undefined;
  if (!to) return giveUp(store, row, "the person has no account");
  const data = { channel: to.channel, chat: to.chat, thread: "", resume: null, messageIds: [], position: null };
  await store.transact(async (tx) => {
    await tx.db.outbound.updateMany({ where: { id: row.id, status: "pending" }, data });
    tx.announce({ topic: "outbox", channel: to.channel, chat: to.chat });
  });
}

/** Marks the row as failed, and tells whoever was counting on it. */
export function giveUp(store: Store, row: Pending, cause: string): Promise<void> {
  return store.transact(async (tx) => {
    const { id, cardKey } = row;
    // Of two copies that fail together, the second must see the first.
    if (cardKey) await lock(tx, cardKey);
    const { count } = await tx.db.outbound.updateMany({ where: { id, status: "pending" }, data: { status: "failed" } });
    if (count === 0 || (cardKey && (await mayBeSeen(tx, cardKey)))) return;

    const fallback = Fallback.safeParse(row.fallback).data;
    const kind = Stored.safeParse(row.message).data?.kind;
    if (fallback) await post(tx, cardTo(fallback.to, fallback.card));
    else if (kind !== "card")
      await post(
        tx,
        cardTo(
          { ...addressOf(row), person: row.personId ?? undefined },
          notice(`A reply could not be delivered: ${cause}`),
        ),
      );
  });
}

/** Whether some copy of a card is still on its way, or has arrived, where someone will notice it. */
async function mayBeSeen(tx: Tx, cardKey: string): Promise<boolean> {
  const copies = await tx.db.$executeRaw`
    SELECT FROM outbox WHERE "cardKey" = ${cardKey} AND status <> 'failed' AND NOT EXISTS (
      SELECT FROM identities
      WHERE identities.channel = outbox.channel AND "userId" = outbox.chat AND "watchedUntil" <= ${new Date()})`;
  return copies > 0;
}
