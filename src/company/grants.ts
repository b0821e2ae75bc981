import * as z from "zod";
import { changeAgent } from "../agents/agents.ts";
import { recordEvent } from "../audit/events.ts";
import { Problem } from "../config/problem.ts";
import type { Prisma, Grant as Row } from "../db/generated/client.ts";
import type { Store, Tx } from "../db/store.ts";
import { lockPeople } from "../people/people.ts";

/** What an accepted proposal gives one person. */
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
  await tx.db.grant.createMany({ data: { ...grant, ...columnsOf(change), createdAt: tx.now } });
  if (change.kind !== "rows") return;
  const callers = Object.fromEntries(change.rows.map((name) => [name, { tools: [] }]));
  await changeAgent(tx, change.agent, () => ({ callers }), by);
}

function columnsOf(change: Change): Partial<Row> {
  if (change.kind === "exemption") return { policyId: change.policy };
  const { kind: _, agent, ...rest } = change;
  return { agentId: agent, ...rest };
}

export async function revokeGrant(tx: Tx, id: string, by?: string): Promise<void> {
  if ((await endGrants(tx, { id }, "grant_revoked", by)) === 0) throw new Problem("missing", "There is no such grant.");
}

/** Tools and exemptions lapse on the minute, since the gate reads the time. This also takes back rows. */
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
  await lockPeople(tx);
  const grants = await tx.db.grant.findMany({ where });
  for (const { id, personId, agentId, tool, policyId, rows } of grants) {
    await tx.db.grant.deleteMany({ where: { id } });
    // A row that an owner has since filled in is theirs, and stays.
    for (const row of rows) {
      await tx.db.$executeRaw`
        UPDATE agents SET callers = callers - ${row} WHERE id = ${agentId} AND callers->${row} = '{"tools": []}'`;
    }
    const detail = { grant: id, to: personId, agent: agentId, tool, policy: policyId, rows };
    await recordEvent(tx, { type, person: by, detail });
  }
  return grants.length;
}
