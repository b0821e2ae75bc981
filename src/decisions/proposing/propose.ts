import { hash } from "node:crypto";
import { rowsFor } from "../../agents/usable.ts";
import { recordEvent } from "../../audit/events.ts";
import { agentLink, type PersonCaller, personLink } from "../../authority/chain.ts";
import { missingRow } from "../../authority/rows.ts";
import { Rule } from "../../authority/rule.ts";
import { whyNotAllowed } from "../../authority/tools.ts";
import { lockTeam } from "../../db/locks.ts";
import type { Db, Tx } from "../../db/store.ts";
import { newId } from "../../input/ids.ts";
import { Problem } from "../../input/problem.ts";
import { type Card, notice } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import { LoweredLimits, limitRule } from "../../policy/limits.ts";
import { readSnapshot } from "../../rules/snapshot.ts";
import { proposeButton } from "../../runs/notices.ts";
import { findTools } from "../../runs/tools/search.ts";
import type { Toolbox } from "../../runs/tools/tool.ts";
import { clip } from "../../text/text.ts";
import { type Fit, proposal } from "../kinds/proposal.ts";
import { openDecision, stillOpen, tooManyCards } from "../lifecycle.ts";
import { oneLine } from "../lines.ts";
import { type Obstacle, type Remedy, remedyFor } from "./remedy.ts";

const MAX_REASON_CHARS = 1000;
const MAX_FITS = 4;
const NOTHING_FITS: Rule = { kind: "unknown-tool", text: "No tool that they lack fits their words." };

const notYours = (): Problem => new Problem("forbidden", "Only the person who asked can propose a change to this.");
const outOfTheWay = (): Problem => new Problem("conflict", "That rule is no longer in your way. Ask again.");

/** What held or refused a call, for the person who asked for it and nobody else. */
export async function obstacleOfCall(db: Db, personId: string, callId: string): Promise<Obstacle> {
  const call = await db.call.findFirst({
    where: { id: callId, run: { root: personLink(personId) } },
    select: { tool: true, rule: true, run: { select: { agentId: true, chain: true } } },
  });
  if (!call?.rule) throw notYours();
  const rule = Rule.parse(call.rule);
  const { agentId, chain } = call.run;
  if (rule.agent && rule.agent !== agentId)
    return { personId, agentId: rule.agent, chain: [...chain, agentLink(agentId)], rule };
  return { personId, agentId, chain, tool: call.tool, rule };
}

/** The limit that ended a run, given as `<run>:<limit>`. */
export async function obstacleOfRun(tx: Tx, personId: string, key: string): Promise<Obstacle> {
  const [id, limit] = key.split(":");
  const name = LoweredLimits.keyof().safeParse(limit).data;
  const where = { id, root: personLink(personId) };
  const run = await tx.db.run.findFirst({ where, select: { agentId: true, chain: true } });
  if (!run || !name) throw notYours();
  const snapshot = await readSnapshot(tx.db, { ...run, toolLimits: [], direct: true }, tx.now);
  if (!snapshot) throw outOfTheWay();
  return { ...run, personId, rule: limitRule(name, snapshot.limits) };
}

/** Names a person and an agent in fewer bytes than a button has room for. Nobody else's tap matches it. */
const pairKey = (personId: string, agentId: string): string => hash("sha256", `${personId} ${agentId}`).slice(0, 32);

/** For a message, or a choice of agent, that was refused because the person has no row. */
export const noRowCard = (personId: string, agentId: string, rule: Rule): Card => ({
  lines: [rule.text],
  buttons: [[proposeButton(pairKey(personId, agentId), "propose-row")]],
});

/** The missing row that `noRowCard` put this key on. */
export async function obstacleOfMessage({ db, now }: Tx, person: PersonCaller, key: string): Promise<Obstacle> {
  const [found] = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM agents WHERE left(encode(sha256(convert_to(${person.id} || ' ' || id, 'UTF8')), 'hex'), 32) = ${key}`;
  if (!found) throw notYours();
  const agent = await rowsFor(db, found.id, person.id, now);
  const rule = agent && missingRow(agent, [person]);
  if (!rule) throw outOfTheWay();
  return { personId: person.id, agentId: found.id, chain: [personLink(person.id)], rule };
}

/** What would be proposed. Throws a `Problem` if there is nothing new to send. */
export async function draftProposal(tx: Tx, toolbox: Toolbox, obstacle: Obstacle): Promise<Remedy & { basis: string }> {
  const remedy = await remedyFor(tx, toolbox, obstacle);
  if (!remedy) throw outOfTheWay();
  await checkRoom(tx, obstacle.personId, remedy.basis);
  return remedy;
}

async function checkRoom(tx: Tx, personId: string, key: string): Promise<void> {
  if (await tx.db.decision.count({ where: { key, ...stillOpen(tx.now) } }))
    throw new Problem("conflict", "You have already proposed this, and will hear when an owner decides.");
  const full = await tooManyCards(tx, personLink(personId));
  if (full) throw new Problem("too-fast", full.text);
}

/** Sends the owners their card. `at` is where the proposer hears that it went. */
export async function propose(tx: Tx, toolbox: Toolbox, obstacle: Obstacle, words: string, at: Address): Promise<void> {
  await lockTeam(tx);
  const { basis, ...remedy } = await draftProposal(tx, toolbox, obstacle);
  await send(tx, basis, { ...obstacle, ...remedy }, words, at);
}

/** The same for a need in someone's own words. What they are told never depends on which tools exist. */
export async function proposeForNeed(
  tx: Tx,
  toolbox: Toolbox,
  who: Pick<Obstacle, "personId" | "agentId">,
  words: string,
  at: Address,
): Promise<void> {
  await lockTeam(tx);
  const key = hash("sha256", JSON.stringify([who.personId, who.agentId, words]), "base64url");
  await checkRoom(tx, who.personId, key);
  const asker = { ...who, chain: [personLink(who.personId)] };
  const snapshot = await readSnapshot(tx.db, { ...asker, toolLimits: [], direct: true }, tx.now);
  if (!snapshot) throw new Problem("missing", `There is no agent "${who.agentId}".`);
  const noRow = missingRow(snapshot.agent, snapshot.chain);
  if (noRow) return propose(tx, toolbox, { ...asker, rule: noRow }, words, at);

  const lacking = (await toolbox.outline(tx.db)).flatMap((tool) => {
    const rule = whyNotAllowed(snapshot, tool);
    return rule && !tool.scope ? { ...tool, rule } : [];
  });
  let best: (Obstacle & Remedy) | undefined;
  const fits: Fit[] = [];
  for (const { name, effect, description, rule } of findTools(lacking, words).slice(0, MAX_FITS)) {
    const obstacle = { ...asker, tool: name, rule };
    const remedy = await remedyFor(tx, toolbox, obstacle);
    if (!remedy?.change) continue;
    best ??= { ...obstacle, ...remedy };
    fits.push({ tool: name, summary: `(${effect}) ${clip(oneLine(description), 150)}`, basis: remedy.basis });
  }
  await send(tx, key, { ...(best ?? { ...asker, rule: NOTHING_FITS }), fits }, words, at);
}

async function send(
  tx: Tx,
  key: string,
  proposed: Obstacle & Remedy & { fits?: Fit[] },
  words: string,
  at: Address,
): Promise<void> {
  const { personId, agentId, tool, rule, change, fits } = proposed;
  const id = newId();
  const reason = clip(words.trim(), MAX_REASON_CHARS);
  await recordEvent(tx, {
    type: "proposal_made",
    person: personId,
    detail: { proposal: id, agent: agentId, tool, rule: rule.kind, ruleName: rule.name, change: change?.kind },
  });

  const undelivered =
    "Your proposal could not be delivered to an owner. It stays open for 24 hours, and they can see it with /proposals.";
  const waiting = notice(
    change || fits ? "Sent to the owners. You will hear what they decide." : "Your reason was passed on to the owners.",
  );
  await openDecision(tx, proposal, {
    id,
    key,
    root: personLink(personId),
    decider: "owners",
    payload: { ...proposed, reason },
    requester: { at, waiting, undelivered },
  });
}
