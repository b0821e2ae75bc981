import type { Tx } from "../db/store.ts";
import { auditKey, BATCH, eventsAfter, follow, type Head, type Key, lockChain, readHead, writeHead } from "./chain.ts";

/** Deletes one batch from the old end of the chain, and signs where it now begins. Returns how many events went. */
export async function pruneAudit(tx: Tx, secret: string, before: Date): Promise<number> {
  await lockChain(tx);
  const key = auditKey(secret);
  const head = await readHead(tx.db, key);
  const oldest = await tx.db.auditEvent.findMany({
    where: { position: { not: null } },
    orderBy: { position: "asc" },
    select: { position: true, createdAt: true },
    take: BATCH,
  });
  const firstKept = oldest.findIndex(({ createdAt }) => createdAt >= before);
  const lastDue = (firstKept < 0 ? oldest : oldest.slice(0, firstKept)).at(-1);
  if (!head || !lastDue) return 0;

  const due = Number(lastDue.position);
  const from = await verifiedUpTo(tx, key, head, due);
  const { count } = await tx.db.auditEvent.deleteMany({ where: { position: { lte: Math.min(due, from.position) } } });
  await writeHead(tx, key, { ...head, from, unverifiable: Math.max(0, head.unverifiable - count) });
  return count;
}

/** Stops short of a fault, or backdating an event would be a way to have it deleted with every trace. */
async function verifiedUpTo(tx: Tx, key: Key, head: Head, position: number): Promise<Head["from"]> {
  let place = head.from;
  for (const event of await eventsAfter(tx.db, place)) {
    const next = event.position <= position && follow(key, place, event);
    if (!next) break;
    place = next;
  }
  return place;
}
