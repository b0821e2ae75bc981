import { getAgent } from "../agents/agents.ts";
import { CARD_LIFETIME_MS } from "../approvals/hold.ts";
import { recordEvent } from "../audit/events.ts";
import type { PersonCaller } from "../authority/chain.ts";
import { agentLink, personLink } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import { Rule } from "../authority/rule.ts";
import { newId } from "../config/ids.ts";
import { Problem } from "../config/problem.ts";
import { clip } from "../config/text.ts";
import { msAfter } from "../config/time.ts";
import type { Db, Tx } from "../db/store.ts";
import { type Card, notice } from "../outbox/card.ts";
import { privateChats, usualChat } from "../outbox/chats.ts";
import { cardTo, post } from "../outbox/post.ts";
import { lockPeople } from "../people/people.ts";
import { LoweredLimits, limitRule } from "../policy/limits.ts";
import { readStanding } from "../runs/standing.ts";
import type { Toolbox } from "../runs/tool.ts";
import { proposalCard, proposalKey } from "./cards.ts";
import { type Remedy, remedyFor, type Setback } from "./change.ts";

const MAX_REASON_CHARS = 1000;
/** For one person, so that nobody can flood the owners. */
const MAX_PENDING = 10;

const notYours = (): Problem => new Problem("forbidden", "Only the person who asked can propose a change to this.");
const outOfTheWay = (): Problem => new Problem("conflict", "That rule is no longer in your way. Ask again.");

/** What held or refused a call, for the person who asked for it and nobody else. */
export async function setbackOfCall(db: Db, personId: string, callId: string): Promise<Setback> {
  const call = await db.call.findFirst({
    where: { id: callId, run: { root: personLink(personId) } },
    select: { tool: true, rule: true, run: { select: { agentId: true, chain: true } } },
  });
  if (!call?.rule) throw notYours();
  const rule = Rule.parse(call.rule);
  const { agentId, chain } = call.run;
  if (rule.agent && rule.agent !== agentId)
    return { personId, agentId: rule.agent, chain: [...chain, agentLink(agentId)], tool: null, rule };
  return { personId, agentId, chain, tool: call.tool, rule };
}

/** The limit that ended a run, given as `<run>:<limit>`. */
export async function setbackOfRun(tx: Tx, personId: string, key: string): Promise<Setback> {
  const [id, limit] = key.split(":");
  const name = LoweredLimits.keyof().safeParse(limit).data;
  const where = { id, root: personLink(personId) };
  const run = await tx.db.run.findFirst({ where, select: { agentId: true, chain: true } });
  if (!run || !name) throw notYours();
  const standing = await readStanding(tx.db, { ...run, toolLimits: [], direct: true }, tx.now);
  if (!standing) throw outOfTheWay();
  return { ...run, personId, tool: null, rule: limitRule(name, standing.limits) };
}

/** The missing row that `noRowCard` put this key on. */
export async function setbackOfMessage(db: Db, person: PersonCaller, key: string): Promise<Setback> {
  const [found] = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM agents WHERE left(encode(sha256(convert_to(${person.id} || ' ' || id, 'UTF8')), 'hex'), 32) = ${key}`;
  if (!found) throw notYours();
  const rule = missingRow(await getAgent(db, found.id), [person]);
  if (!rule) throw outOfTheWay();
  return { personId: person.id, agentId: found.id, chain: [personLink(person.id)], tool: null, rule };
}

/** What would be proposed. Throws a `Problem` if there is nothing new to send. */
export async function draftProposal(tx: Tx, toolbox: Toolbox, setback: Setback): Promise<Remedy> {
  const remedy = await remedyFor(tx, toolbox, setback);
  if (!remedy) throw outOfTheWay();
  const pending = await tx.db.proposal.findMany({
    where: { personId: setback.personId, status: "pending", expiresAt: { gt: tx.now } },
    select: { basis: true },
  });
  if (pending.some(({ basis }) => basis === remedy.basis))
    throw new Problem("conflict", "You have already proposed this, and will hear when an owner decides.");
  if (pending.length >= MAX_PENDING)
    throw new Problem("too-fast", `${MAX_PENDING} of your proposals are waiting. Wait until an owner decides one.`);
  return remedy;
}

/** Sends the owners their card, and returns what to tell the proposer. */
export async function propose(tx: Tx, toolbox: Toolbox, setback: Setback, words: string): Promise<Card> {
  await lockPeople(tx);
  const remedy = await draftProposal(tx, toolbox, setback);
  const { change, basis } = remedy;
  const { personId, agentId, tool, rule } = setback;
  const id = newId();
  const reason = clip(words.trim(), MAX_REASON_CHARS);
  const card = proposalCard(id, setback, remedy, reason);
  const expiresAt = msAfter(tx.now, CARD_LIFETIME_MS);
  await tx.db.proposal.createMany({
    data: { ...setback, id, change: change ?? {}, basis, reason, card, createdAt: tx.now, expiresAt },
  });
  await recordEvent(tx, {
    type: "proposal_made",
    person: personId,
    detail: { proposal: id, agent: agentId, tool, rule: rule.kind, ruleName: rule.name, change: change?.kind },
  });

  const undelivered = notice(
    "Your proposal could not be delivered to an owner. It stays open for 24 hours, and they can see it with /proposals.",
  );
  const [owners, back] = [await privateChats(tx.db), await usualChat(tx.db, personId)];
  if (owners.length === 0) return undelivered;
  const fallback = back && { to: back, card: undelivered };
  await post(tx, ...owners.map((to) => ({ ...cardTo(to, card), cardKey: proposalKey(id), fallback })));
  return notice(
    change ? "Sent to the owners. You will hear what they decide." : "Your reason was passed on to the owners.",
  );
}
