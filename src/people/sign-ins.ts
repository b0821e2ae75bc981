import { hash, randomBytes } from "node:crypto";
import { recordEvent } from "../audit/events.ts";
import type { Db, Tx } from "../db/store.ts";
import { DAY_MS, MINUTE_MS, msAfter } from "../time/time.ts";

export const LINK_MINUTES = 10;
export const COOKIE_DAYS = 14;
const LIFETIME_MS = { link: LINK_MINUTES * MINUTE_MS, cookie: COOKIE_DAYS * DAY_MS };
/** Of each kind, for one person. A new one ends the oldest. */
const MAX_AT_ONCE = 10;

/** The code is in the fragment, which a browser sends to no server, proxy or log. */
export async function signInLink(tx: Tx, personId: string, baseUrl: string): Promise<string> {
  const code = await issue(tx, personId, "link");
  await recordEvent(tx, { type: "sign_in_link_issued", person: personId });
  return `${baseUrl}/#/sign-in/${code}`;
}

/** Spends a link's code, and returns the cookie that takes its place. Returns nothing for a spent or expired code. */
export async function redeemSignIn(tx: Tx, code: string): Promise<string | undefined> {
  const [link] = await tx.db.$queryRaw<{ personId: string }[]>`
    DELETE FROM sign_ins WHERE id = ${hash("sha256", code)} AND kind = 'link' AND "expiresAt" > ${tx.now} RETURNING "personId"`;
  if (!link) return undefined;
  await recordEvent(tx, { type: "signed_in", person: link.personId });
  return issue(tx, link.personId, "cookie");
}

/** Whose cookie this is, with the role that they have now. */
export async function signedIn(
  db: Db,
  cookie: string,
  now: Date,
): Promise<{ id: string; name: string; role: "owner" | "member" } | undefined> {
  const [person] = await db.$queryRaw<{ id: string; name: string; role: "owner" | "member" }[]>`
    SELECT people.id, name, role::text FROM sign_ins JOIN people ON people.id = "personId"
    WHERE sign_ins.id = ${hash("sha256", cookie)} AND kind = 'cookie' AND "expiresAt" > ${now}`;
  return person;
}

/** Ends one cookie or, without one, every cookie and link that the person has. */
export async function signOut(tx: Tx, personId: string, cookie?: string): Promise<void> {
  await tx.db.signIn.deleteMany({
    where: { personId, id: cookie === undefined ? undefined : hash("sha256", cookie) },
  });
  await recordEvent(tx, { type: "signed_out", person: personId, detail: { everywhere: cookie === undefined } });
}

async function issue(tx: Tx, personId: string, kind: keyof typeof LIFETIME_MS): Promise<string> {
  const secret = randomBytes(24).toString("hex");
  await tx.db.$executeRaw`
    DELETE FROM sign_ins WHERE id IN (
      SELECT id FROM sign_ins WHERE "personId" = ${personId} AND kind = ${kind}
      ORDER BY "expiresAt" DESC OFFSET ${MAX_AT_ONCE - 1})`;
  const expiresAt = msAfter(tx.now, LIFETIME_MS[kind]);
  await tx.db.signIn.createMany({ data: { id: hash("sha256", secret), kind, personId, expiresAt } });
  return secret;
}
