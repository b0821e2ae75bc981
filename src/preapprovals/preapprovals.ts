import { changesOf } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { type Link, personLink } from "../authority/chain.ts";
import { matchesAny } from "../authority/matching.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { Prisma, type Preapproval as Row } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Sql, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { asChooser } from "../policy/deciders.ts";
import type { Preapproval } from "../policy/preapproval.ts";
import { DAY_MS, msAfter } from "../time/time.ts";
import { PreapprovalInput, type PreapprovalRecord, toPreapprovalRecord } from "./record.ts";

const USUAL_LIFETIME_MS = 30 * DAY_MS;
const MAX_LIFETIME_MS = 366 * DAY_MS;

const inForce = (now: Date): Prisma.Sql =>
  Prisma.sql`NOT suspended AND "expiresAt" > ${now} AND (uses IS NULL OR used < uses)`;

/** Whom a pre-approval is for, when it is for one execution of a script. */
export const scriptSubject = (scriptId: string): string => `script:${scriptId}`;
export const scriptIn = (subject: string): string | undefined => /^script:(.+)/.exec(subject)?.[1];

/**
 * The subjects whose pre-approvals reach a call. A person's and a department's do not reach unattended work, and a
 * script's reach the calls of that execution alone.
 */
export function subjectsOf(
  chain: Link[],
  { departmentId, jobId, scriptId }: { departmentId?: string | null; jobId?: string; scriptId?: string },
): string[] {
  const callers = chain.includes("scheduler")
    ? [jobId && `job:${jobId}`]
    : [chain[0], departmentId && `department:${departmentId}`];
  return [...callers, scriptId && scriptSubject(scriptId)].flatMap((subject) => subject || []);
}

export type InForce = Preapproval & Pick<Row, "subject">;

type Joined = Omit<InForce, "giver" | "when"> & Pick<Row, "giverId" | "when"> & { name: string; role: string };

/** Those that end soonest come first, so that they are used first. In SQL, since the gate reads them for each call. */
export async function readPreapprovals(
  db: Sql,
  where: { subjects: string[] } | { id: string },
  now: Date,
): Promise<InForce[]> {
  const which = "id" in where ? Prisma.sql`p.id = ${where.id}` : Prisma.sql`subject = ANY(${where.subjects}::text[])`;
  const [found] = await db.$queryRaw<{ rows: Joined[] | null }[]>`
    SELECT json_agg(given) AS rows FROM (
      SELECT p.id, subject, tools, "when", "agentId", confirm, audience, origin, "linksOnly", "giverId", name, role
      FROM preapprovals p JOIN people ON people.id = "giverId"
      WHERE ${which} AND ${inForce(now)} ORDER BY "expiresAt") given`;
  return (found?.rows ?? []).map(({ giverId: id, name, role, when, ...row }) => ({
    ...row,
    giver: asChooser({ id, name, role }),
    when: when ?? undefined,
  }));
}

/** Counts one use of each, or of none if any has ended meanwhile. The count is exact across workers. */
export async function usePreapprovals(tx: Tx, preapprovals: Pick<Preapproval, "id">[]): Promise<boolean> {
  const ids = preapprovals.map(({ id }) => id);
  const counted = await tx.db.$executeRaw`
    WITH usable AS MATERIALIZED (
      SELECT id FROM preapprovals WHERE id = ANY(${ids}::text[]) AND ${inForce(tx.now)} ORDER BY id FOR NO KEY UPDATE)
    UPDATE preapprovals SET used = used + 1
    WHERE id IN (TABLE usable) AND (SELECT count(*) FROM usable) = ${ids.length}`;
  return counted === ids.length;
}

const AUDITED = [...PreapprovalInput.keyof().options, "giver", "status"];

function audited(row: Row, now: Date): object {
  const { used: _used, createdAt: _createdAt, ...terms } = toPreapprovalRecord(row, now);
  return terms;
}

/** Creates it, or replaces the one with its id, whose uses so far still count. */
export async function storePreapproval(
  tx: Tx,
  record: PreapprovalRecord,
  giverId: string,
): Promise<{ row: Row; created: boolean }> {
  const { id = newId(), for: subject, tools, when = null, agent = null, confirm = false, uses = null } = record;
  const { audience = null, origin = null, linksOnly = false } = record;
  const expiresAt = record.expiresAt ? new Date(record.expiresAt) : msAfter(tx.now, USUAL_LIFETIME_MS);
  if (expiresAt <= tx.now || expiresAt > msAfter(tx.now, MAX_LIFETIME_MS))
    throw new Problem("invalid", "expiresAt: expected a time within the next year");
  await checkNames(tx.db, record);

  const reach = { subject, tools, when, agentId: agent, audience, origin, linksOnly };
  const data = { ...reach, giverId, confirm, uses, expiresAt, suspended: false };
  const before = await tx.db.preapproval.findUnique({ where: { id } });
  const row = await tx.db.preapproval.upsert({
    where: { id },
    create: { id, createdAt: tx.now, ...data },
    update: data,
  });
  const changes = changesOf(before ? audited(before, tx.now) : undefined, audited(row, tx.now), AUDITED);
  const detail = { preapproval: id, for: subject, tools, agent, changes };
  await recordEvent(tx, { type: "preapproval_given", person: giverId, detail });
  return { row, created: !before };
}

async function checkNames(db: Db, { for: subject, agent, confirm }: PreapprovalRecord): Promise<void> {
  const [kind = "", id] = subject.split(":");
  const where = { where: { id } };
  const counts: Partial<Record<string, () => Promise<number>>> = {
    person: () => db.person.count(where),
    department: () => db.department.count(where),
    job: () => db.job.count(where),
    peer: () => db.peer.count(where),
  };
  if ((await counts[kind]?.()) === 0) throw new Problem("invalid", `for: there is no ${kind} "${id}"`);
  if (agent && !(await db.agent.count({ where: { id: agent } })))
    throw new Problem("invalid", `agent: there is no agent "${agent}"`);
  if (confirm && kind !== "person" && kind !== "department")
    throw new Problem("invalid", "confirm: only a person can confirm, so it goes with a person or a department");
}

/** How pre-approvals name the jobs that match. */
export async function subjectsOfJobs(db: Db, where: Prisma.JobWhereInput): Promise<string[]> {
  return (await db.job.findMany({ where, select: { id: true } })).map(({ id }) => `job:${id}`);
}

/** An owner sees every one. A member sees those that they gave, and those for them, their department and their jobs. */
export async function preapprovalsSeenBy(
  db: Db,
  { id = "", role }: { id?: string; role: string },
): Promise<Prisma.PreapprovalWhereInput> {
  if (role === "owner") return {};
  const person = await db.person.findUnique({ where: { id }, select: { departmentId: true } });
  const jobs = await subjectsOfJobs(db, { root: personLink(id) });
  const subjects = [...subjectsOf([personLink(id)], person ?? {}), ...jobs];
  return { OR: [{ giverId: id }, { subject: { in: subjects } }] };
}

/** An owner can revoke any, and a member those that they gave. */
export async function revokePreapproval(tx: Tx, id: string, by: { id?: string; role: string }): Promise<void> {
  await lockTeam(tx);
  const where = { id, giverId: by.role === "owner" ? undefined : (by.id ?? "") };
  if ((await endPreapprovals(tx, where, "revoked", by.id)) === 0)
    throw new Problem("missing", "There is no such pre-approval, or it is not yours to revoke.");
}

/** Returns how many there were. `why` is for the audit. */
export async function endPreapprovals(
  tx: Tx,
  where: Prisma.PreapprovalWhereInput,
  why: string,
  by?: string,
): Promise<number> {
  const ended = await tx.db.preapproval.findMany({ where });
  if (ended.length === 0) return 0;
  await tx.db.preapproval.deleteMany({ where: { id: { in: ended.map(({ id }) => id) } } });
  await recordEvent(
    tx,
    ...ended.map((row) => ({
      type: "preapproval_ended",
      person: by,
      detail: {
        preapproval: row.id,
        for: row.subject,
        used: row.used,
        why,
        changes: changesOf(audited(row, tx.now), undefined, AUDITED),
      },
    })),
  );
  return ended.length;
}

/** What was allowed for one server does not follow its tools to another. */
export async function endPreapprovalsOn(tx: Tx, tools: ToolOutline[], by?: string): Promise<void> {
  const all = tools.length > 0 ? await tx.db.preapproval.findMany({ select: { id: true, tools: true } }) : [];
  const ids = all.filter((each) => tools.some((tool) => matchesAny(each.tools, tool))).map(({ id }) => id);
  await endPreapprovals(tx, { id: { in: ids } }, "connection changed", by);
}
