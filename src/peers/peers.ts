import { hash, randomBytes } from "node:crypto";
import { secretChanged } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { peerLink } from "../authority/chain.ts";
import { lockTeam } from "../db/locks.ts";
import type { Store, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { forgetCaller } from "../retention/remove.ts";
import type { Listeners } from "../runs/engine.ts";
import { MINUTE_MS, msBefore } from "../time/time.ts";

export const REQUESTS_A_MINUTE = 300;

/** A peer that has shown its token. As a filter, it matches nothing once that token is revoked. */
export interface Bearer {
  id: string;
  tokenHash: string;
}

export interface PeerVisit {
  peer: Bearer;
  /** Above zero if it is over its rate. */
  waitMs: number;
}

const newToken = (): string => `dpy_peer_${randomBytes(32).toString("base64url")}`;
const noSuchPeer = (user: string): Problem => new Problem("missing", `There is no peer "${user}".`);

const audit = (tx: Tx, type: string, user: string, person?: string): Promise<void> =>
  recordEvent(tx, { type, person, detail: { user, changes: secretChanged("token") } });

/** Returns its token, which is never stored. */
export async function createPeer(tx: Tx, user: string, by?: string): Promise<string> {
  const token = newToken();
  const data = { id: user, tokenHash: hash("sha256", token), createdAt: tx.now };
  const { count } = await tx.db.peer.createMany({ data, skipDuplicates: true });
  if (count === 0) throw new Problem("conflict", `user: the peer "${user}" exists. Rotate its token to get a new one.`);
  await audit(tx, "peer_added", user, by);
  return token;
}

/** The old token stops working at once. Tasks, files and rows stay. */
export async function rotateToken(tx: Tx, user: string, by?: string): Promise<string> {
  const token = newToken();
  const { count } = await tx.db.peer.updateMany({ where: { id: user }, data: { tokenHash: hash("sha256", token) } });
  if (count === 0) throw noSuchPeer(user);
  await audit(tx, "peer_token_rotated", user, by);
  return token;
}

export async function removePeer(tx: Tx, listeners: Listeners, user: string, by?: string): Promise<void> {
  await lockTeam(tx);
  // The row goes last: a job that is firing holds its own row, and needs this one to add a task.
  const found = await tx.db.$executeRaw`SELECT FROM peers WHERE id = ${user} FOR NO KEY UPDATE`;
  if (found === 0) throw noSuchPeer(user);
  await forgetCaller(tx, listeners, peerLink(user), peerLink(user), by);
  await tx.db.peer.deleteMany({ where: { id: user } });
  await audit(tx, "peer_removed", user, by);
}

/** Finds whose token this is and counts the request, in one statement, so the limit holds across gateways. */
export async function authenticatePeer(store: Store, token: string): Promise<PeerVisit | undefined> {
  const tokenHash = hash("sha256", token);
  const now = store.now();
  const lapsed = msBefore(now, MINUTE_MS);
  const [row] = await store.db.$queryRaw<{ id: string; minute: Date; requests: number }[]>`
    UPDATE peers SET
      requests = CASE WHEN minute > ${lapsed} THEN requests + 1 ELSE 1 END,
      minute = CASE WHEN minute > ${lapsed} THEN minute ELSE ${now} END
    WHERE "tokenHash" = ${tokenHash}
    RETURNING id, minute, requests`;
  if (!row) return undefined;
  const waitMs = row.requests > REQUESTS_A_MINUTE ? row.minute.getTime() - lapsed.getTime() : 0;
  return { peer: { id: row.id, tokenHash }, waitMs };
}

/** A peer's changes take turns, with each other and with its removal. */
export async function lockPeer(tx: Tx, { tokenHash }: Bearer): Promise<void> {
  const found = await tx.db.$executeRaw`SELECT FROM peers WHERE "tokenHash" = ${tokenHash} FOR NO KEY UPDATE`;
  if (found === 0) throw new Problem("forbidden", "This token has been revoked.");
}
