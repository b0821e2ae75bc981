import { groupBy } from "../../db/group-by.ts";
import type { Turn } from "../engine.ts";
import { resultsIn } from "../transcript/transcript.ts";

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
