import { type Bytes, withBytes } from "../db/bytes.ts";
import type { Outbound, Prisma } from "../db/generated/client.ts";
import type { Statement, Tx } from "../db/store.ts";
import type { Card } from "./card.ts";
import type { Address, Outgoing } from "./channel.ts";

export type File = Omit<Extract<Outgoing, { kind: "file" }>, "kind" | "data"> & { data: Bytes };

export interface Letter {
  /** Work that has no chat has no address, and its letters are dropped. */
  to: Address | undefined;
  message: Exclude<Outgoing, { kind: "file" }>;
  /** The run that it comes from. An answer replaces that run's preview. */
  runId?: string;
  /** Names every copy of one card, to redraw them together. */
  cardKey?: string;
  /** Posted instead if no copy can be delivered. */
  fallback?: { to: Address | undefined; card: Card };
}

/** Begins the key of a card that holds a secret. The outbox does not keep such a card once it has been read. */
export const SECRET_CARD = "secret:";

export const addressOf = ({ channel, chat, thread }: { channel: string; chat: string; thread: string }): Address =>
  thread ? { channel, chat, thread } : { channel, chat };

export const cardTo = (to: Address | undefined, card: Card): Letter => ({ to, message: { kind: "card", card } });

function rowFor(work: Statement, to: Address): Pick<Outbound, "channel" | "chat" | "thread"> & { personId?: string } {
  const { channel, chat, thread = "", person: personId } = to;
  work.announce({ topic: "outbox", channel, chat });
  return { channel, chat, thread, personId };
}

/** The outbox rows for letters, announced for when the work commits. */
export const outboxRows = (work: Statement, letters: Letter[]): Prisma.OutboundCreateManyInput[] =>
  letters.flatMap(({ to, ...rest }) => (to ? { ...rest, ...rowFor(work, to) } : []));

export async function post(tx: Tx, ...letters: Letter[]): Promise<void> {
  const data = outboxRows(tx, letters);
  if (data.length > 0) await tx.db.outbound.createMany({ data });
}

export async function postFile(tx: Tx, to: Address, { name, mediaType, caption, data }: File): Promise<void> {
  const message = { kind: "file", name, mediaType, caption };
  const { id } = await tx.db.outbound.create({ data: { ...rowFor(tx, to), message }, select: { id: true } });
  await storeBytes(tx, id, data);
}

export async function storeBytes(tx: Tx, id: bigint, data: Bytes): Promise<void> {
  await withBytes(tx, data, (bytes) => tx.db.$executeRaw`UPDATE outbox SET data = ${bytes} WHERE id = ${id}`);
}

/** Changes every copy of a card. Each edit queues behind the copy that it changes, in place of any that still waits. */
export async function redraw(tx: Tx, cardKey: string, card: Card): Promise<void> {
  const chats = await tx.db.$queryRaw<{ channel: string; chat: string }[]>`
    WITH copies AS (SELECT * FROM outbox WHERE "cardKey" = ${cardKey} AND status <> 'failed'),
    outdated AS (
      DELETE FROM outbox edit USING copies
      WHERE (edit.channel, edit.chat, edit."editOf") = (copies.channel, copies.chat, copies.id) AND edit.status = 'pending')
    INSERT INTO outbox (channel, chat, thread, "personId", message, "editOf")
    SELECT channel, chat, thread, "personId", ${JSON.stringify({ kind: "card", card })}::jsonb, id FROM copies
    RETURNING channel, chat`;
  for (const chat of chats) tx.announce({ topic: "outbox", ...chat });
}
