// A time of day means the person's own zone, or else the company's. With neither, Deputy asks.
import { recordEvent } from "../audit/events.ts";
import type { Tx } from "../db/store.ts";
import { personEvent } from "./people.ts";
import { TimeZone } from "./person.ts";

interface Zoned {
  timezone?: string | null;
}

export const zoneOf = ({ person, company }: { person?: Zoned | null; company?: Zoned | null }): string | undefined =>
  person?.timezone ?? company?.timezone ?? undefined;

/** Gives a person a zone, unless they have one other than `replacing`. */
export async function learnZone(tx: Tx, id: string, timezone: string, replacing: string | null = null): Promise<void> {
  const where = { id, OR: [{ timezone: null }, { timezone: replacing }] };
  const before = await tx.db.person.findFirst({ where, select: { timezone: true } });
  if (!before || (await tx.db.person.updateMany({ where, data: { timezone } })).count === 0) return;
  await recordEvent(tx, personEvent("person_changed", id, before, { timezone }, id));
}

/** A zone that came from a messenger goes on following it. One that was chosen in Deputy stays. */
export async function followZone(tx: Tx, personId: string, channel: string, timezone: string): Promise<void> {
  const before = await tx.db.identity.findFirst({ where: { personId, channel } });
  if (TimeZone.safeParse(timezone).success) await learnZone(tx, personId, timezone, before?.timezone);
  await tx.db.identity.updateMany({ where: { personId, channel }, data: { timezone } });
}
