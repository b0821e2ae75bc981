import type { Prisma } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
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
