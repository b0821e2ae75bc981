import * as z from "zod";
import { changeAgent } from "../agents/agents.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { ToolPattern } from "../authority/names.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { getPerson } from "../people/people.ts";
import { PolicyInput } from "../policy/check.ts";
import { checkAgainstTools, type KnownTool } from "../policy/known-tools.ts";
import { type Policy, ToolPolicy } from "../policy/policy.ts";
import { deletePolicies, storePolicy, toPolicy, type Warned, warnOf } from "./policies.ts";

const MAX_RESTRICTIONS = 25;

/** With no id, scope or approver to choose, it can neither displace a policy nor hand anyone a decision. */
export const Restriction = ToolPolicy.pick({ when: true, effect: true, reason: true }).extend({
  tools: z.array(ToolPattern).min(1).max(50),
});

/** The agent that a person may restrict and instruct. Everyone shares griffin, so it takes an owner. */
async function ownAgentId(db: Db, personId: string): Promise<string> {
  const { agent, role } = await getPerson(db, personId);
  if (!agent || (agent === GRIFFIN && role !== "owner"))
    throw new Problem("forbidden", "Your agent is shared, so only an owner can change it.");
  return agent;
}

export async function listRestrictions(db: Db, personId: string): Promise<Policy[]> {
  return (await db.policy.findMany({ where: { addedBy: personId }, orderBy: { createdAt: "desc" } })).map(toPolicy);
}

export async function addRestriction(
  tx: Tx,
  personId: string,
  restriction: unknown,
  known: KnownTool[],
): Promise<Warned<Policy>> {
  await lockTeam(tx);
  const policy = parseInput(PolicyInput, {
    id: `${personId.slice(0, 30)}-own-${newId().slice(0, 12)}`,
    scope: `agent:${await ownAgentId(tx.db, personId)}`,
    ...parseInput(Restriction, restriction),
    addedBy: personId,
  });
  if ((await tx.db.policy.count({ where: { addedBy: personId } })) >= MAX_RESTRICTIONS)
    throw new Problem("conflict", `You have ${MAX_RESTRICTIONS} restrictions already. Remove one first.`);
  checkAgainstTools(policy, known);
  await storePolicy(tx, policy, personId);
  return warnOf(policy, known);
}

export async function removeRestriction(tx: Tx, personId: string, id: string): Promise<void> {
  await lockTeam(tx);
  const where = { id, addedBy: personId, scope: `agent:${await ownAgentId(tx.db, personId)}` };
  if (!(await tx.db.policy.count({ where }))) throw new Problem("missing", "You have added no such restriction.");
  await deletePolicies(tx, where, personId);
}

export async function setOwnInstructions(tx: Tx, personId: string, instructions: string): Promise<void> {
  await changeAgent(tx, await ownAgentId(tx.db, personId), () => ({ instructions }), { by: personId });
}
