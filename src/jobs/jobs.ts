import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { recordEvent } from "../audit/events.ts";
import { idIn, type Link, personLink } from "../authority/chain.ts";
import { readCompany } from "../company/company.ts";
import { Prisma } from "../db/generated/client.ts";
import { lockCaller } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { withdrawAllowances } from "../decisions/kinds/allowance.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { OWN_CHANNELS } from "../outbox/channel.ts";
import { pauseEvent } from "../outbox/pause-jobs.ts";
import { zoneOf } from "../people/zones.ts";
import { endPreapprovals } from "../preapprovals/preapprovals.ts";
import { type Audience, audienceAt, audienceOf } from "../runs/audience.ts";
import { cancelled, endRuns } from "../runs/end.ts";
import type { Listeners } from "../runs/engine.ts";
import { DAY_MS, msBefore } from "../time/time.ts";
import { jobEvent } from "./audit.ts";
import { type Author, authorityOn, whyNotRun } from "./author.ts";
import {
  creatorOf,
  getJob,
  type Job,
  JobMarks,
  type JobPatch,
  type JobRow,
  lockJob,
  recipientOf,
  ToolLimits,
  UNFINISHED,
} from "./job.ts";
import { JOB_LIMITS } from "./limits.ts";
import { firstTime, nextTime, readSchedule, type Schedule, zoneFor } from "./schedule.ts";

const KEEP_FINISHED_MS = 7 * DAY_MS;

/** What a job does and when. Whoever changes any of it becomes the job's author. */
type Content = Schedule & Audience & Pick<JobRow, "agentId" | "prompt">;

/** All that a rewrite replaces. */
const Version = z.object({
  agentId: z.string(),
  prompt: z.string(),
  cron: z.string().nullable(),
  every: z.string().nullable(),
  at: z.coerce.date().nullable(),
  webhookScheme: z.string().nullable(),
  webhookWhen: z.string().nullable(),
  timezone: z.string(),
  audience: z.string(),
  channel: z.string(),
  chat: z.string(),
  thread: z.string(),
  chain: z.array(z.string()),
  depth: z.int(),
  toolLimits: ToolLimits,
  marks: JobMarks,
});

/** What a job needed and was allowed belongs to the version that it replaces. */
const UNCONFIRMED = { needs: [], logins: Prisma.DbNull };

interface Creator {
  root: Link;
  personId?: string;
  zone?: string;
  limits: (typeof JOB_LIMITS)["member"];
}

/** The zone, if any is known, and the limits of this person's new jobs. */
export async function defaultsFor(db: Db, id?: string): Promise<Pick<Creator, "zone" | "limits">> {
  const person = id ? await db.person.findUnique({ where: { id } }) : undefined;
  return { zone: zoneOf({ person, company: await readCompany(db) }), limits: JOB_LIMITS[person?.role ?? "member"] };
}

/** Takes one creator's writes one at a time, so that their limit is exact. */
async function lockCreator(tx: Tx, { chain: [root = ""] }: Author): Promise<Creator> {
  await lockCaller(tx, root);
  const personId = idIn(root, "person");
  return { root, personId, ...(await defaultsFor(tx.db, personId)) };
}

/** Creates the job, or replaces the one with its id. `within` limits that to one root's jobs. */
export async function saveJob(
  tx: Tx,
  job: Job,
  author: Author,
  within?: Link,
): Promise<{ job: JobRow; created: boolean }> {
  const creator = await lockCreator(tx, author);
  const { id = newId(), agent: agentId, prompt, deliverTo, paused } = job;
  const taken = new Problem("conflict", `id: "${id}" is taken`);
  if (job.id) await lockJob(tx, id);
  const existing = job.id ? await tx.db.job.findUnique({ where: { id } }) : null;
  if (existing && within && existing.root !== within) throw taken;
  const content = {
    agentId,
    prompt,
    ...audienceFor(existing?.root ?? creator.root, deliverTo),
    ...(await readSchedule(job, zoneFor(job, creator.zone))),
  };
  if (existing) return { job: await rewrite(tx, existing, { content, paused }, author, creator), created: false };

  const longAgo = msBefore(tx.now, KEEP_FINISHED_MS);
  await tx.db.job.deleteMany({ where: { root: creator.root, NOT: UNFINISHED, firedAt: { lt: longAgo } } });
  await checkRoom(tx, creator);
  const [row] = await tx.db.job.createManyAndReturn({
    data: {
      id,
      root: creator.root,
      createdAt: tx.now,
      marks: author.marks,
      ...(await withAuthority(tx, content, author)),
      nextAt: await firstTime(content, tx.now, creator.limits.leastGapMs),
    },
    skipDuplicates: true,
  });
  if (!row) throw taken;
  await endPreapprovals(tx, { subject: `job:${id}` }, "job replaced", creator.personId);
  await recordEvent(tx, jobEvent("job_created", { after: row }, creator.personId));
  return { job: paused ? await pauseJob(tx, row, creator.personId) : row, created: true };
}

/** Changes the fields given. A new schedule replaces the old one, whatever its kind. */
export async function changeJob(tx: Tx, id: string, patch: JobPatch, author: Author, within?: Link): Promise<JobRow> {
  const creator = await lockCreator(tx, author);
  await lockJob(tx, id);
  const job = await getJob(tx.db, id, within);
  const { agent: agentId = job.agentId, prompt = job.prompt, deliverTo = recipientOf(job), paused } = patch;
  const timezone = zoneFor(patch, creator.zone, job);
  const schedule =
    patch.cron || patch.every || patch.at || patch.webhook
      ? await readSchedule(patch, timezone)
      : { ...scheduleOf(job), timezone };
  return rewrite(
    tx,
    job,
    { content: { agentId, prompt, ...audienceFor(job.root, deliverTo), ...schedule }, paused },
    author,
    creator,
  );
}

function audienceFor(root: Link, deliverTo: Job["deliverTo"]): Audience {
  if (!deliverTo) return audienceOf(root);
  return typeof deliverTo === "string" ? audienceOf(personLink(deliverTo)) : audienceAt(deliverTo);
}

const scheduleOf = ({ cron, every, at, webhookScheme, webhookWhen, timezone }: Schedule): Schedule => ({
  cron,
  every,
  at,
  webhookScheme,
  webhookWhen,
  timezone,
});

/** Writing what is already there changes nothing: neither the job's authority nor when it is next due. */
async function rewrite(
  tx: Tx,
  before: JobRow,
  { content, paused }: { content: Content; paused?: boolean },
  author: Author,
  creator: Creator,
): Promise<JobRow> {
  let job = before;
  if (!isDeepStrictEqual({ ...job, ...content }, { ...job })) {
    if (job.root !== creator.root)
      throw new Problem("forbidden", "Only its creator can edit a job. An owner can pause, run or delete it.");
    const rescheduled = !isDeepStrictEqual(scheduleOf(job), scheduleOf(content));
    const nextAt = rescheduled ? await firstTime(content, tx.now, creator.limits.leastGapMs) : undefined;
    if (nextAt && !job.nextAt && !job.pausedWhy) await checkRoom(tx, creator);
    const marks = content.prompt !== job.prompt && { marks: author.marks ?? Prisma.DbNull };
    await endPreapprovals(tx, { subject: `job:${job.id}` }, "job changed", creator.personId);
    const history = { revision: job.revision + 1, previous: JSON.parse(JSON.stringify(Version.parse(job))) };
    const data = {
      ...(await withAuthority(tx, content, author)),
      ...history,
      ...marks,
      ...UNCONFIRMED,
      nextAt: job.pausedWhy ? null : nextAt,
      // A webhook that is added gets a new secret. One that is taken away keeps its own, for Undo.
      ...(content.webhookScheme && !job.webhookScheme && { webhookSecret: null }),
    };
    job = await tx.db.job.update({ where: { id: job.id }, data });
    await recordEvent(tx, jobEvent("job_changed", { before, after: job }, creator.personId));
  }
  if (paused === undefined) return job;
  return paused ? pauseJob(tx, job, creator.personId) : resumeJob(tx, job, creator.personId);
}

/** The content with the authority that it will run under, once it is known that it could run today. */
async function withAuthority(tx: Tx, content: Content, author: Author): Promise<Content & Omit<Author, "marks">> {
  const { agentId } = content;
  if (!(await tx.db.agent.count({ where: { id: agentId } })))
    throw new Problem("invalid", `agent: there is no agent "${agentId}"`);
  const job = { ...content, ...authorityOn(agentId, author) };
  await checkRunnable(tx, job);
  if (job.audience === "group") await checkGroup(tx, author, job);
  return job;
}

async function checkRunnable(tx: Tx, job: Pick<JobRow, "agentId" | "chain" | "audience">): Promise<void> {
  const obstacle = await whyNotRun(tx, job);
  if (obstacle) throw new Problem("forbidden", obstacle.text);
  const personId = idIn(job.audience, "person");
  if (personId && !(await tx.db.person.count({ where: { id: personId } })))
    throw new Problem("invalid", `deliverTo: there is no person "${personId}"`);
}

/** A member's job posts only where they have talked to Deputy. Nobody's reaches a private chat by calling it a group. */
async function checkGroup(tx: Tx, { chain: [root = ""] }: Author, { channel, chat }: Audience): Promise<void> {
  if (OWN_CHANNELS.includes(channel) || (await tx.db.identity.count({ where: { channel, userId: chat } })))
    throw new Problem("invalid", "deliverTo: that is a private chat. Name the person instead.");
  if (await tx.db.session.count({ where: { root, audience: "group", channel, chat } })) return;
  if (!(await tx.db.person.count({ where: { id: idIn(root, "person") ?? "", role: "owner" } })))
    throw new Problem("forbidden", "deliverTo: you have not talked to Deputy in that group.");
}

/** Takes back the write that made this revision: a new job goes, and a changed one is as it was. Returns it, if it stays. */
export async function undoJob(
  tx: Tx,
  listeners: Listeners,
  seen: JobRow,
  revision: number,
  by: string,
): Promise<JobRow | undefined> {
  await lockCaller(tx, seen.root);
  await lockJob(tx, seen.id);
  const job = await getJob(tx.db, seen.id);
  if (job.revision !== revision) throw new Problem("conflict", "The job has been changed since. See /jobs.");
  if (!job.previous) return deleteJob(tx, listeners, job, by).then(() => undefined);
  const before = Version.parse(job.previous);
  const nextAt = job.pausedWhy ? null : await nextTime(before, tx.now);
  const data = {
    ...before,
    ...UNCONFIRMED,
    marks: before.marks ?? Prisma.DbNull,
    nextAt,
    revision: revision + 1,
    previous: Prisma.DbNull,
  };
  const restored = await tx.db.job.update({ where: { id: job.id }, data });
  await endPreapprovals(tx, { subject: `job:${job.id}` }, "job changed", by);
  await recordEvent(tx, jobEvent("job_changed", { before: job, after: restored }, by));
  return restored;
}

async function checkRoom(tx: Tx, { root, limits }: Creator): Promise<void> {
  if ((await tx.db.job.count({ where: { root, ...UNFINISHED } })) >= limits.jobs)
    throw new Problem("conflict", `You have ${limits.jobs} jobs, which is the limit. Delete one first.`);
}

/** A run in progress goes on. A job that is already paused or finished stays as it is. */
export async function pauseJob(tx: Tx, job: JobRow, by?: string): Promise<JobRow> {
  const [paused] = await tx.db.job.updateManyAndReturn({
    where: { id: job.id, nextAt: { not: null } },
    data: { nextAt: null, pausedWhy: by && by !== creatorOf(job) ? `${by} paused it.` : "Its creator paused it." },
  });
  if (paused) await recordEvent(tx, pauseEvent(paused, by));
  return paused ?? job;
}

/** Times that passed during the pause are not made up, except the only time of a job that runs once. */
export async function resumeJob(tx: Tx, job: JobRow, by?: string): Promise<JobRow> {
  if (!job.pausedWhy) return job;
  await checkRunnable(tx, job);
  // Only its creator sets a job going with their logins. After anyone else, they are asked.
  const logins = by !== undefined && by !== creatorOf(job) ? [] : undefined;
  const [resumed] = await tx.db.job.updateManyAndReturn({
    where: { id: job.id, pausedWhy: { not: null } },
    data: { pausedWhy: null, failures: 0, logins, nextAt: job.at ?? (await nextTime(job, tx.now)) },
  });
  if (resumed) await recordEvent(tx, jobEvent("job_resumed", { before: job, after: resumed }, by));
  return resumed ?? job;
}

export async function deleteJob(tx: Tx, listeners: Listeners, job: JobRow, by?: string): Promise<void> {
  await lockCaller(tx, job.root);
  const [gone] = await tx.db.$queryRaw<{ runId: string | null }[]>`
    DELETE FROM jobs WHERE id = ${job.id} RETURNING "runId"`;
  if (!gone) return;
  if (gone.runId) await endRuns(tx, listeners, { id: gone.runId }, cancelled("Its job was deleted."));
  await endPreapprovals(tx, { subject: `job:${job.id}` }, "job deleted", by);
  await withdrawAllowances(tx, (wish) => wish.job === job.id, "The job was deleted.");
  await recordEvent(tx, jobEvent("job_deleted", { before: job }, by));
}
