import type { PrismaClient } from "../db/generated/client.ts";
import { isOtherSecret } from "../db/secret.ts";
import type { Db } from "../db/store.ts";
import { DAY_MS, MINUTE_MS } from "../time/time.ts";
import { auditKey, eventsAfter, follow, type Head, type Key, type Place, readHead } from "./chain.ts";

/** An event may commit this long after its time, allowing for a slow transaction and for clocks that differ. */
const LATE_MS = 10 * MINUTE_MS;
const SNAPSHOT = { isolationLevel: "RepeatableRead", maxWait: 30_000, timeout: DAY_MS } as const;

interface Fault {
  ok: false;
  kind: "altered" | "missing" | "added" | "unsealed" | "head" | "secret";
  /** The id of the first event that is wrong, if it still exists. */
  event?: string;
  message: string;
}

interface Intact {
  ok: true;
  verified: number;
  /** Written since sealing last ran. */
  unsealed: number;
  /** Sealed under a secret that was replaced. */
  unverifiable: number;
  /** Noted somewhere else, it shows later that the whole database was not put back to an earlier state. */
  head: Place;
  message: string;
}

/** Walks the whole chain in one snapshot, a batch at a time, so it can run beside a busy Deputy. `message` says it all. */
export function verifyAudit(client: PrismaClient, secret: string): Promise<Intact | Fault> {
  return client.$transaction(async (db) => {
    const key = auditKey(secret);
    const head = await readHead(db, key);
    if (head) return (await checkChain(db, key, head)) ?? (await checkRest(db, head));
    return (await isOtherSecret(db, secret))
      ? fault("secret", "The audit was sealed under another DEPUTY_SECRET, and only that one can verify it.")
      : fault("head", "The record of where the audit ends was altered or removed, so events may be missing.");
  }, SNAPSHOT);
}

const fault = (kind: Fault["kind"], message: string, event?: string): Fault => ({ ok: false, kind, event, message });

async function checkChain(db: Db, key: Key, head: Head): Promise<Fault | undefined> {
  let place = head.from;
  let lastId: string | undefined;
  const missing = (where: string): Fault =>
    fault("missing", `The event at position ${place.position + 1} is missing: ${where}.`);

  for (let batch = await eventsAfter(db, place); batch.length > 0; batch = await eventsAfter(db, place)) {
    for (const event of batch) {
      const { id, position } = event;
      if (place.position === head.to.position) return fault("added", `Event ${id} lies past the audit's end.`, id);
      if (position > place.position + 1)
        return missing(lastId ? `it was between events ${lastId} and ${id}` : `it was before event ${id}`);
      const next = follow(key, place, event);
      if (!next) return fault("altered", `Event ${id}, at position ${position}, was altered.`, id);
      [place, lastId] = [next, id];
    }
  }
  if (place.seal === head.to.seal) return undefined;
  return missing(`the audit should go on to position ${head.to.position}${lastId ? ` after event ${lastId}` : ""}`);
}

/** Accounts for every event that is outside the chain. */
async function checkRest(db: Db, { from, to, unverifiable, caughtUpAt }: Head): Promise<Intact | Fault> {
  const earlier = await db.auditEvent.count({ where: { position: { lte: from.position } } });
  if (earlier !== unverifiable) {
    const message = `${earlier} events lie before position ${from.position + 1}, where there should be ${unverifiable}.`;
    return fault(earlier > unverifiable ? "added" : "missing", message);
  }

  const where = { position: null, createdAt: { lt: new Date(Date.parse(caughtUpAt) - LATE_MS) } };
  const passedOver = await db.auditEvent.findFirst({ where, orderBy: { id: "asc" }, select: { id: true } });
  if (passedOver) {
    const id = String(passedOver.id);
    return fault("unsealed", `Event ${id} is unsealed but older than sealed ones, so it was added afterwards.`, id);
  }

  const verified = to.position - from.position;
  const unsealed = await db.auditEvent.count({ where: { position: null } });
  const message = [
    `The audit is intact: ${verified} events verified`,
    verified > 0 ? `, positions ${from.position + 1} to ${to.position}, ending in seal ${to.seal}.` : ".",
    unsealed > 0 ? ` ${unsealed} newer ones are not sealed yet.` : "",
    unverifiable > 0 ? ` ${unverifiable} older ones were sealed under an earlier secret and cannot be verified.` : "",
  ].join("");
  return { ok: true, verified, unsealed, unverifiable, head: to, message };
}
