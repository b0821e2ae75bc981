import { idIn, type Link, personLink } from "../../authority/chain.ts";
import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Db, Tx } from "../../db/store.ts";
import { covering } from "../../policy/preapproval.ts";
import { type InForce, readPreapprovals, scriptIn, subjectsOf } from "../../preapprovals/preapprovals.ts";
import { audienceName } from "../../runs/audience.ts";
import { identicalCalls, wasLostLately } from "../../runs/calls/repeats.ts";
import type { Run } from "../../runs/run.ts";
import { scriptOf } from "../../runs/scripts/calls.ts";
import { fromColumn } from "../../text/json.ts";
import { aboutOf } from "./card.ts";
import { waitsForThem } from "./held.ts";

/** The root callers that a subject stands for. Only attended work ever waits, so a job stands for none. */
async function rootsOf(db: Db, subject: string): Promise<Link[]> {
  const scriptId = scriptIn(subject);
  if (scriptId)
    return (await db.run.findMany({ where: { calls: { some: { id: scriptId } } } })).map(({ root }) => root);
  const departmentId = idIn(subject, "department");
  const people = departmentId
    ? await db.person.findMany({ where: { departmentId }, orderBy: { id: "asc" } })
    : undefined;
  return people?.map(({ id }) => personLink(id)) ?? [subject];
}

/** Locks them before the pre-approval is written, in the order of a worker that uses it. */
export async function lockRootsOf(tx: Tx, subject: string): Promise<Link[]> {
  const roots = await rootsOf(tx.db, subject);
  for (const root of roots) await lockCaller(tx, root);
  return roots;
}

/** The pre-approvals that reach a run's call. A department's are shared, so they are locked in the order in which workers do. */
export async function preapprovalsFor(tx: Tx, { root, chain }: Run, callId: string): Promise<InForce[]> {
  const person = await tx.db.person.findUnique({ where: { id: idIn(root, "person") ?? "" } });
  const subjects = subjectsOf(chain, { departmentId: person?.departmentId, scriptId: scriptOf(callId) });
  await tx.db
    .$executeRaw`SELECT FROM preapprovals WHERE subject = ANY(${subjects}::text[]) ORDER BY id FOR NO KEY UPDATE`;
  return readPreapprovals(tx.db, { subjects }, tx.now);
}

/** The calls of these locked callers that wait for a pre-approval's giver, and that it covers. */
export async function callsCoveredBy(tx: Tx, given: InForce, roots: Link[]): Promise<Approval[]> {
  if (given.confirm) return [];
  const scriptId = scriptIn(given.subject);
  const waiting = await tx.db.approval.findMany({
    where: { status: "pending", expiresAt: { gt: tx.now }, run: { root: { in: roots } } },
    include: { run: { select: { root: true, session: true } } },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
  });
  // One that was lost before a card was drawn has made that card `tapOnly`. These may have been lost since.
  const identical = await identicalCalls(
    tx.db,
    waiting.map(({ fingerprint }) => fingerprint),
  );
  const lost = identical.filter((other) => wasLostLately(other, tx.now));
  return waiting.filter((call) => {
    if (lost.some(({ fingerprint, root }) => fingerprint === call.fingerprint && root === call.run.root)) return false;
    if (scriptId && scriptOf(call.id) !== scriptId) return false;
    const { effect = "irreversible", account, origin, tapOnly, doubts = [] } = aboutOf(call);
    const { root, session } = call.run;
    // Who spoke and who reads is answered only by what the requester allowed in that very chat.
    const answered =
      doubts.every((doubt) => doubt === "address") || (given.audience !== null && given.giver.link === root);
    const tool = { name: call.tool, effect, connected: account !== undefined };
    const made = { tool, args: fromColumn(call.args), agentId: call.agentId, audience: audienceName(session), origin };
    return !tapOnly && answered && waitsForThem(given.giver, call) && covering([given], made).length > 0;
  });
}

/** What allowing more like these calls covers: their tools, and for one that reaches an address, only that origin. */
export function toolsByOrigin(calls: Approval[]): { tools: string[]; origin?: string }[] {
  return [...groupBy(calls, (call) => aboutOf(call).origin)].map(([origin, alike]) => ({
    tools: [...new Set(alike.map(({ tool }) => tool))],
    origin,
  }));
}
