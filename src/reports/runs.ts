import * as z from "zod";
import { recordEvent } from "../audit/events.ts";
import { idIn, personLink } from "../authority/chain.ts";
import { type Prisma, RunKind, RunStatus } from "../db/generated/client.ts";
import { type Page, PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Db, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { cancelled, endRuns } from "../runs/end.ts";
import type { Listeners } from "../runs/engine.ts";
import { getRun, runEvent } from "../runs/run.ts";
import { confinedTo, type Viewer } from "./viewer.ts";

export const RunRecord = z.object({
  id: z.string(),
  status: z.enum(RunStatus),
  kind: z.enum(RunKind),
  agent: z.string(),
  person: z.string().nullable().describe("The person at the root of its chain, if it is a person."),
  chain: z.array(z.string()),
  session: z.string().describe("The session at the top of its tree."),
  channel: z.string().nullable(),
  treeId: z.string().describe("The run at the top of its tree, which may be this one."),
  parent_run_id: z.string().nullable(),
  role: z.string().nullable().describe("As given to `spawn`."),
  source: z.string().nullable().describe("What started it, if not a message: a job's id, for example."),
  tags: z.array(z.string()),
  steps: z.number(),
  createdAt: z.iso.datetime(),
  endedAt: z.iso.datetime().nullable(),
});
export type RunRecord = z.output<typeof RunRecord>;

const name = z.string().max(200).optional();

export const RunQuery = PageQuery.extend({
  status: z
    .string()
    .transform((list) => list.split(","))
    .pipe(z.array(z.enum(RunStatus)).max(6))
    .optional()
    .describe("One status, or several with commas between."),
  person: name,
  agent: name,
  kind: z.enum(RunKind).optional(),
  tree: name.describe("The id of a run at the top of a tree."),
  session: name.describe("Only runs of this session, without their children."),
  tag: name,
  top: z.stringbool().optional().describe("Only runs that have no parent."),
});

const FIELDS = {
  id: true,
  status: true,
  kind: true,
  agentId: true,
  root: true,
  chain: true,
  sessionId: true,
  treeId: true,
  parentId: true,
  role: true,
  sourceId: true,
  tags: true,
  steps: true,
  createdAt: true,
  endedAt: true,
  session: { select: { originId: true, channel: true } },
} as const satisfies Prisma.RunSelect;

function toRecord(row: Prisma.RunGetPayload<{ select: typeof FIELDS }>): RunRecord {
  const { id, status, kind, chain, treeId, role, tags, steps, session } = row;
  return {
    id,
    status,
    kind,
    agent: row.agentId,
    person: idIn(row.root, "person") ?? null,
    chain,
    session: session.originId ?? row.sessionId,
    channel: session.channel || null,
    treeId,
    parent_run_id: row.parentId,
    role,
    source: row.sourceId,
    tags,
    steps,
    createdAt: row.createdAt.toISOString(),
    endedAt: row.endedAt?.toISOString() ?? null,
  };
}

/** A call's id is its run's, followed by its place in the transcript and in its reply or script, as numbers. */
export const inOrderMade = (a: { id: string }, b: { id: string }): number => byNumbers.compare(a.id, b.id);
const byNumbers = new Intl.Collator("en", { numeric: true });

export async function listRuns(db: Db, viewer: Viewer, query: z.output<typeof RunQuery>): Promise<Page<RunRecord>> {
  const { status, person, agent, kind, tree, session, tag, top } = query;
  const filter: Prisma.RunWhereInput = {
    status: status && { in: status },
    root: person && personLink(person),
    agentId: agent,
    kind,
    treeId: tree,
    sessionId: session,
    tags: tag === undefined ? undefined : { has: tag },
    parentId: top ? null : undefined,
  };
  const args = pageArgs<Prisma.RunWhereInput>(query, filter, { root: confinedTo(viewer) });
  return toPage(query, await db.run.findMany({ ...args, select: FIELDS }), toRecord);
}

/** Every run of these trees, oldest first. */
export async function runsOfTrees(db: Db, treeIds: string[]): Promise<RunRecord[]> {
  const rows = await db.run.findMany({
    where: { treeId: { in: treeIds } },
    orderBy: [{ createdAt: "asc" }, { id: "asc" }],
    select: FIELDS,
  });
  return rows.map(toRecord);
}

/** To a member, someone else's run does not exist. */
export async function findRun(db: Db, viewer: Viewer, id: string): Promise<RunRecord> {
  const row = await db.run.findFirst({ where: { id, root: confinedTo(viewer) }, select: FIELDS });
  if (!row) throw new Problem("missing", `There is no run "${id}".`);
  return toRecord(row);
}

/** Cancels a run with its children, cards and questions. Throws a `Problem` if it has already ended. */
export async function stopRun(tx: Tx, listeners: Listeners, viewer: Viewer, id: string): Promise<RunRecord> {
  const { person } = await findRun(tx.db, viewer, id);
  const own = person === viewer.id;
  const reason = own ? "Stopped by its requester." : "Stopped by an owner.";
  if ((await endRuns(tx, listeners, { id }, cancelled(reason, { silent: own }))) === 0)
    throw new Problem("conflict", "That run has already ended.");
  await recordEvent(tx, runEvent(await getRun(tx.db, id), "run_stopped", { by: viewer.id }));
  return findRun(tx.db, viewer, id);
}
