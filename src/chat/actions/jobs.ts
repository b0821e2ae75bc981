import { personLink } from "../../authority/chain.ts";
import { Problem } from "../../input/problem.ts";
import { requireTool } from "../../jobs/author.ts";
import { announcement, announcementKey, handleOf, type JobVerb, jobCard, jobCardKey } from "../../jobs/card.ts";
import { runJobNow } from "../../jobs/fire.ts";
import { describeNext, getJob, type JobRow } from "../../jobs/job.ts";
import { deleteJob, pauseJob, resumeJob, undoJob } from "../../jobs/jobs.ts";
import { requireReachable } from "../../jobs/recipient.ts";
import { sendSecret } from "../../jobs/webhooks/secret.ts";
import { concluded } from "../../outbox/card.ts";
import { redraw } from "../../outbox/post.ts";
import type { Action, ChatContext } from "../command.ts";

/** A button acts only on a job of whoever taps it. */
function onOwnJob(
  verb: JobVerb,
  act: (context: ChatContext, job: JobRow, revision: number) => Promise<string>,
): Action {
  return {
    verb: `job-${verb}`,
    async tap(context, argument) {
      const [handle, revision] = argument.split(":");
      const { tx, person } = context;
      const own = await tx.db.job.findMany({ where: { root: personLink(person.id) }, select: { id: true } });
      const found = own.find((job) => handleOf(job) === handle);
      if (!found) throw new Problem("missing", "That job has been deleted, or is not yours.");
      return act(context, await getJob(tx.db, found.id), Number(revision));
    },
  };
}

const toggle = (verb: JobVerb, change: typeof pauseJob): Action =>
  onOwnJob(verb, async ({ tx, services, person }, before) => {
    if (verb === "resume")
      await requireTool(tx, services.toolbox, person, before.agentId, "jobs_update", { id: before.id, paused: false });
    const job = await change(tx, before, person.id);
    await requireReachable(tx.db, services, job);
    await redraw(tx, jobCardKey(job), await jobCard(tx.db, job));
    return describeNext(job);
  });

export const JOB_ACTIONS: Action[] = [
  toggle("pause", pauseJob),
  toggle("resume", resumeJob),
  onOwnJob("run", async ({ tx, services, person }, job) => {
    await requireTool(tx, services.toolbox, person, job.agentId, "jobs_run", { id: job.id });
    await runJobNow(tx, services.tokens, job.id, person.id);
    return "Started.";
  }),
  onOwnJob("secret", async ({ tx, services }, job) => {
    await sendSecret(tx, services, job);
    return "The old secret no longer works.";
  }),
  onOwnJob("undo", async ({ tx, services, person, at }, job, revision) => {
    const outcome = (await undoJob(tx, services, job, revision, person.id))
      ? "Undone. It is as it was."
      : "Undone. It is deleted.";
    await redraw(tx, announcementKey(job, revision), concluded(await announcement(tx.db, job, at), outcome));
    return outcome;
  }),
  onOwnJob("delete", async ({ tx, services, person }, job) => {
    await deleteJob(tx, services, job, person.id);
    await redraw(
      tx,
      jobCardKey(job),
      concluded(await jobCard(tx.db, { ...job, nextAt: null, pausedWhy: null }), "Deleted."),
    );
    return "Deleted.";
  }),
];
