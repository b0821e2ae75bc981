import { recordEvent } from "../../audit/events.ts";
import { newId } from "../../config/ids.ts";
import { Problem } from "../../config/problem.ts";
import { clip } from "../../config/text.ts";
import { DAY_MS, HOUR_MS, msBefore } from "../../config/time.ts";
import type { Stranger } from "../../db/generated/client.ts";
import { lock } from "../../db/locks.ts";
import type { Store, Tx } from "../../db/store.ts";
import { type Card, concluded, field, notice } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import { privateChats } from "../../outbox/chats.ts";
import { addressOf, cardTo, post, redraw } from "../../outbox/post.ts";
import { enrol, type Newcomer } from "../../people/invitations.ts";
import { lockPeople } from "../../people/people.ts";
import type { Person } from "../../people/person.ts";
import type { Speaker } from "../command.ts";

/** For the whole install, however many strangers write. */
const CARDS_AN_HOUR = 5;
const OPEN_MS = DAY_MS;
const REMEMBERED_MS = 30 * DAY_MS;

const cardKey = ({ id }: Stranger): string => `admit:${id}`;

function cardFor({ id, channel, userId, name }: Stranger): Card {
  return {
    title: "Someone wants to join",
    lines: [
      field("Calls themselves", name),
      field("Account", `${userId} on ${channel}`),
      "Anyone can choose any name. Admitting them makes them a member, with an agent of their own.",
    ],
    buttons: [
      [
        { label: "Admit", action: `admit:${id}`, style: "primary" },
        { label: "Ignore", action: `ignore:${id}` },
      ],
    ],
  };
}

/** Notes that a stranger wrote, and says whether it was their first time. */
export async function meetStranger(
  tx: Tx,
  newcomer: Newcomer,
  at: Address,
): Promise<{ stranger: Stranger; first: boolean }> {
  const { channel, userId } = newcomer;
  const name = clip(newcomer.name.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim(), 100) || "Someone";
  const data = {
    id: newId(),
    channel,
    userId,
    name,
    firstChat: at.chat,
    firstThread: at.thread ?? "",
    createdAt: tx.now,
  };
  const { count } = await tx.db.stranger.createMany({ data, skipDuplicates: true });
  const stranger = await tx.db.stranger.findUniqueOrThrow({ where: { channel_userId: { channel, userId } } });
  return { stranger, first: count === 1 };
}

/** Sends the owners a card, once for each stranger. If the hour's cards are spent, their next message tries again. */
export async function askOwners(tx: Tx, stranger: Stranger): Promise<boolean> {
  if (stranger.askedAt) return false;
  await lock(tx, "strangers");
  const recent = await tx.db.stranger.count({ where: { askedAt: { gt: msBefore(tx.now, HOUR_MS) } } });
  const owners = recent < CARDS_AN_HOUR ? await privateChats(tx.db) : [];
  if (owners.length === 0) return false;
  const { count } = await tx.db.stranger.updateMany({
    where: { id: stranger.id, askedAt: null },
    data: { askedAt: tx.now, open: true },
  });
  if (count === 0) return false;
  await post(tx, ...owners.map((to) => ({ ...cardTo(to, cardFor(stranger)), cardKey: cardKey(stranger) })));
  await recordEvent(tx, { type: "stranger_asked", detail: { channel: stranger.channel, userId: stranger.userId } });
  return true;
}

/** Closes the card on every copy. Returns nothing if someone else closed it first. */
async function close(tx: Tx, id: string, outcome: string): Promise<Stranger | undefined> {
  const [stranger] = await tx.db.stranger.updateManyAndReturn({ where: { id, open: true }, data: { open: false } });
  if (stranger) await redraw(tx, cardKey(stranger), concluded(cardFor(stranger), outcome));
  return stranger;
}

async function decide(tx: Tx, id: string, by: Speaker, outcome: "Admitted" | "Ignored"): Promise<Stranger> {
  if (by.role !== "owner") throw new Problem("forbidden", "Only an owner can decide who joins.");
  const stranger = await close(tx, id, `${outcome} by ${by.name}.`);
  if (!stranger) throw new Problem("conflict", "That request is closed.");
  const { channel, userId } = stranger;
  await recordEvent(tx, { type: `stranger_${outcome.toLowerCase()}`, person: by.id, detail: { channel, userId } });
  return stranger;
}

export async function admitStranger(tx: Tx, id: string, by: Speaker, builtIns: string[]): Promise<void> {
  await lockPeople(tx);
  const stranger = await decide(tx, id, by, "Admitted");
  const { channel, firstChat, firstThread } = stranger;
  const person = await enrol(tx, stranger, "member", builtIns, by.id);
  await welcome(tx, person, stranger, addressOf({ channel, chat: firstChat, thread: firstThread }));
}

export async function ignoreStranger(tx: Tx, id: string, by: Speaker): Promise<void> {
  await decide(tx, id, by, "Ignored");
}

/** Greets a new person in private, or at `from` if the bot may not write there first. They are a stranger no more, so any card about them is closed. */
export async function welcome(tx: Tx, person: Person, { channel, userId }: Newcomer, from: Address): Promise<void> {
  const stranger = await tx.db.stranger.findUnique({ where: { channel_userId: { channel, userId } } });
  if (stranger) await close(tx, stranger.id, "They have joined by invitation.");
  await tx.db.stranger.deleteMany({ where: { channel, userId } });

  const role = person.role === "owner" ? "an owner, so approvals come to you" : "a member";
  const card = notice(
    `Welcome, ${person.name}. You are ${role}. Write to me as you would to a colleague; /help lists the commands.`,
  );
  await post(tx, { ...cardTo({ channel, chat: userId }, card), fallback: { to: from, card } });
}

export async function expireStrangers(store: Store): Promise<void> {
  const now = store.now();
  const lapsed = await store.db.stranger.findMany({ where: { open: true, askedAt: { lte: msBefore(now, OPEN_MS) } } });
  for (const { id } of lapsed) await store.transact((tx) => close(tx, id, "Expired. You can still invite them."));
  await store.db.stranger.deleteMany({ where: { open: false, createdAt: { lte: msBefore(now, REMEMBERED_MS) } } });
}
