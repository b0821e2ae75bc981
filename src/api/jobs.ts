import * as z from "zod";
import { personLink } from "../authority/chain.ts";
import { lockCaller } from "../db/locks.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Tx } from "../db/store.ts";
import { type Actor, everyPerson, personOf } from "../http/access.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, type HttpServices, listRoute, route, saved } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import { type Author, personAsAuthor, requireTool } from "../jobs/author.ts";
import { runJobNow } from "../jobs/fire.ts";
import { getJob, Job, JobPatch, JobReport, type JobRow, lockJob, Timetable, toJob, webhookOf } from "../jobs/job.ts";
import { changeJob, defaultsFor, deleteJob, saveJob } from "../jobs/jobs.ts";
import { confirmLogins } from "../jobs/logins.ts";
import { requireReachable } from "../jobs/recipient.ts";
import { timetableOf } from "../jobs/say-back.ts";
import { firstTime, readSchedule, zoneFor } from "../jobs/schedule.ts";
import { type Install, issueSecret, lacksSecret, webhookUrl } from "../jobs/webhooks/secret.ts";
import { confinedTo } from "../reports/viewer.ts";

const authorOf = (actor: Actor): Author => personAsAuthor(personOf(actor).id);

/** The job that a request names, if the actor may do to it what this tool does. */
async function jobFor(
  tx: Tx,
  { toolbox }: HttpServices,
  actor: Actor,
  tool: string,
  args: { id: string; agent?: string },
): Promise<JobRow> {
  const job = await getJob(tx.db, args.id, confinedTo(actor));
  await requireTool(tx, toolbox, actor, args.agent ?? job.agentId, tool, args);
  return job;
}

async function shown(install: Install, job: JobRow, secret?: string): Promise<Job> {
  const webhook = webhookOf(job);
  return {
    ...toJob(job),
    ...(await timetableOf(job, job.nextAt)),
    webhook: webhook && { ...webhook, url: webhookUrl(install, job), secret },
  };
}

const record: RecordKind = {
  name: "job",
  reported: [...JobReport.keyof().options, "webhook.url", "webhook.secret"],
  async read(tx, { services, actor, id = "" }) {
    const { root } = await getJob(tx.db, id, confinedTo(actor));
    for (const caller of [root, personLink(personOf(actor).id)].sort()) await lockCaller(tx, caller);
    await lockJob(tx, id);
    return shown(services, await getJob(tx.db, id, confinedTo(actor)));
  },
};

/** For a job that has just been written. This is the one answer that holds a new webhook's secret. */
async function finishSaving(
  tx: Tx,
  { services, dryRun }: { services: HttpServices; dryRun: boolean },
  job: JobRow,
): Promise<Job> {
  // Asking a messenger shows in the recipient's chat.
  if (!dryRun) await requireReachable(tx.db, services, job);
  await confirmLogins(tx, services.toolbox, job);
  const secret = lacksSecret(job) ? await issueSecret(tx, services, job) : undefined;
  return shown(services, job, secret);
}

export const jobRoutes = [
  listRoute({
    path: "/api/jobs",
    summary: "List jobs. A member sees their own",
    access: everyPerson,
    query: PageQuery.extend({ person: Id.optional().describe("Only the jobs that this person created.") }),
    plural: "jobs",
    item: Job,
    async list({ services, actor, query }) {
      const args = pageArgs(query, { root: confinedTo(actor) }, { root: query.person && personLink(query.person) });
      return toPage(query, await services.store.db.job.findMany(args), (job) => shown(services, job));
    },
  }),
  route({
    method: "POST",
    path: "/api/jobs",
    summary: "Schedule a job, or replace the one with this id",
    record,
    access: everyPerson,
    body: Job,
    response: Job,
    status: 201,
    async handle({ transact, services, actor, body, dryRun }) {
      const { job, created } = await transact(async (tx) => {
        const replaces = body.id && (await tx.db.job.count({ where: { id: body.id, root: confinedTo(actor) } }));
        await requireTool(tx, services.toolbox, actor, body.agent, replaces ? "jobs_update" : "jobs_create", body);
        const written = await saveJob(tx, body, authorOf(actor), confinedTo(actor));
        return { ...written, job: await finishSaving(tx, { services, dryRun }, written.job) };
      });
      return saved(job, created);
    },
  }),
  route({
    method: "POST",
    path: "/api/jobs/preview",
    summary: "Say when a schedule would run. Nothing is saved",
    access: everyPerson,
    body: Job.pick({ cron: true, every: true, at: true, timezone: true }),
    response: Timetable.extend({ timezone: z.string() }),
    async handle({ services: { store }, actor, body }) {
      const { zone, limits } = await defaultsFor(store.db, actor.id);
      const timezone = zoneFor(body, zone);
      const schedule = await readSchedule(body, timezone);
      const timetable = await timetableOf(schedule, await firstTime(schedule, store.now(), limits.leastGapMs));
      return { ...timetable, timezone };
    },
  }),
  route({
    method: "GET",
    path: "/api/jobs/:id",
    summary: "Get a job",
    record,
    access: everyPerson,
    params: ById,
    response: Job,
    handle: ({ services, actor, params }) =>
      getJob(services.store.db, params.id, confinedTo(actor)).then((job) => shown(services, job)),
  }),
  route({
    method: "PATCH",
    path: "/api/jobs/:id",
    summary: "Change a job, or pause or resume it with `paused`",
    record,
    access: everyPerson,
    params: ById,
    body: JobPatch,
    response: Job,
    handle: ({ transact, services, actor, params, body, dryRun }) =>
      transact(async (tx) => {
        await jobFor(tx, services, actor, "jobs_update", { ...body, id: params.id });
        const job = await changeJob(tx, params.id, body, authorOf(actor), confinedTo(actor));
        return finishSaving(tx, { services, dryRun }, job);
      }),
  }),
  route({
    method: "POST",
    path: "/api/jobs/:id/secret",
    summary: "Give my job's webhook a new secret. It is shown once, and ends the one before",
    access: everyPerson,
    params: ById,
    body: z.strictObject({ secret: z.string().trim().min(16).max(500).optional().describe("If the sender chose it.") }),
    response: Job,
    status: 201,
    handle: ({ services, actor, params, body }) =>
      services.store.transact(async (tx) => {
        // Whoever holds the secret sets the job going with its creator's powers, so an owner cannot take it.
        const job = await getJob(tx.db, params.id, personLink(personOf(actor).id));
        return shown(services, job, await issueSecret(tx, services, job, body.secret));
      }),
  }),
  route({
    method: "DELETE",
    path: "/api/jobs/:id",
    summary: "Delete a job, and stop its run",
    record,
    access: everyPerson,
    params: ById,
    handle: ({ transact, services, actor, params }) =>
      transact(async (tx) =>
        deleteJob(tx, services, await jobFor(tx, services, actor, "jobs_delete", params), actor.id),
      ),
  }),
  route({
    method: "POST",
    path: "/api/jobs/:id/run",
    summary: "Run a job now, with its own authority. Its schedule stays as it is",
    access: everyPerson,
    params: ById,
    response: z.object({ runId: z.string() }),
    status: 202,
    handle: ({ services, actor, params }) =>
      services.store.transact(async (tx) => {
        const { id } = await jobFor(tx, services, actor, "jobs_run", params);
        return { runId: await runJobNow(tx, services.tokens, id, actor.id) };
      }),
  }),
];
