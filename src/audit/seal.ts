import type { Store, Tx } from "../db/store.ts";
import { auditKey, BATCH, CONTENT, type Key, lockChain, nextPlace, readHead, writeHead } from "./chain.ts";

/** So that a long backlog cannot hold up a shutdown. */
const MAX_BATCHES = 10;

/** Signing a new head would hide whatever was done to the old one, so sealing stops. */
class AuditHeadDamaged extends Error {}

/** Adds committed events to the chain. Safe in several processes at once. */
export async function sealAudit(store: Store, secret: string): Promise<void> {
  if ((await store.hot.$executeRaw`SELECT FROM audit WHERE position IS NULL ORDER BY id LIMIT 1`) === 0) return;
  const key = auditKey(secret);
  for (let batch = 0; batch < MAX_BATCHES; batch++) {
    if ((await store.transact((tx) => sealBatch(tx, key))) < BATCH) return;
  }
}

async function sealBatch(tx: Tx, key: Key): Promise<number> {
  await lockChain(tx);
  const head = await readHead(tx.db, key);
  if (!head) throw new AuditHeadDamaged();
  const events = await tx.db.$queryRaw<{ id: bigint; content: string }[]>`
    SELECT id, ${CONTENT} AS content FROM audit WHERE position IS NULL ORDER BY id LIMIT ${BATCH}`;
  if (events.length === 0) return 0;

  let to = head.to;
  const seals = events.map(({ content }) => {
    to = nextPlace(key, to, content);
    return to.seal;
  });
  await tx.db.$executeRaw`
    UPDATE audit SET position = ${head.to.position}::bigint + n, seal = place.seal
    FROM unnest(${events.map(({ id }) => id)}::bigint[], ${seals}::text[]) WITH ORDINALITY AS place(id, seal, n)
    WHERE audit.id = place.id`;
  const caughtUpAt = events.length < BATCH ? tx.now.toISOString() : head.caughtUpAt;
  await writeHead(tx, key, { ...head, to, caughtUpAt });
  return events.length;
}

/** Begins a chain under a new secret. What was sealed before stays stored, and is counted as unverifiable. */
export async function restartChain(tx: Tx, secret: string): Promise<void> {
  await lockChain(tx);
  const { _max, _count } = await tx.db.auditEvent.aggregate({ _max: { position: true }, _count: { position: true } });
  const place = { position: Number(_max.position ?? 0), seal: "" };
  const head = { from: place, to: place, unverifiable: _count.position, caughtUpAt: new Date(0).toISOString() };
  await writeHead(tx, auditKey(secret), head);
}
