import { recordEvent } from "../audit/events.ts";
import type { Tx } from "../db/store.ts";
import { chatOfRoot } from "../decisions/lifecycle.ts";
import { notice } from "../outbox/card.ts";
import { pauseEvent } from "../outbox/pause-jobs.ts";
import { cardTo, post } from "../outbox/post.ts";
import { creatorOf, type JobRow } from "./job.ts";
import { firesTooOften } from "./schedule.ts";

export const JOB_LIMITS = {
  owner: { jobs: 20_000, leastGapMs: 1000 },
  member: { jobs: 50, leastGapMs: 60_000 },
};

/** Limits follow the role, so a job that an owner made is paused when it falls due for the member that they now are. */
export async function pauseIfOverLimit(tx: Tx, job: JobRow): Promise<boolean> {
  const creator = creatorOf(job);
  if (!creator || !(await tx.db.person.count({ where: { id: creator, role: "member" } }))) return false;
  const { jobs, leastGapMs } = JOB_LIMITS.member;
  const older = await tx.db.job.count({
    where: { root: job.root, nextAt: { not: null }, createdAt: { lt: job.createdAt } },
    take: jobs,
  });
  const tooOften = job.nextAt !== null && (await firesTooOften(job, job.nextAt, leastGapMs));
  if (older < jobs && !tooOften) return false;

  const pausedWhy = `A member can have ${jobs} jobs, each at most every ${leastGapMs / 1000} seconds.`;
  await tx.db.job.updateMany({ where: { id: job.id }, data: { nextAt: null, pausedWhy } });
  await recordEvent(tx, pauseEvent(job));
  // Thousands may fall due together, and one notice will do.
  const isFirst = (await tx.db.job.count({ where: { root: job.root, pausedWhy }, take: 2 })) === 1;
  const card = notice(`${pausedWhy} Yours that do not fit are paused: see /jobs.`);
  if (isFirst) await post(tx, cardTo(await chatOfRoot(tx.db, job.root), card));
  return true;
}
