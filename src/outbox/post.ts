import type { Prisma } from "../db/generated/client.ts";
import type { Db, Tx } from "../db/store.ts";
import type { Card } from "./card.ts";
import type { Address, Outgoing } from "./channel.ts";

export interface Letter {
  /** An address with no channel belongs to work that has no chat, and its letters are dropped. */
  to: Address;
  message: Outgoing;
  /** The run whose preview this answer replaces. */
  runId?: string;
  /** Names every copy of one card, to redraw them together. */
  cardKey?: string;
  /** Posted instead if no copy can be delivered. */
  fallback?: { to: Address; card: Card };
}

export const addressOf = ({ channel, chat, thread }: { channel: string; chat: string; thread: string }): Address =>
  thread ? { channel, chat, thread } : { channel, chat };

export const cardTo = (to: Address, card: Card): Letter => ({ to, message: { kind: "card", card } });

/** The outbox rows for letters, announced for when the work commits. */
export function outboxRows(tx: Tx, letters: Letter[]): Prisma.OutboundCreateManyInput[] {
  return letters
    .filter(({ to }) => to.channel !== "")
    .map(({ to: { channel, chat, thread = "" }, message, ...rest }) => {
      tx.announce({ topic: "outbox", channel, chat });
      if (message.kind !== "file") return { ...rest, channel, chat, thread, message };
      const { data, ...file } = message;
      return { ...rest, channel, chat, thread, message: file, data: new Uint8Array(data) };
    });
}

export async function post(tx: Tx, ...letters: Letter[]): Promise<void> {
  const data = outboxRows(tx, letters);
  if (data.length > 0) await tx.db.outbound.createMany({ data });
}

/** Changes every copy of a card. Each edit queues behind the copy that it changes. */
export async function redraw(tx: Tx, cardKey: string, card: Card): Promise<void> {
  const chats = await tx.db.$queryRaw<{ channel: string; chat: string }[]>`
    INSERT INTO outbox (channel, chat, thread, message, "editOf")
    SELECT channel, chat, thread, ${JSON.stringify({ kind: "card", card })}::jsonb, id
    FROM outbox WHERE "cardKey" = ${cardKey} AND status <> 'failed'
    RETURNING channel, chat`;
  for (const chat of chats) tx.announce({ topic: "outbox", ...chat });
}

/** Every private chat of one person, or of all the owners. */
export function privateChats(db: Db, personId?: string | null): Promise<Address[]> {
  return chatsOf(db, personId, {});
}

/** Those where a message will be noticed. A messenger notifies; the terminal and the console count only while open. */
export function attendedChats(db: Db, personId?: string | null): Promise<Address[]> {
  return chatsOf(db, personId, { OR: [{ watchedUntil: null }, { watchedUntil: { gt: new Date() } }] });
}

async function chatsOf(
  db: Db,
  personId: string | null | undefined,
  only: Prisma.IdentityWhereInput,
): Promise<Address[]> {
  const where = personId ? { personId } : { person: { role: "owner" as const } };
  const identities = await db.identity.findMany({ where: { ...where, ...only, blocked: false } });
  return identities.map(({ channel, userId }) => ({ channel, chat: userId }));
}

/** Of the chats where a person will notice, or else of all theirs: the one that they last wrote from, or else any. */
export async function usualChat(db: Db, personId: string): Promise<Address | undefined> {
  const person = await db.person.findUnique({ where: { id: personId }, select: { lastChannel: true } });
  const attended = await attendedChats(db, personId);
  const chats = attended.length > 0 ? attended : await privateChats(db, personId);
  return chats.find(({ channel }) => channel === person?.lastChannel) ?? chats[0];
}

/** A group has a new id: whatever named the old one follows it. */
export async function moveChat(tx: Tx, channel: string, from: string, chat: string): Promise<void> {
  const where = { channel, chat: from };
  const [moved] = await tx.db.binding.findMany({ where });
  if (moved) await tx.db.binding.createMany({ data: { ...moved, chat }, skipDuplicates: true });
  await tx.db.binding.deleteMany({ where });
  // Someone may have written under the new id already, and then that session stays the current one.
  await tx.db.$executeRaw`
    UPDATE sessions old SET chat = ${chat}, current = old.current AND NOT EXISTS (
      SELECT FROM sessions new
      WHERE new.current AND (new.root, new.channel, new.chat, new.thread, new."agentId")
        = (old.root, old.channel, ${chat}, old.thread, old."agentId"))
    WHERE channel = ${channel} AND chat = ${from}`;
  await tx.db.$executeRaw`
    UPDATE files old SET place = ${`${channel}:${chat}`}
    WHERE place = ${`${channel}:${from}`} AND NOT EXISTS (
      SELECT FROM files new
      WHERE (new.root, new."agentId", new.place, new.path) = (old.root, old."agentId", ${`${channel}:${chat}`}, old.path))`;
  await tx.db.outbound.updateMany({ where: { ...where, status: "pending", editOf: null }, data: { chat } });
  // Messages are numbered anew, so what was said before could not be put in order.
  await tx.db.remark.deleteMany({ where });
  tx.announce({ topic: "outbox", channel, chat });
}
