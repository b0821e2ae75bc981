/** Keeping a login working. A refresh token may be good only once, so one worker at a time spends it. */

import { setTimeout } from "node:timers/promises";
import { recordEvent } from "../../audit/events.ts";
import type { Login } from "../../db/generated/client.ts";
import type { Sql } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { pauseJobsNeeding } from "../../logins/jobs.ts";
import { type LoginKey, lockLogin, SHARED } from "../../logins/logins.ts";
import { queueTasks } from "../../logins/tasks.ts";
import { notice } from "../../outbox/card.ts";
import { privateChats } from "../../outbox/chats.ts";
import { cardTo, post } from "../../outbox/post.ts";
import type { Connection } from "../sealing.ts";
import { type AuthParts, loadOAuth } from "./parts.ts";
import { openJson, Secret, sealJson } from "./secret.ts";
import { forgetRegistration } from "./sign-in.ts";

/** Longer than a request to the provider may take. */
const LEASE = "20 seconds";
const POLL_MS = 50;

type Row = Pick<Login, "id" | "holder" | "connectionId" | "target" | "secret" | "listedAt">;

/** A login as it was read. `secret` is absent once it is lost. */
export type StoredLogin = Omit<Row, "secret"> & { sealed: string | null; secret?: Secret };
export type WorkingLogin = StoredLogin & { secret: Secret };

export const isWorking = (login: StoredLogin | undefined): login is WorkingLogin => login?.secret !== undefined;

export async function readLogin(
  { store, cipher }: AuthParts,
  { target }: Connection,
  { connectionId, holder }: LoginKey,
): Promise<StoredLogin | undefined> {
  const [row] = await store.hot.$queryRaw<Row[]>`
    SELECT id, holder, "connectionId", target, secret, "listedAt" FROM logins
    WHERE holder = ${holder} AND "connectionId" = ${connectionId} AND target = ${target}`;
  return row && { ...row, sealed: row.secret, secret: await openJson(cipher, Secret, row.secret) };
}

async function takeLease(db: Sql, { id, sealed }: StoredLogin): Promise<boolean> {
  const taken = await db.$executeRaw`
    UPDATE logins SET "refreshingUntil" = now() + ${LEASE}::interval
    WHERE id = ${id} AND secret = ${sealed} AND coalesce("refreshingUntil" < now(), true)`;
  return taken > 0;
}

/** Gives the login as it is after this or another worker's refresh. Throws a `Problem` if the provider cannot say just now. */
export async function refreshLogin(
  parts: AuthParts,
  connection: Connection,
  stale: WorkingLogin,
): Promise<StoredLogin | undefined> {
  const { store, cipher } = parts;
  // Loading can take seconds on a busy machine, which must not come out of the lease.
  const oauth = await loadOAuth();
  while (!(await takeLease(store.hot, stale))) {
    const current = await readLogin(parts, connection, stale);
    if (current?.sealed !== stale.sealed) return current;
    await setTimeout(POLL_MS);
  }
  const { provider, refreshToken } = stale.secret;
  const where = { id: stale.id, secret: stale.sealed };
  const { clientId, clientSecret } = connection.definition.oauth ?? {};
  try {
    if (!provider || !refreshToken) throw new Error("This login cannot be refreshed.");
    // An owner may have changed the client's secret since.
    const client = clientId ? { client_id: clientId, client_secret: clientSecret } : provider.client;
    const secret = await sealJson(cipher, await oauth.refresh({ ...provider, client }, refreshToken, store.now()));
    await store.transact(async (tx) => {
      const { count } = await tx.db.login.updateMany({ where, data: { secret, refreshingUntil: null } });
      const { connectionId, holder } = stale;
      if (count === 0 && !(await tx.db.login.count({ where: { connectionId, holder } })))
        await queueTasks(tx, { kind: "revoke", secret });
    });
  } catch (error) {
    const refusal = oauth.refusalIn(error);
    // A wrong client secret is an owner's to mend, and must not cost everyone their login.
    if (!refusal || (refusal === "invalid_client" && clientId)) {
      await store.db.login.updateMany({ where, data: { refreshingUntil: null } });
      const why = refusal ? "does not accept Deputy's client secret, which an owner must mend" : "did not answer";
      throw new Problem(
        "conflict",
        `The call was not sent: the login needs refreshing, and the provider of ${connection.id} ${why}.`,
      );
    }
    if (refusal === "invalid_client") await forgetRegistration(store.db, connection);
    await loseLogin(parts, stale);
  }
  return readLogin(parts, connection, stale);
}

/** The service no longer accepts it. Whoever finds that out first pauses its jobs, and says so. */
export function loseLogin({ store }: AuthParts, lost: StoredLogin): Promise<void> {
  const { id, sealed, connectionId, holder } = lost;
  return store.transact(async (tx) => {
    await lockLogin(tx, lost);
    const data = { secret: null, refreshingUntil: null };
    if ((await tx.db.login.updateMany({ where: { id, secret: sealed }, data })).count === 0) return;
    await pauseJobsNeeding(tx, connectionId, holder === SHARED ? undefined : [holder]);
    await recordEvent(tx, { type: "login_lost", detail: { connection: connectionId, holder } });
    if (holder !== SHARED) return;
    const card = notice(
      `${connectionId} no longer accepts the shared login. Sign in again with /connect ${connectionId}`,
    );
    await post(tx, ...(await privateChats(tx.db)).map((to) => cardTo(to, card)));
  });
}
