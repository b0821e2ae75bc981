import { recordEvent } from "../audit/events.ts";
import { lock } from "../db/locks.ts";
import type { Tx } from "../db/store.ts";
import { chatOfRoot } from "../decisions/lifecycle.ts";
import { nameOfJob, nameOfPerson } from "../decisions/lines.ts";
import { recordJobAnswer } from "../history/record.ts";
import { notice } from "../outbox/card.ts";
import { cardTo, post } from "../outbox/post.ts";
import { chatOf, isPrivate } from "../runs/audience.ts";
import type { Ending } from "../runs/engine.ts";
import type { Run } from "../runs/run.ts";
import { HOUR_MS, msAfter } from "../time/time.ts";
import { jobButton, jobTitle } from "./card.ts";
import { creatorOf, gistOf, type JobRow, lockJob } from "./job.ts";
import { withoutMarker } from "./silence.ts";
import { lookAgainAt } from "./webhooks/events.ts";

const PAUSE_AFTER_FAILURES = 3;
/** One cause, such as a model that is down, can fail thousands of one person's jobs. */
const FAILURES_TOLD_AN_HOUR = 5;
const MORE_FAILURES = notice(
  "More of your jobs have failed. Until the hour is over you will hear of no others, even if they are paused: see /jobs.",
);

/** One line of anyone's text, as Markdown in which it stays text. */
export const codeSpan = (line: string): string => `\`${line.replaceAll("`", "'")}\``;

/** Sends a job's final answer to its audience. */
export async function reportJob(tx: Tx, run: Run, { status, text, silent, overBudget }: Ending): Promise<void> {
  const where = { id: run.sourceId ?? "", runId: run.id };
  await lockJob(tx, where.id);
  const job = await tx.db.job.findFirst({ where });
  if (!job) return;
  // One that has already acted cannot be begun again, so it is reported like any other failure.
  if (overBudget && (await tx.db.call.count({ where: { runId: run.id } })) === 0) return waitForBudget(tx, job);
  if (job.webhookScheme) await lookAgainAt(tx, job.id, tx.now);
  if (status !== "failed") await tx.db.jobEvent.deleteMany({ where: { jobId: job.id, runId: run.id } });
  if (status === "failed") return reportFailure(tx, job, text);
  if (status === "cancelled") {
    const card = { title: jobTitle(job, "was stopped"), verbatim: true, lines: [gistOf(job, 200), text] };
    return silent ? undefined : post(tx, cardTo(await chatOfRoot(tx.db, job.root), card));
  }
  if (job.failures > 0) await tx.db.job.updateMany({ where, data: { failures: 0 } });
  const answer = withoutMarker(text);
  if (!answer) return;

  const own = isPrivate(run);
  const inGroup = run.session.audience === "group";
  if (own || inGroup) await recordJobAnswer(tx, run.id, answer);
  const about = own
    ? `: ${codeSpan(gistOf(job))}`
    : ` from ${codeSpan(await nameOfPerson(tx.db, creatorOf(job) ?? job.root))}`;
  const creator = own ? undefined : await chatOfRoot(tx.db, job.root);
  await post(tx, {
    to: chatOf(run),
    // By this, later turns in the group find the post and whose words are behind it.
    runId: inGroup ? run.id : undefined,
    message: { kind: "answer", markdown: `**${jobTitle(job)}**${about}\n\n${answer}` },
    fallback: creator && {
      to: creator,
      card: notice(`The answer of the job ${nameOfJob(job)} could not be delivered.`),
    },
  });
}

/** The job is not at fault, so this is no step towards pausing it. An event or its only time would be lost, so it is tried again. */
async function waitForBudget(tx: Tx, { id, runId, webhookScheme }: JobRow): Promise<void> {
  if (webhookScheme) {
    await tx.db.jobEvent.updateMany({ where: { jobId: id, runId }, data: { runId: null } });
    return lookAgainAt(tx, id, msAfter(tx.now, HOUR_MS));
  }
  await tx.db.job.updateMany({
    where: { id, at: { not: null }, nextAt: null, pausedWhy: null },
    data: { nextAt: msAfter(tx.now, HOUR_MS) },
  });
}

/** It was due and could not start. Its latest run is an older one, which says nothing of this. */
export async function reportRefusal(tx: Tx, job: JobRow, reason: string): Promise<void> {
  await tx.db.job.updateMany({ where: { id: job.id }, data: { runId: null, firedAt: tx.now } });
  await reportFailure(tx, job, reason);
}

/** Always to the creator, whoever the answer was for. The caller holds the job's row. */
async function reportFailure(tx: Tx, job: JobRow, reason: string): Promise<void> {
  const failures = job.failures + 1;
  const person = creatorOf(job);
  const pausing = failures >= PAUSE_AFTER_FAILURES && job.nextAt !== null;
  const pausedWhy = `It failed ${failures} times in a row.`;
  await tx.db.job.updateMany({
    where: { id: job.id },
    data: { failures, lastError: reason, ...(pausing && { nextAt: null, pausedWhy }) },
  });
  await recordEvent(tx, {
    type: "job_failed",
    person,
    detail: { job: job.id, failures, paused: pausing },
  });
  const to = await chatOfRoot(tx.db, job.root);
  if (!person || !to) return;

  const hour = new Date(Math.floor(tx.now.getTime() / HOUR_MS) * HOUR_MS);
  await lock(tx, `job failures:${person}`);
  const where = { type: "job_failed", person, createdAt: { gte: hour } };
  const place = await tx.db.auditEvent.count({ where, take: FAILURES_TOLD_AN_HOUR + 2 });
  if (place === FAILURES_TOLD_AN_HOUR + 1) await post(tx, cardTo(to, MORE_FAILURES));
  if (place > FAILURES_TOLD_AN_HOUR) return;
  await post(
    tx,
    cardTo(to, {
      title: jobTitle(job, "failed"),
      verbatim: true,
      lines: [gistOf(job, 200), reason, ...(pausing ? [`${pausedWhy} It is now paused.`] : [])],
      buttons: [[pausing ? jobButton("Resume", "resume", job) : jobButton("Run again", "run", job)]],
    }),
  );
}
