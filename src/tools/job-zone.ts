import type { Tx } from "../db/store.ts";
import { dependsOnZone, type When } from "../jobs/schedule.ts";
import { learnZone, zoneOf } from "../people/zones.ts";
import type { CallContext } from "../runs/tools/call-context.ts";

/**
 * While the caller's zone is unknown, a time of day is refused, so that the model asks. The zone that it then gives is
 * kept as theirs, so it asks only once. A schedule that needs no zone may have been given any.
 */
export async function rememberZone(
  tx: Tx,
  { snapshot }: CallContext,
  when: When & { timezone?: string },
): Promise<void> {
  if (when.timezone && snapshot.person && !zoneOf(snapshot) && dependsOnZone(when))
    await learnZone(tx, snapshot.person.id, when.timezone);
}
