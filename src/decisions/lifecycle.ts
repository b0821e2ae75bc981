import { idIn, type Link } from "../authority/chain.ts";
import type { Rule } from "../authority/rule.ts";
import type { Prisma, Decision as Row } from "../db/generated/client.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { type Card, concluded, notice } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import { attendedChats, privateChats, usualChat } from "../outbox/chats.ts";
import { cardTo, type Letter, post, redraw } from "../outbox/post.ts";
import { DAY_MS, HOUR_MS, msAfter, msBefore } from "../time/time.ts";
import type { Closing, Decision, Kind } from "./kind.ts";

const LIFETIME_MS = DAY_MS;
/** For one root caller, so that nobody can flood the owners. */
const MAX_OPEN_CARDS = 10;

const cardKeyOf = (id: string): string => `decision:${id}`;

/** Gives nothing if the stored payload does not fit its kind, as after a downgrade. Such a decision can only lapse. */
export function tryRead<Payload>(kind: Kind<Payload>, row: Row): Decision<Payload> | undefined {
  const parsed = kind.payload.safeParse(row.payload);
  return parsed.success ? { ...row, kind, payload: parsed.data } : undefined;
}

export function read<Payload>(kind: Kind<Payload>, row: Row): Decision<Payload> {
  const decision = tryRead(kind, row);
  if (!decision) throw new Problem("conflict", `The ${kind.name} ${row.id} can no longer be read.`);
  return decision;
}

/** Those that can be read, oldest first. */
export async function findDecisions<Payload>(
  db: Db,
  kind: Kind<Payload>,
  where: Prisma.DecisionWhereInput,
): Promise<Decision<Payload>[]> {
  const rows = await db.decision.findMany({ where: { ...where, kind: kind.name }, orderBy: { createdAt: "asc" } });
  return rows.flatMap((row) => tryRead(kind, row) ?? []);
}

/** For a kind that limits how many cards it sends. */
export const openedInLastHour = (tx: Tx, { name }: Kind, among?: Prisma.DecisionWhereInput): Promise<number> =>
  tx.db.decision.count({ where: { ...among, kind: name, createdAt: { gt: msBefore(tx.now, HOUR_MS) } } });

export const stillOpen = (now: Date): Prisma.DecisionWhereInput => ({
  status: "pending",
  OR: [{ expiresAt: null }, { expiresAt: { gt: now } }],
});

/** Why this caller can be given no further card just now, if so. Cards about the same thing count as one. */
export async function tooManyCards(tx: Tx, root: Link): Promise<Rule | undefined> {
  const open = await tx.db.decision.groupBy({
    by: ["key"],
    where: { root, status: "pending", expiresAt: { gt: tx.now } },
  });
  if (open.length < MAX_OPEN_CARDS) return undefined;
  const text = `${MAX_OPEN_CARDS} cards are waiting for this caller already, which is the limit. Some must be decided or stopped first.`;
  return { kind: "limit", name: "cards", text };
}

interface Opening<Payload>
  extends Pick<Decision<Payload>, "decider" | "payload">,
    Partial<Pick<Decision<Payload>, "id" | "root" | "runId" | "key">> {
  /** Where to ask. In every private chat of the decider, by default. */
  chats?: Address[];
  /** The requester's chat, and what they are told there unless the card itself goes there. */
  requester?: { at: Address | undefined; waiting?: Card; waitingKey?: string; undelivered: string };
}

export async function openDecision<Payload>(tx: Tx, kind: Kind<Payload>, opening: Opening<Payload>): Promise<void> {
  const { id = newId(), root = null, runId = null, key = id, decider, payload, requester } = opening;
  const decision = { id, kind, root, runId, key, decider, payload, status: "pending" };
  const expiresAt = kind.waitsForever ? null : msAfter(tx.now, LIFETIME_MS);
  await tx.db.decision.createMany({
    data: { ...decision, kind: kind.name, payload: JSON.parse(JSON.stringify(payload)), createdAt: tx.now, expiresAt },
  });

  const personId = idIn(decider, "person");
  const chats = opening.chats ?? (await privateChats(tx.db, personId));
  const here = requester?.at;
  const isHere = ({ channel, chat }: Address): boolean => channel === here?.channel && chat === here.chat;
  const fallback = requester && { to: here, card: notice(requester.undelivered) };
  if (fallback && !chats.some(isHere)) {
    if (requester.waiting) await post(tx, { ...cardTo(here, requester.waiting), cardKey: requester.waitingKey });
    if ((await attendedChats(tx.db, personId)).length === 0) await post(tx, cardTo(here, fallback.card));
  }
  // A decider who asked in their own chat gets the card in that thread.
  const threads = chats.map((to) => (here && isHere(to) ? here : to));
  await sendCopies(tx, decision, threads, fallback);
}

/** Every copy, whenever it was sent, will show the outcome. */
export async function sendCopies(
  tx: Tx,
  decision: Decision,
  chats: Address[],
  fallback?: Letter["fallback"],
): Promise<void> {
  const card = await decision.kind.draw(tx.db, decision);
  await post(tx, ...chats.map((to) => ({ ...cardTo(to, card), cardKey: cardKeyOf(decision.id), fallback })));
}

/** Draws every copy afresh: with its buttons, or with the outcome in their place. */
export async function redrawDecision(tx: Tx, decision: Decision, closing?: Closing): Promise<void> {
  const card = await decision.kind.draw(tx.db, decision, closing);
  await redraw(tx, cardKeyOf(decision.id), closing ? concluded(card, closing.outcome) : card);
}

/** Returns false, and does nothing, if it was closed already. */
export async function closeDecision(
  tx: Tx,
  decision: Decision,
  closing: Closing,
  deciderId?: string,
): Promise<boolean> {
  const { id, kind, decider } = decision;
  const { count } = await tx.db.decision.updateMany({
    where: { id, status: "pending" },
    data: { status: closing.status, deciderId, decidedAt: tx.now },
  });
  if (count === 0) return false;
  // Their next message is for their agent after all. Another owner who was typing is told that it is too late.
  const personId = deciderId ?? idIn(decider, "person");
  const actions = Object.keys(kind.choices).map((verb) => `${verb}:${id}`);
  if (personId) await tx.db.awaitedReply.deleteMany({ where: { personId, action: { in: actions } } });
  await redrawDecision(tx, decision, closing);
  return true;
}

/** Where a root caller hears of their cards. Only a person has such a chat. */
export async function chatOfRoot(db: Db, root: Link): Promise<Address | undefined> {
  const personId = idIn(root, "person");
  return personId ? usualChat(db, personId) : undefined;
}

/** With no kind to draw it, its copies show only the outcome. While a run waits for it, it stays for the sweep to find. */
export async function closeUnreadable(tx: Tx, id: string, { status, outcome }: Closing): Promise<void> {
  const { count } = await tx.db.decision.updateMany({
    where: { id, status: "pending", OR: [{ runId: null }, { run: { endedAt: { not: null } } }] },
    data: { status, decidedAt: tx.now },
  });
  if (count > 0) await redraw(tx, cardKeyOf(id), concluded(notice("This card can no longer be read."), outcome));
}
