import type { AuditEvent } from "../audit/events.ts";
import { idIn, type Link } from "../authority/chain.ts";
import { Prisma, type RunKind, type RunStatus } from "../db/generated/client.ts";
import type { Sql } from "../db/store.ts";
import type { Audience } from "./audience.ts";

/**
 * A test of status that the planner cannot see into, for statements that find runs by id or session. Statistics mostly
 * say that no run is live, so given a plain test it would read all live runs instead, and a burst would be quadratic.
 */
export const statusIn = (...statuses: RunStatus[]): Prisma.Sql =>
  Prisma.raw(`status = ANY((SELECT '{${statuses.join()}}'::"RunStatus"[])::"RunStatus"[])`);

/** A run, and where its session answers. */
export interface Run {
  id: string;
  sessionId: string;
  agentId: string;
  kind: RunKind;
  chain: Link[];
  root: Link;
  parentId: string | null;
  callId: string | null;
  treeId: string;
  role: string | null;
  sourceId: string | null;
  session: Audience & { originId: string | null; userId: string };
}

export const RUN_FIELDS = {
  id: true,
  sessionId: true,
  agentId: true,
  kind: true,
  chain: true,
  root: true,
  parentId: true,
  callId: true,
  treeId: true,
  role: true,
  sourceId: true,
  session: { select: { originId: true, audience: true, channel: true, chat: true, thread: true, userId: true } },
} as const satisfies Prisma.RunSelect;

/** The same as JSON, for SQL that selects from `runs`. It has the row's other columns too, but for its inbox. */
export const RUN_JSON = Prisma.sql`(to_jsonb(runs) - 'inbox') || jsonb_build_object('session', (
  SELECT to_jsonb(s) FROM (SELECT "originId", audience, channel, chat, thread, "userId" FROM sessions WHERE id = runs."sessionId") s))`;

/** In one statement, where Prisma would take two. */
export async function getRun(db: Sql, id: string): Promise<Run> {
  const [row] = await db.$queryRaw<{ run: Run }[]>`SELECT ${RUN_JSON} AS run FROM runs WHERE id = ${id}`;
  if (!row) throw new Error(`There is no run ${id}`);
  return row.run;
}

/** Every event about a run carries enough to rebuild its tree. */
export function runEvent(run: Run, type: string, detail: AuditEvent["detail"] = {}): AuditEvent {
  return {
    type,
    person: idIn(run.root, "person") ?? null,
    session: run.session.originId ?? run.sessionId,
    runId: run.id,
    parentRunId: run.parentId,
    role: run.role,
    detail: { agent: run.agentId, ...detail },
  };
}
