import { createHmac } from "node:crypto";
import * as z from "zod";
import { deriveKey } from "../config/cipher.ts";
import { Prisma } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { readValue, writeValue } from "../db/values.ts";

export const BATCH = 1000;

/** A place in the chain. Positions count from 1 in the order of sealing, since ids can commit out of order. */
const Place = z.object({ position: z.int(), seal: z.string() });
export type Place = z.output<typeof Place>;

const Head = z.object({
  /** The place before the first event that can be verified. */
  from: Place,
  /** The last place. Without it, nothing would show that the newest events had been removed. */
  to: Place,
  /** How many events at or before `from` are still stored, sealed under a secret that was replaced. */
  unverifiable: z.int(),
  /** When sealing last left nothing unsealed. */
  caughtUpAt: z.iso.datetime(),
});
export type Head = z.output<typeof Head>;

const SignedHead = z.object({ head: z.string(), signature: z.string() });

const ORIGIN: Place = { position: 0, seal: "" };

/** All that a seal covers. Postgres writes it, so that no change can hide in a number that JavaScript would round. */
export const CONTENT = Prisma.sql`jsonb_build_array(
  id, type, person, session, "runId", "parentRunId", role, detail, "createdAt" AT TIME ZONE 'UTC')::text`;

export type Key = Uint8Array;

export const auditKey = (secret: string): Key => deriveKey(secret, "audit chain");

const sign = (key: Key, text: string): string => createHmac("sha256", key).update(text).digest("base64url");

export function nextPlace(key: Key, previous: Place, content: string): Place {
  const position = previous.position + 1;
  return { position, seal: sign(key, `${position}\n${previous.seal}\n${content}`) };
}

/** Whoever moves either end of the chain takes this first. */
export async function lockChain(tx: Tx): Promise<void> {
  await lock(tx, "audit");
}

/** Nothing, if the head was altered, removed or signed with another key. */
export async function readHead(db: Db, key: Key): Promise<Head | undefined> {
  const stored = await readValue(db, "audit");
  if (stored === undefined) {
    const begun = await db.auditEvent.findFirst({ where: { position: { not: null } }, select: { id: true } });
    return begun ? undefined : { from: ORIGIN, to: ORIGIN, unverifiable: 0, caughtUpAt: new Date(0).toISOString() };
  }
  const signed = SignedHead.safeParse(stored).data;
  return signed && signed.signature === sign(key, signed.head) ? Head.parse(JSON.parse(signed.head)) : undefined;
}

export async function writeHead(tx: Tx, key: Key, head: Head): Promise<void> {
  const text = JSON.stringify(head);
  await writeValue(tx, "audit", { head: text, signature: sign(key, text) });
}

interface SealedEvent {
  id: string;
  position: number;
  seal: string | null;
  content: string;
}

/** The next batch of the chain. */
export function eventsAfter(db: Db, { position }: Place): Promise<SealedEvent[]> {
  return db.$queryRaw`
    SELECT id::text, audit.position::float8, seal, ${CONTENT} AS content
    FROM audit WHERE audit.position > ${position} ORDER BY audit.position LIMIT ${BATCH}`;
}

/** The event's own place, if it truly comes next. */
export function follow(key: Key, previous: Place, event: SealedEvent): Place | undefined {
  const place = nextPlace(key, previous, event.content);
  return place.position === event.position && place.seal === event.seal ? place : undefined;
}
