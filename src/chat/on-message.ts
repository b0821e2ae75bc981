import { forgetAwaitedReplies } from "../approvals/awaited-reply.ts";
import { recordEvent } from "../audit/events.ts";
import { personLink } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import { Problem } from "../config/problem.ts";
import type { Db } from "../db/store.ts";
import { notice } from "../outbox/card.ts";
import { cardTo, post } from "../outbox/post.ts";
import { noRowCard } from "../proposals/cards.ts";
import { queueMessages } from "../runs/start.ts";
import { findAction } from "./actions/list.ts";
import { inPrivate } from "./command.ts";
import { takeEdit } from "./edits.ts";
import { meantForDeputy } from "./groups/addressing.ts";
import type { Inbound, Message } from "./messenger.ts";
import { handleOnce, receiptsOf, takeReceipt } from "./receipt.ts";
import type { Recognised } from "./recognise.ts";
import type { Services } from "./services.ts";

const MAX_MESSAGE_CHARS = 100_000;
const MAX_BACKLOG = 200;

/**
 * `behind` is what waits after this message in its chat. Returns how many of those were dealt with in the same commit,
 * so that a flood costs a commit a batch, and those who write after it do not wait for each of its messages.
 */
export async function onMessage(
  services: Services,
  known: Recognised,
  inbound: Message,
  behind: readonly Inbound[],
): Promise<number> {
  const { store, tokens } = services;
  const { person, agent } = known;
  const { at, from } = inbound;
  if (await completesAction(services, known, inbound)) return 0;
  if (!inPrivate(inbound) && !(await meantForDeputy(services, person.id, inbound))) return 0;

  const missing = missingRow(agent, [{ kind: "person", ...person }]);
  const refusal = missing?.text ?? overLimit(known, inbound);
  const alike = known.awaited ? [] : plainSequel(inbound, behind);
  if (refusal) {
    const flooding = known.backlog >= MAX_BACKLOG;
    const refusedToo = await handleOnce(store, inbound, async (tx) => {
      const rest = flooding ? alike : [];
      if (rest.length > 0) await takeReceipt(tx, ...rest.flatMap(receiptsOf));
      // A flood is told so once a minute, not once a message.
      const minute = `flood:${person.id}:${tx.now.toISOString().slice(0, 16)}`;
      if (flooding && !(await takeReceipt(tx, minute))) return rest.length;
      await post(tx, cardTo(at, missing ? noRowCard(person.id, agent.id, missing) : notice(refusal)));
      await recordEvent(tx, {
        type: "message_refused",
        person: person.id,
        detail: { agent: agent.id, rule: missing?.kind ?? "limit", ruleName: missing?.name },
      });
      return rest.length;
    });
    return refusedToo ?? 0;
  }

  const said = inbound.said.edited ? await takeEdit(store, person.id, inbound) : inbound.said;
  if (!said) return 0;
  const deliveries = [{ ...inbound, said }, ...alike]
    .slice(0, MAX_BACKLOG - known.backlog)
    .map((message) => ({ receipts: receiptsOf(message), said: message.said }));
  const messages = { root: personLink(person.id), agentId: agent.id, at, userId: from.userId, deliveries };
  await store.once((tx) => queueMessages(tx, tokens, messages));
  if (person.lastChannel !== at.channel)
    await store.hot.$executeRaw`UPDATE people SET "lastChannel" = ${at.channel} WHERE id = ${person.id}`;
  return deliveries.length - 1;
}

/** The messages straight after `first` that can only be more words from the same person for the same private session. */
function plainSequel(first: Message, behind: readonly Inbound[]): Message[] {
  const sequel: Message[] = [];
  const receipts = new Set(receiptsOf(first));
  for (const next of inPrivate(first) ? behind : []) {
    if (next.kind !== "message" || !inPrivate(next) || next.from.outsider || next.at.thread !== first.at.thread) break;
    if (next.repliesTo || next.said.edited || next.said.text.length > MAX_MESSAGE_CHARS) break;
    if (receiptsOf(next).some((receipt) => receipts.has(receipt))) break;
    for (const receipt of receiptsOf(next)) receipts.add(receipt);
    sequel.push(next);
  }
  return sequel;
}

function overLimit({ backlog }: Recognised, { said }: Message): string | undefined {
  if (said.text.length > MAX_MESSAGE_CHARS)
    return `A message can have at most ${MAX_MESSAGE_CHARS} characters. Send it as a file.`;
  if (backlog >= MAX_BACKLOG)
    return `${MAX_BACKLOG} of your messages are waiting, so I am not taking more. Wait for my answer, then send the rest again.`;
  return undefined;
}

/** A typed answer or reason. A reply to a card that is closed, or is not theirs, is an ordinary message after all. */
async function completesAction(
  services: Services,
  { person, agent, awaited }: Recognised,
  inbound: Message,
): Promise<boolean> {
  const { at, from, said, repliesTo } = inbound;
  if (!said.text || said.edited || said.attachments.length > 0) return false;
  const card = repliesTo ? findAction((await cardKeyOf(services.store.db, inbound, repliesTo)) ?? "") : undefined;
  const found = card?.action.typed ? card : findAction(awaited ?? "");
  if (!found?.action.typed) return false;

  try {
    await handleOnce(services.store, inbound, async (tx) => {
      if (found !== card) await forgetAwaitedReplies(tx, person.id, at);
      const shown = await found.action.typed?.(
        { tx, services, person, from, at, agentId: agent.id },
        found.argument,
        said.text,
      );
      if (shown) await post(tx, cardTo(at, shown));
    });
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (found === card) return false;
    await handleOnce(services.store, inbound, async (tx) => {
      await forgetAwaitedReplies(tx, person.id, at);
      await post(tx, cardTo(at, notice(error.message)));
    });
    return true;
  }
}

async function cardKeyOf(
  db: Db,
  { at: { channel, chat } }: Message,
  messageId: string,
): Promise<string | null | undefined> {
  const where = { channel, chat, cardKey: { not: null }, messageIds: { has: messageId } };
  return (await db.outbound.findFirst({ where, orderBy: { id: "desc" }, select: { cardKey: true } }))?.cardKey;
}
