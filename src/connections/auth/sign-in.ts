/**
 * Signing in. The browser's return attaches nothing, since anyone may have been sent the link. It takes both what the
 * browser was given and the person who began it, in their own chat or console.
 */
import { hash, randomBytes } from "node:crypto";
import * as z from "zod";
import { secretChanged } from "../../audit/changes.ts";
import { recordEvent } from "../../audit/events.ts";
import { personLink } from "../../authority/chain.ts";
import { type LoginAttempt, Prisma } from "../../db/generated/client.ts";
import { lockTeam } from "../../db/locks.ts";
import type { Db } from "../../db/store.ts";
import type { Way } from "../../decisions/kinds/sign-in.ts";
import { newId } from "../../input/ids.ts";
import { Problem } from "../../input/problem.ts";
import { type LoginKey, type LoginStatus, lockLogin, SHARED, STATUS_FIELDS, toStatus } from "../../logins/logins.ts";
import { isTicket, TICKET_PREFIX } from "../../logins/secrets.ts";
import { queueTasks } from "../../logins/tasks.ts";
import { clip } from "../../text/text.ts";
import { DAY_MS, msAfter } from "../../time/time.ts";
import { createConnectionClient } from "../client.ts";
import { DeniedListing, type Listing } from "../protocol.ts";
import { getRow } from "../rows.ts";
import { describeError } from "../scrub.ts";
import { type Connection, unseal } from "../sealing.ts";
import { askWhoAmI } from "./account.ts";
import { listingColumns, shareListing } from "./listings.ts";
import { type AuthParts, loadOAuth } from "./parts.ts";
import {
  credentialsWith,
  openJson,
  Provider,
  Registration,
  readToken,
  Secret,
  sealJson,
  tokenUsage,
} from "./secret.ts";

/** As long as the card that holds the link. */
const LINK_LIFETIME_MS = DAY_MS;
const NOTHING = "Nothing was connected.";

const Begun = z.object({ provider: Provider, verifier: z.string(), target: z.string(), widens: z.boolean() });

const digest = (text: string): string => hash("sha256", text, "base64url");

/** The login that this person may make or end on a connection. Throws if there is none. */
export async function loginKeyFor(db: Db, connectionId: string, personId: string): Promise<LoginKey> {
  const connection = await db.connection.findUnique({ where: { id: connectionId }, select: { login: true } });
  // What was typed is not repeated, since it may be a token in the wrong place.
  if (!connection) throw new Problem("missing", "There is no connection of that name. /connect lists yours.");
  if (!connection.login) throw new Problem("conflict", `${connectionId} needs no sign-in.`);
  if (connection.login === "personal") return { connectionId, holder: personLink(personId) };
  if (!(await db.person.count({ where: { id: personId, role: "owner" } })))
    throw new Problem("forbidden", `${connectionId} has one login for everyone, which only an owner can change.`);
  return { connectionId, holder: SHARED };
}

/** Makes a link for this person, where the connection has OAuth. `wider` is the challenge of a call that lacked a scope. */
export async function begin(parts: AuthParts, connectionId: string, personId: string, wider?: string): Promise<Way> {
  const { store, cipher, ownUrl } = parts;
  const key = await loginKeyFor(store.db, connectionId, personId);
  const row = await getRow(store.db, connectionId);
  const connection = await unseal(cipher, row);
  const way = { connection: connectionId, token: tokenUsage(connection) };
  if (!connection.definition.oauth) return way;

  const oauth = await loadOAuth();
  const known = await openJson(cipher, Registration, row.oauthClient);
  const before = await store.db.login.findFirst({ where: key, select: { secret: true } });
  const scope = (await openJson(cipher, Secret, before?.secret ?? null))?.provider?.scope;
  const state = randomBytes(32).toString("base64url");
  try {
    const provider = await oauth.findProvider(connection, { ownUrl: ownUrl(), known, challenge: wider, scope });
    if (connection.definition.oauth.clientId && known && known.issuer !== provider.issuer)
      throw new Error("it now names another authorization server, so an owner must save the connection again");
    if (provider.client.client_id !== known?.client.client_id) {
      const data = { oauthClient: await sealJson(cipher, Registration.parse(provider)) };
      await store.db.connection.updateMany({ where: { id: connectionId, credentials: row.credentials }, data });
    }
    const { link, verifier } = await oauth.authorizationLink(provider, state);
    const secret = await sealJson(cipher, { provider, verifier, target: connection.target, widens: Boolean(wider) });
    const expiresAt = msAfter(store.now(), LINK_LIFETIME_MS);
    await store.db.loginAttempt.createMany({ data: { id: digest(state), connectionId, personId, secret, expiresAt } });
    return { ...way, link };
  } catch (error) {
    throw new Problem("conflict", `Signing in to ${connectionId} cannot begin: ${describeError(connection, error)}`);
  }
}

function checkOpen(attempt: LoginAttempt | null, now: Date): asserts attempt is LoginAttempt {
  if (!attempt)
    throw new Problem(
      "missing",
      `This is not a sign-in that Deputy is waiting for. ${NOTHING} /connect gives a new link.`,
    );
  const again = `/connect ${attempt.connectionId} gives a new link.`;
  if (attempt.used) throw new Problem("conflict", `This sign-in was already used. ${again}`);
  if (attempt.expiresAt <= now) throw new Problem("conflict", `This sign-in has expired. ${NOTHING} ${again}`);
}

function checkGranted({ connectionId }: LoginAttempt, answer: URLSearchParams): void {
  const error = answer.get("error")?.replace(/[^\w.-]/g, "");
  if (!error && answer.get("code")) return;
  const what = error ? `${connectionId} refused the sign-in (${clip(error, 60)}).` : "This address holds no code.";
  throw new Problem(
    "invalid",
    `${what} ${NOTHING} Any request is still waiting, and the same link can be opened again.`,
  );
}

const attemptOf = (db: Db, answer: URLSearchParams): Promise<LoginAttempt | null> =>
  db.loginAttempt.findUnique({ where: { id: digest(answer.get("state") ?? "") } });

/** Keeps what the browser came back with, and gives it a ticket that is short enough for a messenger's link. */
export async function arrive({ store, cipher }: AuthParts, answer: URLSearchParams): Promise<Arrival> {
  const attempt = await attemptOf(store.db, answer);
  checkOpen(attempt, store.now());
  checkGranted(attempt, answer);
  // A reload gives the same ticket, and nobody can work it out without the code.
  const ticket = TICKET_PREFIX + digest(attempt.secret + answer.toString());
  const data = { ticket: digest(ticket), answer: await cipher.seal(answer.toString()) };
  await store.db.loginAttempt.updateMany({ where: { id: attempt.id, used: false }, data });
  return { connectionId: attempt.connectionId, personId: attempt.personId, ticket };
}

export interface Arrival {
  connectionId: string;
  personId: string;
  ticket: string;
}

async function readProof({ store, cipher }: AuthParts, proof: string): Promise<[LoginAttempt | null, URLSearchParams]> {
  if (!isTicket(proof)) {
    const answer = new URLSearchParams(/\?([^#\s>]*)/.exec(proof)?.[1]);
    return [await attemptOf(store.db, answer), answer];
  }
  const attempt = await store.db.loginAttempt.findUnique({ where: { ticket: digest(proof) } });
  return [attempt, new URLSearchParams(attempt?.answer ? await cipher.open(attempt.answer) : "")];
}

/** `proof` is the page's ticket, or the address that the browser ended on. */
export async function finish(parts: AuthParts, personId: string, proof: string): Promise<LoginStatus> {
  const { store, cipher } = parts;
  const [attempt, answer] = await readProof(parts, proof);
  if (attempt && attempt.personId !== personId)
    throw new Problem(
      "forbidden",
      `Someone else began this sign-in, so it is not yours to finish. ${NOTHING} /connect gives you a link of your own.`,
    );
  checkOpen(attempt, store.now());
  checkGranted(attempt, answer);
  const { id, connectionId } = attempt;
  await loginKeyFor(store.db, connectionId, personId);
  const connection = await unseal(cipher, await getRow(store.db, connectionId));
  const begun = await openJson(cipher, Begun, attempt.secret);
  if (begun?.target !== connection.target)
    throw new Problem("conflict", `${connectionId} has changed since this sign-in began. ${NOTHING}`);
  // A provider that sees a code twice may revoke what it gave the first time.
  const { count } = await store.db.loginAttempt.updateMany({ where: { id, used: false }, data: { used: true } });
  if (count === 0) checkOpen({ ...attempt, used: true }, store.now());

  const oauth = await loadOAuth();
  try {
    const granted = await oauth.exchange(begun.provider, begun.verifier, answer, store.now()).catch(async (error) => {
      const refusal = oauth.refusalIn(error);
      if (refusal === "invalid_client") await forgetRegistration(store.db, connection);
      const reason = refusal ?? describeError(connection, error, [answer.get("code") ?? ""]);
      throw new Problem(
        "invalid",
        `${connectionId} did not accept the sign-in (${clip(reason, 200)}). ${NOTHING} Open the link again.`,
      );
    });
    return await attach(parts, connection, personId, { ...granted, attemptId: id, widens: begun.widens });
  } catch (error) {
    await store.db.loginAttempt.updateMany({ where: { id }, data: { used: false, ticket: null, answer: null } });
    throw error;
  }
}

/** The provider no longer knows the client that Deputy registered, so the next sign-in registers anew. */
export async function forgetRegistration(db: Db, { id, definition }: Connection): Promise<void> {
  if (!definition.oauth?.clientId) await db.connection.updateMany({ where: { id }, data: { oauthClient: null } });
}

export async function useToken(
  parts: AuthParts,
  connectionId: string,
  personId: string,
  token: string,
): Promise<LoginStatus> {
  await loginKeyFor(parts.store.db, connectionId, personId);
  const connection = await unseal(parts.cipher, await getRow(parts.store.db, connectionId));
  return attach(parts, connection, personId, { secret: readToken(connection, token) });
}

/** Lists the tools and asks for the account, where the connection can tell. Throws if it turns the login away. */
async function tryLogin(connection: Connection, { secret }: Granted): Promise<{ listed?: Listing; account?: string }> {
  const { id, definition, listing } = connection;
  const client = createConnectionClient(definition, credentialsWith(connection, secret), () => {});
  const refused = new Problem(
    "invalid",
    `${id} does not accept that ${secret.provider ? "login" : "token"}. ${NOTHING}`,
  );
  try {
    const listed = definition.openapi && !listing.behindLogin ? undefined : await client.discover();
    const who = await askWhoAmI(client, listed ?? listing);
    if (who?.kind === "denied") throw refused;
    return { listed, account: who?.account };
  } catch (error) {
    if (error === refused || error instanceof DeniedListing) throw refused;
    // An owner's message could quote the address or the command line, and this one may be a member's.
    throw new Problem("conflict", `${id} did not answer with that login. ${NOTHING} Check it, or try again later.`);
  } finally {
    await client.close();
  }
}

interface Granted {
  secret: Secret;
  account?: string;
  attemptId?: string;
  /** It was asked for to give the present login more scopes. */
  widens?: boolean;
}

async function attach(
  parts: AuthParts,
  connection: Connection,
  personId: string,
  granted: Granted,
): Promise<LoginStatus> {
  const { store, cipher } = parts;
  const { id: connectionId, target } = connection;
  const tried = await tryLogin(connection, granted);
  const account = tried.account ?? granted.account ?? null;
  const secret = await sealJson(cipher, granted.secret);
  const login = await store.transact(async (tx) => {
    await lockTeam(tx);
    const key = await loginKeyFor(tx.db, connectionId, personId);
    const spent = { where: { id: granted.attemptId }, data: { answer: null } };
    const withdrawn = granted.attemptId && (await tx.db.loginAttempt.updateMany(spent)).count === 0;
    if (withdrawn || (await unseal(cipher, await getRow(tx.db, connectionId))).target !== target)
      throw new Problem("conflict", `This sign-in was withdrawn meanwhile. ${NOTHING}`);
    await lockLogin(tx, key);
    const before = await tx.db.login.findFirst({
      where: key,
      select: { secret: true, account: true, accountKey: true },
    });
    // Only another account's, since a provider may revoke all of an account's tokens together, the new ones too.
    if (before?.secret && before.account && account && before.account !== account)
      await queueTasks(tx, { kind: "revoke", secret: before.secret });
    // Where the service names no account, only mending a login counts as keeping it.
    const mends = before && (!before.secret || granted.widens);
    const data = {
      id: newId(),
      personId,
      target,
      secret,
      account,
      refreshingUntil: null,
      accountKey: account ?? (mends ? before.accountKey : newId()),
      ...((tried.listed && listingColumns(connection, tried.listed)) ?? { tools: Prisma.DbNull, toolsDigest: null }),
      listedAt: tx.now,
      createdAt: tx.now,
    };
    await tx.db.loginAttempt.deleteMany({ where: { connectionId, personId, used: false } });
    await queueTasks(tx, { kind: "release", ...key });
    await recordEvent(tx, {
      type: "login_added",
      person: personId,
      detail: { connection: connectionId, holder: key.holder, changes: secretChanged("token") },
    });
    const where = { holder_connectionId: key };
    return tx.db.login.upsert({ where, create: { ...key, ...data }, update: data, select: STATUS_FIELDS });
  });
  if (tried.listed) await shareListing(parts, { ...login, target }, tried.listed);
  return toStatus(login);
}
