// Calls that repeat an earlier one. A fingerprint stands for a call's tool, target, account and arguments.

import type { Link } from "../../authority/chain.ts";
import type { Call } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Sql } from "../../db/store.ts";
import { DAY_MS, msBefore } from "../../time/time.ts";
import type { Turn } from "../engine.ts";
import { resultsIn } from "../transcript/transcript.ts";

interface Identical extends Pick<Call, "fingerprint" | "status" | "createdAt"> {
  root: Link;
  treeId: string;
  runEnded: boolean;
  /** It has a row in the approvals table. */
  held: boolean;
}

/** Anyone's calls with these fingerprints that have yet to end, or whose outcome is unknown. */
export const identicalCalls = (db: Sql, fingerprints: string[]): Promise<Identical[]> => db.$queryRaw<Identical[]>`
  SELECT fingerprint, calls.status::text, calls."createdAt", root, "treeId", "endedAt" IS NOT NULL AS "runEnded",
    EXISTS (SELECT FROM approvals WHERE id = calls.id) AS held
  FROM calls JOIN runs ON runs.id = "runId"
  WHERE fingerprint = ANY(${fingerprints}::text[]) AND calls.status IN ('waiting', 'approved', 'started', 'unknown')`;

/** Whether a call left within a day, and nobody knows how it came out. Its root caller then needs a tap to repeat it. */
export const wasLostLately = ({ status, runEnded, createdAt }: Identical, now: Date): boolean =>
  (status === "unknown" || (status === "started" && runEnded)) && createdAt > msBefore(now, DAY_MS);

/**
 * How often a turn's identical calls have given one and the same result. Asking again is no loop while the answer
 * changes, as a build's status does. A call that is still open may yet give that result, so it counts.
 */
export function sameResults(
  { transcript, script, calls: recorded }: Pick<Turn, "transcript" | "script" | "calls">,
  fingerprint: string,
  justJudged: Turn["calls"],
): number {
  const calls = [...recorded, ...justJudged].filter(([, call]) => call.fingerprint === fingerprint);
  if (calls.length === 0) return 0;
  const results = resultsIn(transcript);
  for (const { callId, text } of script?.results.values() ?? []) results.set(callId, text);
  const given = calls.flatMap(([id]) => results.get(id) ?? []);
  const open = calls.filter(([id, { status }]) => !results.has(id) && status !== "done");
  return open.length + Math.max(0, ...[...groupBy(given, (text) => text).values()].map(({ length }) => length));
}
