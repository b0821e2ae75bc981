// Accounts on connections, by OAuth or by a pasted token. This file is what chat, HTTP and the sweeps see of them.
// `sign-in.ts` makes a login, `calls.ts` uses it, and `refresh.ts` keeps it working. No token comes out of this folder.

import pLimit from "p-limit";
import type { LoginTask as TaskRow } from "../../db/generated/client.ts";
import { lockTeam } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { releaseCalls, type Way, wayLines } from "../../decisions/kinds/sign-in.ts";
import { Problem } from "../../input/problem.ts";
import { resumeJobsNeeding } from "../../jobs/logins.ts";
import { endLogins, type LoginStatus } from "../../logins/logins.ts";
import { LoginTask, queueTasks } from "../../logins/tasks.ts";
import { type Card, notice } from "../../outbox/card.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { DAY_MS, MINUTE_MS, msAfter, msBefore } from "../../time/time.ts";
import { type AuthParts, loadOAuth } from "./parts.ts";
import { openJson, Secret } from "./secret.ts";
import { type Arrival, arrive, begin, finish, loginKeyFor, useToken } from "./sign-in.ts";

/** A worker renews it while it has the task, so a dead worker's task is soon due again. */
const TASK_LEASE_MS = 8000;
const RENEW_EVERY_MS = 2000;
const RETRY_FAILED_MS = 3 * MINUTE_MS;
const TASKS_A_SWEEP = 50;
const TASKS_TOGETHER = 5;

type Asked = Extract<LoginTask, { personId: string }>;

/** Each throws a `Problem` that is written for the person. */
export interface Logins {
  ownUrl(): string;
  begin(connectionId: string, personId: string): Promise<Way>;
  /** For the callback's page. It attaches nothing. */
  arrive(answer: URLSearchParams): Promise<Arrival>;
  finish(personId: string, proof: string): Promise<LoginStatus>;
  useToken(connectionId: string, personId: string, token: string): Promise<LoginStatus>;
  /** Has a worker do one of those, and answer in the chat. Its `secret` is given in clear. */
  later(tx: Tx, task: Asked): Promise<void>;
  disconnect(tx: Tx, connectionId: string, personId: string): Promise<void>;
  /** Does the tasks that are due, and ends idle sessions. Safe in several workers at once. It begins none after an abort. */
  sweep(signal?: AbortSignal): Promise<void>;
}

export function createLogins(parts: AuthParts, sweepClients: () => Promise<void>): Logins {
  const { store, cipher, log } = parts;

  async function answer(task: Asked): Promise<Card> {
    if (task.kind === "begin") {
      const way = await begin(parts, task.connectionId, task.personId);
      return { title: `Sign in to ${way.connection}`, lines: wayLines(way) };
    }
    const secret = await cipher.open(task.secret);
    const { connection, account } = await (task.kind === "finish"
      ? finish(parts, task.personId, secret)
      : useToken(parts, task.connectionId, task.personId, secret));
    return { verbatim: true, lines: [`Connected to ${connection}${account ? ` as ${account}` : ""}.`] };
  }

  /** Gives what must commit together with the task's end. */
  async function perform(task: LoginTask): Promise<(tx: Tx) => Promise<void>> {
    if (task.kind === "revoke") {
      const secret = await openJson(cipher, Secret, task.secret);
      if (secret?.provider) await (await loadOAuth()).revoke(secret);
      return async () => {};
    }
    if (task.kind === "release") {
      const key = { connectionId: task.connectionId, holder: task.holder };
      return async (tx) => {
        await lockTeam(tx);
        const login = await tx.db.login.findFirst({ where: { ...key, secret: { not: null } }, select: { id: true } });
        if (!login) return;
        await releaseCalls(tx, key, login.id);
        await resumeJobsNeeding(tx, key);
      };
    }
    const card = await answer(task).catch((error: unknown) => {
      if (error instanceof Problem) return notice(error.message);
      throw error;
    });
    return (tx) => post(tx, cardTo(task.at, card));
  }

  /** Never brings a task forward, so a renewal cannot hasten one that has just failed. */
  async function putOff(ids: string[], ms: number): Promise<void> {
    const dueAt = msAfter(store.now(), ms);
    await store.db.loginTask
      .updateMany({ where: { id: { in: ids }, dueAt: { lt: dueAt } }, data: { dueAt } })
      .catch((error: unknown) => log.warn({ error }, "lease_renewal_failed"));
  }

  async function work({ id, task, createdAt }: TaskRow): Promise<void> {
    try {
      const conclude = createdAt > msBefore(store.now(), DAY_MS) ? await perform(LoginTask.parse(task)) : undefined;
      await store.transact(async (tx) => {
        await conclude?.(tx);
        await tx.db.loginTask.deleteMany({ where: { id } });
      });
    } catch (error) {
      await putOff([id], RETRY_FAILED_MS);
      log.warn({ error }, "login_task_failed");
    }
  }

  return {
    ownUrl: parts.ownUrl,
    begin: (connectionId, personId) => begin(parts, connectionId, personId),
    arrive: (query) => arrive(parts, query),
    finish: (personId, proof) => finish(parts, personId, proof),
    useToken: (connectionId, personId, token) => useToken(parts, connectionId, personId, token),

    async later(tx, task) {
      if (task.kind !== "finish") await loginKeyFor(tx.db, task.connectionId, task.personId);
      await queueTasks(tx, task.kind === "begin" ? task : { ...task, secret: await cipher.seal(task.secret) });
    },

    async disconnect(tx, connectionId, personId) {
      await lockTeam(tx);
      const key = await loginKeyFor(tx.db, connectionId, personId);
      if ((await endLogins(tx, key, "disconnected", personId)) === 0)
        throw new Problem("missing", `There is no login for ${connectionId} to end.`);
    },

    async sweep(signal) {
      const now = store.now();
      // People come before revocations, of which a changed connection can leave a thousand.
      const due = await store.db.$queryRaw<TaskRow[]>`
        UPDATE login_tasks SET "dueAt" = ${msAfter(now, TASK_LEASE_MS)} WHERE id = ANY(ARRAY(
          SELECT id FROM login_tasks WHERE "dueAt" <= ${now} ORDER BY task->>'kind' = 'revoke', "dueAt"
          LIMIT ${TASKS_A_SWEEP} FOR UPDATE SKIP LOCKED))
        RETURNING *`;
      const ids = due.map(({ id }) => id);
      const heartbeat = setInterval(() => void putOff(ids, TASK_LEASE_MS), RENEW_EVERY_MS);
      const worked = pLimit(TASKS_TOGETHER).map(due, async (task) => signal?.aborted || work(task));
      await Promise.all([worked.finally(() => clearInterval(heartbeat)), sweepClients()]);
    },
  };
}
