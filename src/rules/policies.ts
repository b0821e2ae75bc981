import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { endGrants } from "../agents/grants.ts";
import { patternWarnings } from "../agents/warnings.ts";
import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import type { Prisma, Policy as Row } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { withWarnings } from "../input/warnings.ts";
import { checkAgainstTools, type KnownTool } from "../policy/known-tools.ts";
import { Limits, limitWarnings } from "../policy/limits.ts";
import { Policy } from "../policy/policy.ts";
import { readSettings } from "../settings/settings.ts";

const MAX_POLICIES = 10_000;
const AUDITED = ["scope", "tools", "when", "effect", "approver", "limits", "addedBy"];

export const toPolicy = ({ id, scope, rule, addedBy }: Row): Policy =>
  Policy.parse({ id, scope, ...Object(rule), ...(addedBy && { addedBy }) });

export async function getPolicy(db: Db, id: string): Promise<Policy> {
  const row = await db.policy.findUnique({ where: { id } });
  if (!row) throw new Problem("missing", `There is no policy "${id}".`);
  return toPolicy(row);
}

export type Warned<Rule> = Rule & { warnings?: string[] };

/** A policy or a pre-approval, with what in it does nothing, or stops everything. */
export function warnOf<Rule extends { tools: string[] } | { limits: Partial<Limits> }>(
  rule: Rule,
  known: KnownTool[],
): Warned<Rule> {
  return withWarnings(rule, "tools" in rule ? patternWarnings(rule.tools, known) : limitWarnings(rule.limits));
}

/** Takes what `PolicyInput` has checked. Creates an owner's policy, or replaces the one with its id. The exemptions from it end. */
export async function savePolicy(
  tx: Tx,
  policy: Policy,
  known: KnownTool[],
  by?: string,
): Promise<{ policy: Warned<Policy>; created: boolean }> {
  await lockTeam(tx);
  const row = await tx.db.policy.findUnique({ where: { id: policy.id } });
  const before = row ? toPolicy(row) : undefined;
  checkAgainstTools(policy, known, before);
  if (isDeepStrictEqual(before, policy)) return { policy: warnOf(policy, known), created: false };

  const { addedBy: _, ...owned } = policy;
  if (!before && (await tx.db.policy.count({ where: { addedBy: null } })) >= MAX_POLICIES)
    throw new Problem("conflict", `There are ${MAX_POLICIES} policies already. Delete one first.`);
  await storePolicy(tx, owned, by, before);
  return { policy: warnOf(owned, known), created: !before };
}

/** Takes a checked policy. The caller holds the lock on people, so whoever it names cannot vanish meanwhile. */
export async function storePolicy(tx: Tx, policy: Policy, by?: string, before?: Policy): Promise<void> {
  await checkNames(tx.db, policy);
  if ("limits" in policy) await checkLowers(tx.db, policy.limits);
  const { id, scope, addedBy = null, ...rule } = policy;
  const data = { scope, rule, addedBy, revision: randomUUID() };
  await tx.db.policy.upsert({ where: { id }, create: { id, ...data }, update: data });
  if (before) await endGrants(tx, { policyId: id }, "grant_revoked", by);
  await recordEvent(tx, policyEvent(before ? "policy_replaced" : "policy_created", { before, after: policy }, by));
}

async function checkLowers(db: Db, given: Partial<Limits>): Promise<void> {
  const { limits } = await readSettings(db);
  const higher = Limits.keyof().options.find((name) => (given[name] ?? 0) > limits[name]);
  if (higher)
    throw new Problem(
      "invalid",
      `limits.${higher}: a policy can only lower this limit from ${limits[higher]}. The settings raise it.`,
    );
}

async function checkNames(db: Db, policy: Policy): Promise<void> {
  const [kind, id] = policy.scope.split(":");
  const where = { where: { id } };
  const count = {
    department: () => db.department.count(where),
    person: () => db.person.count(where),
    agent: () => db.agent.count(where),
  };
  if ((kind === "department" || kind === "person" || kind === "agent") && !(await count[kind]()))
    throw new Problem("invalid", `scope: there is no ${kind} "${id}"`);
  if ("tools" in policy && policy.approver && !(await db.person.count({ where: { id: policy.approver } })))
    throw new Problem("invalid", `approver: there is no person "${policy.approver}"`);
}

export async function removePolicy(tx: Tx, id: string, by?: string): Promise<void> {
  await lockTeam(tx);
  await getPolicy(tx.db, id);
  await deletePolicies(tx, { id }, by);
}

/** Deletes the policies that match, and every exemption from them. */
export async function deletePolicies(tx: Tx, where: Prisma.PolicyWhereInput, by?: string): Promise<void> {
  const policies = (await tx.db.policy.findMany({ where })).map(toPolicy);
  if (policies.length === 0) return;
  const ids = { in: policies.map(({ id }) => id) };
  await tx.db.policy.deleteMany({ where: { id: ids } });
  await endGrants(tx, { policyId: ids }, "grant_revoked", by);
  await recordEvent(tx, ...policies.map((before) => policyEvent("policy_deleted", { before }, by)));
}

/** What this person was named to approve goes to the owners. */
export async function dropApprover(tx: Tx, personId: string, by?: string): Promise<void> {
  const rows = await tx.db.$queryRaw<Row[]>`
    UPDATE policies SET rule = rule - 'approver', revision = gen_random_uuid() WHERE rule->>'approver' = ${personId}
    RETURNING *`;
  for (const after of rows.map(toPolicy))
    await recordEvent(tx, policyEvent("policy_replaced", { before: { ...after, approver: personId }, after }, by));
}

type Versions = { before?: Policy; after: Policy } | { before: Policy; after?: undefined };

function policyEvent(type: string, { before, after }: Versions, by?: string): AuditEvent {
  const policy = after ?? before;
  const changes = changesOf(before, after, AUDITED);
  const does =
    "limits" in policy
      ? { limits: policy.limits }
      : { effect: policy.effect, tools: policy.tools, conditional: Boolean(policy.when), approver: policy.approver };
  return { type, person: by, detail: { policy: policy.id, scope: policy.scope, ...does, changes } };
}
