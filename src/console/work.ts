import * as z from "zod";
import { personLink } from "../authority/chain.ts";
import type { Db } from "../db/store.ts";
import { asChooser } from "../policy/deciders.ts";
import { listRuns, RunRecord } from "../reports/runs.ts";
import { LIVE } from "../runs/states.ts";
import { countToReview, ToReview } from "./waiting.ts";

const MAX_LIVE = 30;
const MAX_SESSIONS = 25;
const RECENT_RUNS = 100;
const TITLE_CHARS = 100;
/** How far back in its session a run's first message is looked for. */
const ENTRIES_SEARCHED = 200;

const WorkItem = RunRecord.extend({ title: z.string().optional().describe("Only in the viewer's own chats.") });

export const Work = z.object({
  items: z.array(WorkItem).describe("What is live, and then the latest run of each recent session."),
  toReview: ToReview,
});

export type WorkItem = z.output<typeof WorkItem>;
export type Work = z.output<typeof Work>;

/** All that the sidebar shows, in the one request that it repeats. */
export async function readWork(
  db: Db,
  viewer: { id: string; name: string; role: "owner" | "member" },
  now: Date,
): Promise<Work> {
  const live = await listRuns(db, viewer, { top: true, status: LIVE, limit: MAX_LIVE });
  const recent = await listRuns(db, viewer, { top: true, limit: RECENT_RUNS });
  const shown = new Set(live.items.map(({ session }) => session));
  const latest = recent.items.filter(({ session }) => !shown.has(session) && shown.add(session));
  const runs = [...live.items, ...latest.slice(0, MAX_SESSIONS)];
  const titles = await titlesOf(db, viewer.id, runs);
  return {
    items: runs.map((run) => ({ ...run, title: titles.get(run.id) })),
    toReview: await countToReview(db, asChooser(viewer), now),
  };
}

/** What the person typed comes last in a message. A part that begins with a bracket is Deputy's note, not their words. */
async function titlesOf(db: Db, personId: string, runs: RunRecord[]): Promise<Map<string, string>> {
  const rows = await db.$queryRaw<{ id: string; title: string | null }[]>`
    SELECT id, left(body #>> '{message,parts,-1,text}', ${TITLE_CHARS}) AS title
    FROM runs, LATERAL (
      SELECT body FROM (
        SELECT seq, "runId", body FROM entries WHERE "sessionId" = runs."sessionId"
        ORDER BY seq DESC LIMIT ${ENTRIES_SEARCHED}) latest
      WHERE "runId" = runs.id AND body #>> '{message,role}' = 'user' ORDER BY seq LIMIT 1) first
    WHERE id = ANY(${runs.map(({ id }) => id)}::text[]) AND root = ${personLink(personId)} AND kind = 'chat'`;
  return new Map(rows.flatMap(({ id, title }) => (title && !title.startsWith("[") ? [[id, title]] : [])));
}
