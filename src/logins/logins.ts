// A login is an account on a connection: one person's own, or the one that an owner signed in with for everyone.
// This folder keeps what is known without a secret. `connections/auth/` signs in, refreshes and calls.

import * as z from "zod";
import { secretChanged } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import { personLink } from "../authority/chain.ts";
import type { Login } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { pauseJobsNeeding } from "./jobs.ts";
import { queueTasks } from "./tasks.ts";

/** The holder of a shared connection's login. A personal one's is `person:<id>`. */
export const SHARED = "shared";

export interface LoginKey {
  connectionId: string;
  holder: string;
}

export const LoginStatus = z.object({
  connection: z.string(),
  login: z.enum(["personal", "shared"]),
  status: z.enum(["connected", "lost", "none"]).describe("`lost`: the service no longer accepts it."),
  person: z.string().optional().describe("Who signed in."),
  account: z.string().optional().describe("Their name at the service, if it tells."),
  createdAt: z.iso.datetime().optional(),
});
export type LoginStatus = z.output<typeof LoginStatus>;

export const STATUS_FIELDS = {
  id: true,
  holder: true,
  connectionId: true,
  personId: true,
  account: true,
  secret: true,
  createdAt: true,
} as const;

export const toStatus = (login: Pick<Login, keyof typeof STATUS_FIELDS>): LoginStatus => ({
  connection: login.connectionId,
  login: login.holder === SHARED ? "shared" : "personal",
  status: login.secret ? "connected" : "lost",
  person: login.personId,
  account: login.account ?? undefined,
  createdAt: login.createdAt.toISOString(),
});

/** The connections that this person can sign in to: the personal ones and, for an owner, the shared ones that take a login. */
export async function loginsOf(db: Db, person: { id: string; role: string }): Promise<LoginStatus[]> {
  const connections = await db.connection.findMany({
    where: { login: person.role === "owner" ? { not: null } : "personal" },
    select: {
      id: true,
      login: true,
      logins: { where: { holder: { in: [SHARED, personLink(person.id)] } }, select: STATUS_FIELDS },
    },
    orderBy: { id: "asc" },
  });
  return connections.map(({ id, login, logins: [held] }) =>
    held ? toStatus(held) : { connection: id, login: login === SHARED ? "shared" : "personal", status: "none" },
  );
}

export function describeLogin({ connection, login, status, account }: LoginStatus): string {
  const state = {
    connected: `signed in${account ? ` as ${account}` : ""}`,
    lost: `the login no longer works. Send /connect ${connection} to sign in again`,
    none: `not signed in. Send /connect ${connection} to sign in`,
  }[status];
  return `${connection}${login === "shared" ? " (shared by everyone)" : ""}: ${state}.`;
}

/** Taken last, after the team's and the caller's. So a call cannot begin to wait for a login that has just arrived. */
export const lockLogin = (tx: Tx, { connectionId, holder }: LoginKey): Promise<void> =>
  lock(tx, `login:${connectionId}:${holder}`);

/** Forgets logins, has them revoked, and pauses the jobs that need them. Returns how many there were. */
export async function endLogins(
  tx: Tx,
  where: { connectionId?: string; holder?: string; personId?: string },
  why: "disconnected" | "person_removed" | "account_replaced" | "connection_changed",
  by?: string,
): Promise<number> {
  const { connectionId = null, holder = null, personId = null } = where;
  const ended = await tx.db.$queryRaw<Pick<Login, "connectionId" | "holder" | "secret">[]>`
    DELETE FROM logins
    WHERE coalesce("connectionId" = ${connectionId}, true) AND coalesce(holder = ${holder}, true)
      AND coalesce("personId" = ${personId}, true)
    RETURNING "connectionId", holder, secret`;
  if (!holder) await tx.db.loginAttempt.deleteMany({ where });
  if (personId) await tx.db.loginTask.deleteMany({ where: { personId } });
  if (ended.length === 0) return 0;

  await queueTasks(tx, ...ended.flatMap(({ secret }) => (secret ? { kind: "revoke" as const, secret } : [])));
  for (const id of new Set(ended.map((login) => login.connectionId))) {
    const holders = ended.flatMap((login) => (login.connectionId === id ? login.holder : []));
    await pauseJobsNeeding(tx, id, holders.includes(SHARED) ? undefined : holders);
    const detail = { connection: id, holders, why, changes: secretChanged("token") };
    await recordEvent(tx, { type: "login_ended", person: by, detail });
  }
  return ended.length;
}
