import type { Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { dependsOnZone, type Schedule, type When } from "../jobs/schedule.ts";
import { learnZone, zoneOf } from "../people/zones.ts";
import type { CallContext } from "../runs/tools/call-context.ts";

const ASK =
  "timezone: the caller's time zone is not known, so nothing was saved. Do not guess: ask where they are, then call again with their zone, such as Europe/Berlin.";

/**
 * The zone of a schedule that a model writes, or nothing where the job's own will do. While the caller's is unknown, a
 * time of day is refused, so that the model asks. The zone that it then gives is kept as theirs, so it asks only once.
 */
export async function zoneFor(
  tx: Tx,
  { snapshot }: CallContext,
  when: When & { timezone?: string; to?: string },
  before?: Schedule,
): Promise<string | undefined> {
  const known = zoneOf(snapshot);
  if (when.timezone) {
    // A job for someone else may be in their zone, and one that needs no zone may have been given any.
    if (!known && snapshot.person && !when.to && dependsOnZone(when))
      await learnZone(tx, snapshot.person.id, when.timezone);
    return when.timezone;
  }
  // A job that needed no zone was given UTC, which nobody chose.
  const chosen = before && (before.timezone !== "UTC" || dependsOnZone({ cron: before.cron }));
  if (chosen || !dependsOnZone(when)) return undefined;
  if (!known) throw new Problem("invalid", ASK);
  return known;
}
