import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import { type Matchable, matchesAny } from "../authority/matching.ts";
import { type AgentRows, rowFor } from "../authority/rows.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { Prisma, type Grant as Row } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Store, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";

/** What an accepted proposal gives one person. It is laid over an agent's rows when they are read, and never edits them. */
export const Change = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("tool"),
    agent: z.string(),
    tool: z.string(),
    beyondAgent: z.boolean().describe("The agent does not have the tool for anyone else."),
    via: z.array(z.string()).describe("Delegating agents whose rows lack the tool."),
  }),
  z.object({ kind: z.literal("rows"), agent: z.string(), rows: z.array(z.string()) }),
  z.object({ kind: z.literal("exemption"), policy: z.string() }),
]);

export const Grant = z.object({
  id: z.string().describe("The id of its proposal."),
  person: z.string(),
  change: Change,
  expiresAt: z.iso.datetime().nullable(),
  createdAt: z.iso.datetime(),
});

export type Change = z.output<typeof Change>;
export type Grant = z.output<typeof Grant>;

export const inForce = (now: Date): Prisma.GrantWhereInput => ({
  OR: [{ expiresAt: null }, { expiresAt: { gt: now } }],
});

export function toGrant(row: Row): Grant {
  const times = { expiresAt: row.expiresAt?.toISOString() ?? null, createdAt: row.createdAt.toISOString() };
  return { id: row.id, person: row.personId, change: changeIn(row), ...times };
}

function changeIn({ agentId, tool, beyondAgent, via, rows, policyId }: Row): Change {
  if (policyId) return { kind: "exemption", policy: policyId };
  const agent = agentId ?? "";
  return tool ? { kind: "tool", agent, tool, beyondAgent, via } : { kind: "rows", agent, rows };
}

/** A few words, to follow "may". */
export function describeChange(change: Change): string {
  switch (change.kind) {
    case "tool":
      return `use ${change.tool} on ${change.agent}${change.via.length > 0 ? `, also through ${change.via.join(" and ")}` : ""}`;
    case "rows":
      return `talk to ${change.agent}`;
    case "exemption":
      return `act without the policy ${change.policy}`;
  }
}

export async function addGrant(
  tx: Tx,
  grant: Pick<Row, "id" | "personId" | "expiresAt">,
  change: Change,
  by?: string,
): Promise<void> {
  const row = await tx.db.grant.create({ data: { ...grant, ...columnsOf(change), createdAt: tx.now } });
  await recordEvent(tx, grantEvent("grant_given", row, by));
}

function grantEvent(type: string, row: Row, by?: string): AuditEvent {
  const { id, personId, agentId, tool, policyId, expiresAt } = row;
  const { kind: _, ...change } = changeIn(row);
  const terms = { to: personId, ...change, expiresAt };
  const [before, after] = type === "grant_given" ? [undefined, terms] : [terms, undefined];
  const changes = changesOf(before, after, Object.keys(terms));
  return { type, person: by, detail: { grant: id, to: personId, agent: agentId, tool, policy: policyId, changes } };
}

function columnsOf(change: Change): Partial<Row> {
  if (change.kind === "exemption") return { policyId: change.policy };
  const { kind: _, agent, ...rest } = change;
  return { agentId: agent, ...rest };
}

export async function revokeGrant(tx: Tx, id: string, by?: string): Promise<void> {
  if ((await endGrants(tx, { id }, "grant_revoked", by)) === 0) throw new Problem("missing", "There is no such grant.");
}

/** A grant lapses on the minute, since whoever reads one reads the time. This records that it has. */
export async function expireGrants(store: Store): Promise<void> {
  const where = { expiresAt: { lte: store.now() } };
  if (await store.db.grant.findFirst({ where, select: { id: true } }))
    await store.transact((tx) => endGrants(tx, where, "grant_expired"));
}

/** Returns how many there were. */
export async function endGrants(
  tx: Tx,
  where: Prisma.GrantWhereInput,
  type: "grant_revoked" | "grant_expired",
  by?: string,
): Promise<number> {
  await lockTeam(tx);
  const grants = await tx.db.grant.findMany({ where });
  for (const grant of grants) {
    await tx.db.grant.deleteMany({ where: { id: grant.id } });
    await recordEvent(tx, grantEvent(type, grant, by));
  }
  return grants.length;
}

/** The rows that grants lay over an agent for a person, as an SQL expression. */
export const grantedRowsSql = (agentId: Prisma.Sql, personId: Prisma.Sql, now: Date): Prisma.Sql => Prisma.sql`ARRAY(
  SELECT unnest(rows) FROM grants
  WHERE "personId" = ${personId} AND "agentId" = ${agentId} AND coalesce("expiresAt" > ${now}, true))`;

/** What is known of an edit to an agent, beside its result. */
export interface Edit {
  by?: string;
  /** The tools that exist, so that a granted one can be matched by its effect. */
  known?: readonly ToolOutline[];
  /** The rows that were written, changed or not. */
  written?: string[];
}

/**
 * An owner's later edit wins.
 * A grant ends if its tool was taken off the agent, or if its person's row now says otherwise.
 */
export async function endContradictedGrants(
  tx: Tx,
  before: AgentRows,
  after: AgentRows,
  { by, known = [], written = [] }: Edit,
): Promise<void> {
  const grants = await tx.db.grant.findMany({ where: { agentId: after.id }, include: { person: true } });
  const has = ({ allTools, tools }: AgentRows, tool: Matchable): boolean => allTools || matchesAny(tools, tool);
  const isBare = ({ allTools, tools }: AgentRows): boolean => !allTools && tools.length === 0;
  const contradicted = grants.filter(({ person, tool: granted, via }) => {
    const ownRowWritten = written.includes(`team:${person.id}`);
    if (!granted) return ownRowWritten;
    const tool = known.find(({ name }) => name === granted) ?? { name: granted, effect: "irreversible" };
    if ((has(before, tool) && !has(after, tool)) || (isBare(after) && !isBare(before))) return true;
    const row = rowFor(after, { kind: "person", ...person });
    const emptied = (name: string): boolean => written.includes(name) && !after.callers[name]?.tools.length;
    const lacksTool = row?.tools !== "*" && !matchesAny(row?.tools ?? [], tool);
    const applied = rowFor(before, { kind: "person", ...person })?.name;
    return (
      (lacksTool && (ownRowWritten || [applied, row?.name].some((name) => name && emptied(name)))) || via.some(emptied)
    );
  });
  if (contradicted.length > 0)
    await endGrants(tx, { id: { in: contradicted.map(({ id }) => id) } }, "grant_revoked", by);
}
