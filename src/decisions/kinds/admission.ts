// Whether a stranger who wrote may join.

import * as z from "zod";
import { recordEvent } from "../../audit/events.ts";
import { lock } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { field, notice } from "../../outbox/card.ts";
import { Address } from "../../outbox/channel.ts";
import { privateChats } from "../../outbox/chats.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { enrol, type Newcomer } from "../../people/invitations.ts";
import type { Person } from "../../people/person.ts";
import type { Chosen, Closing, Kind } from "../kind.ts";
import { closeDecision, findDecisions, openDecision, openedInLastHour } from "../lifecycle.ts";
import { oneLine } from "../lines.ts";

/** For the whole install, however many strangers write. */
const CARDS_PER_HOUR = 5;

const Payload = z.object({ channel: z.string(), userId: z.string(), name: z.string(), from: Address });
type Payload = z.output<typeof Payload>;

const keyOf = ({ channel, userId }: Newcomer): string => `${channel}:${userId}`;

async function decided({ tx, decision, by }: Chosen<Payload>, status: "admitted" | "ignored"): Promise<Closing> {
  const { channel, userId } = decision.payload;
  await recordEvent(tx, { type: `stranger_${status}`, person: by.personId, detail: { channel, userId } });
  return { status, outcome: `${status === "admitted" ? "Admitted" : "Ignored"} by ${by.name}.` };
}

export const admission: Kind<Payload> = {
  name: "admission",
  payload: Payload,

  draw: (_db, { id, payload: { channel, userId, name } }) => ({
    title: "Someone wants to join",
    lines: [
      field("Calls themselves", oneLine(name)),
      field("Account", `${userId} on ${channel}`),
      "Anyone can choose any name. Admitting them makes them a member, with an agent of their own.",
    ],
    buttons: [
      [
        { label: "Admit", action: `admit:${id}`, style: "primary" },
        { label: "Ignore", action: `ignore:${id}` },
      ],
    ],
  }),

  choices: {
    ignore: { settle: (chosen) => decided(chosen, "ignored") },
    admit: {
      async settle(chosen) {
        const { tx, services, decision, by } = chosen;
        const person = await enrol(tx, decision.payload, "member", services.builtIns, by.personId);
        await welcome(tx, person, decision.payload, decision.payload.from);
        return decided(chosen, "admitted");
      },
    },
  },
};

/** Sends the owners a card, once for each stranger. If the hour's cards are spent, their next message tries again. */
export async function askToAdmit(tx: Tx, strangerId: string, payload: Payload): Promise<boolean> {
  await lock(tx, "strangers");
  if (await tx.db.decision.count({ where: { id: strangerId } })) return false;
  const chats = (await openedInLastHour(tx, admission)) < CARDS_PER_HOUR ? await privateChats(tx.db) : [];
  if (chats.length === 0) return false;
  await openDecision(tx, admission, { id: strangerId, key: keyOf(payload), decider: "owners", payload, chats });
  await recordEvent(tx, { type: "stranger_asked", detail: { channel: payload.channel, userId: payload.userId } });
  return true;
}

/** An invitation has made the owners' card about them needless. */
export async function closeAdmission(tx: Tx, newcomer: Newcomer): Promise<void> {
  const closing = { status: "invited", outcome: "They have joined by invitation." };
  for (const card of await findDecisions(tx.db, admission, { key: keyOf(newcomer) }))
    await closeDecision(tx, card, closing);
}

/** Greets a new person in private, or at `from` if the bot may not write there first. */
export async function welcome(tx: Tx, person: Person, { channel, userId }: Newcomer, from: Address): Promise<void> {
  await tx.db.stranger.deleteMany({ where: { channel, userId } });

  const role = person.role === "owner" ? "an owner, so approvals come to you" : "a member";
  const card = notice(
    `Welcome, ${person.name}. You are ${role}. Write to me as you would to a colleague; /help lists the commands.`,
  );
  await post(tx, { ...cardTo({ channel, chat: userId, person: person.id }, card), fallback: { to: from, card } });
}
