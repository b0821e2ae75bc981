import pLimit from "p-limit";
import { recordEvent } from "../audit/events.ts";
import { idIn } from "../authority/chain.ts";
import { rootClaims, type Tokens } from "../authority/token.ts";
import type { JobEvent } from "../db/generated/client.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { OUTSIDE, STRANGER, typedMarks, voiceMark } from "../policy/marks.ts";
import { audienceAt, audienceOf } from "../runs/audience.ts";
import type { Engine } from "../runs/engine.ts";
import { startRun } from "../runs/start.ts";
import { LIVE } from "../runs/states.ts";
import { msAfter } from "../time/time.ts";
import { whyNotRun } from "./author.ts";
import { creatorOf, describeRecipient, getJob, JobMarks, type JobRow, lockJob, ToolLimits } from "./job.ts";
import { pauseIfOverLimit } from "./limits.ts";
import { loginsByHand, loginsOfJob } from "./logins.ts";
import { recipientChat } from "./recipient.ts";
import { reportRefusal } from "./report.ts";
import { nextTime } from "./schedule.ts";
import { SILENCE } from "./silence.ts";
import { describeEvents, failedEvents, giveEvents, IDLE, lookAgainAt, nextEvents } from "./webhooks/events.ts";

/** More jobs wait their turn in their own table, so that a person's message never queues behind thousands of them. */
const MAX_QUEUED = 100;
const MAX_QUEUED_FOR_ONE = 50;
/** Each takes a database connection, and most of those are left for turns. */
const FIRED_TOGETHER = 3;
/** How soon a job that is still running is tried again, if it has events or its only time is due. */
const RETRY_MS = 5000;

type Fired = { kind: "started"; runId: string } | { kind: "busy" } | { kind: "refused"; reason: string };

/** Starts the jobs that are due. With none, it is one look at an index. */
export async function sweepJobs({ store, tokens, log }: Engine): Promise<void> {
  if ((await store.hot.$executeRaw`SELECT FROM jobs WHERE "nextAt" <= ${store.now()} LIMIT 1`) === 0) return;
  await pLimit(FIRED_TOGETHER).map(await jobsToFire(store.db, store.now()), (job) =>
    store
      .transact((tx) => fireOnTime(tx, tokens, job))
      .catch((error: unknown) => log.warn({ error, job: job.id }, "job_fire_failed")),
  );
}

/** The due jobs that there is room for. Their creators take turns, so that nobody's reminder waits for another's backlog. */
const jobsToFire = (db: Db, now: Date): Promise<JobRow[]> => db.$queryRaw`
  WITH queued AS (
    SELECT root, count(*) AS runs FROM runs WHERE status = 'queued' AND kind = 'job' GROUP BY root
  ), due AS (
    SELECT id, coalesce(runs, 0) + row_number() OVER (PARTITION BY root ORDER BY "nextAt") AS place
    FROM jobs LEFT JOIN queued USING (root) WHERE "nextAt" <= ${now}
  )
  SELECT jobs.* FROM due JOIN jobs USING (id) WHERE place <= ${MAX_QUEUED_FOR_ONE} ORDER BY place, "nextAt"
  LIMIT greatest(0, ${MAX_QUEUED}::int - (SELECT coalesce(sum(runs), 0) FROM queued))`;

async function fireOnTime(tx: Tx, tokens: Tokens, seen: JobRow): Promise<void> {
  const { id, nextAt: dueAt } = seen;
  if (!dueAt) return;
  if (seen.webhookScheme) return fireOnEvents(tx, tokens, id);
  // Every worker may have seen this tick. It belongs to the one that moves the job on from it.
  const [job] = await tx.db.job.updateManyAndReturn({
    where: { id, nextAt: dueAt },
    data: { nextAt: await nextTime(seen, tx.now, dueAt) },
  });
  if (!job) return;
  if (await pauseIfOverLimit(tx, job)) return;
  const fired = await fire(tx, tokens, job, { onSchedule: true });
  if (fired.kind === "refused") await reportRefusal(tx, job, fired.reason);
  if (fired.kind === "busy" && !job.nextAt)
    await tx.db.job.updateMany({ where: { id }, data: { nextAt: msAfter(tx.now, RETRY_MS) } });
}

/** Events stay in line until a run takes them, so none is lost to a job that is busy or cannot run. */
async function fireOnEvents(tx: Tx, tokens: Tokens, id: string): Promise<void> {
  const [job] = await tx.db.job.updateManyAndReturn({
    where: { id, webhookScheme: { not: null }, nextAt: { lte: tx.now } },
    data: { nextAt: msAfter(tx.now, RETRY_MS) },
  });
  if (!job || (await isRunning(tx, job))) return;
  const events = await nextEvents(tx, id);
  if (events.length === 0) return lookAgainAt(tx, id, IDLE);
  if (await pauseIfOverLimit(tx, job)) return;
  const fired = await fire(tx, tokens, job, { onSchedule: true, events });
  if (fired.kind === "refused") await reportRefusal(tx, job, fired.reason);
}

const isRunning = async (tx: Tx, { runId }: JobRow): Promise<boolean> =>
  runId !== null && (await tx.db.run.count({ where: { id: runId, status: { in: LIVE } } })) > 0;

/** Runs a job now, paused or not, and leaves its schedule alone. Returns the run's id. */
export async function runJobNow(tx: Tx, tokens: Tokens, id: string, by?: string): Promise<string> {
  await lockJob(tx, id);
  const job = await getJob(tx.db, id);
  const events = job.webhookScheme ? await failedEvents(tx, id) : undefined;
  const fired = await fire(tx, tokens, job, { onSchedule: false, by, events });
  if (fired.kind === "busy") throw new Problem("conflict", "That job is still running.");
  if (fired.kind === "refused") throw new Problem("forbidden", fired.reason);
  return fired.runId;
}

/** The caller holds the job's row, so no other run of it can start meanwhile. */
async function fire(
  tx: Tx,
  tokens: Tokens,
  job: JobRow,
  { onSchedule, by, events }: { onSchedule: boolean; by?: string; events?: JobEvent[] },
): Promise<Fired> {
  const { id, agentId, chain, depth, audience } = job;
  if (await isRunning(tx, job)) return { kind: "busy" };
  const obstacle = await whyNotRun(tx, job);
  if (obstacle) return { kind: "refused", reason: obstacle.text };
  const to = await recipientChat(tx.db, job);
  if (!to && audience !== job.root)
    return { kind: "refused", reason: `${describeRecipient(job)} cannot be reached on any messenger.` };

  const runId = newId();
  // Only the prompt's addresses are vouched for, never an event's.
  const marks = JobMarks.parse(job.marks) ?? typedMarks(job.prompt);
  await startRun(tx, tokens, {
    kind: "job",
    agentId,
    claims: {
      ...rootClaims(runId, chain, tx.now, ToolLimits.parse(job.toolLimits)),
      depth,
      job: {
        id,
        revision: job.revision,
        onSchedule,
        onWebhook: events && true,
        logins: onSchedule ? loginsOfJob(job) : loginsByHand(job, by),
      },
    },
    request: events ? `${requestOf(job)}\n\n${describeEvents(events)}` : requestOf(job),
    marks: events ? [...new Set([...marks, OUTSIDE, voiceMark(STRANGER)])] : marks,
    session: to ? audienceAt(to) : audienceOf(audience),
    run: { sourceId: id },
  });
  if (events) await giveEvents(tx, events, runId);
  // A peer has no chat, so it finds the answer among its tasks.
  const peerId = idIn(job.root, "peer");
  if (peerId) await tx.db.task.createMany({ data: { id: runId, runId, peerId, createdAt: tx.now } });
  await tx.db.job.updateMany({ where: { id }, data: { runId, firedAt: tx.now, lastError: null } });
  await recordEvent(tx, { type: "job_fired", person: creatorOf(job), runId, detail: { job: id, agent: agentId, by } });
  return { kind: "started", runId };
}

const requestOf = (job: JobRow): string =>
  `[The scheduled job ${job.id} is due. Do it now. Deputy sends your final answer to ${describeRecipient(job) ?? "the person who scheduled it"}, so a reminder needs only its words. If there is nothing to say, answer only ${SILENCE}.]\n${job.prompt}`;
