import * as z from "zod";
import { idIn, type Link } from "../authority/chain.ts";
import type { Job as JobRow } from "../db/generated/client.ts";
import type { Db, Tx } from "../db/store.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { Address } from "../outbox/channel.ts";
import { addressOf } from "../outbox/post.ts";
import { TimeZone } from "../people/person.ts";
import type { Audience } from "../runs/audience.ts";
import { clip } from "../text/text.ts";
import { describeTime } from "../time/describe.ts";

export type { JobRow };

export const ToolLimits = z.array(z.array(z.string()));
export const JobMarks = z.array(z.string()).nullish();
export const Prompt = z.string().trim().min(1).max(20_000);
export const ScheduleText = z.string().trim().max(200);

export const Webhook = z.strictObject({
  scheme: z.enum(["github", "gitlab", "sentry", "standard", "bearer"]),
  when: z.string().trim().max(2000).optional(),
});
export type Webhook = z.output<typeof Webhook>;

/** When a job runs, as Deputy understood it. */
export const Timetable = z.object({
  schedule: z.string().describe("In words."),
  nextRuns: z.array(z.string()),
  atLocal: z.string().optional().describe("`at` as the clocks of its zone show it."),
});
export type Timetable = z.output<typeof Timetable>;

/** What Deputy sets, and ignores when it is posted. */
export const JobReport = Timetable.extend({
  createdBy: z.string(),
  chain: z.array(z.string()),
  status: z.enum(["active", "paused", "finished", "failed"]),
  pausedWhy: z.string(),
  nextRunAt: z.string(),
  lastRunAt: z.string(),
  lastRunId: z.string().describe("Absent if it was refused, and so had no run."),
  lastError: z.string().describe("Why its latest run failed, or was refused."),
  failures: z.int(),
  createdAt: z.string(),
}).partial();

/** A job as users write one. */
export const Job = z.strictObject({
  id: Id.optional(),
  agent: Id,
  prompt: Prompt,
  cron: ScheduleText.nullish(),
  every: ScheduleText.nullish(),
  at: ScheduleText.nullish(),
  webhook: Webhook.extend({ url: z.string().optional(), secret: z.string().optional() })
    .nullish()
    .describe("In place of a schedule. `when` is CEL over `event`. Deputy sets `url`, and shows `secret` once."),
  timezone: TimeZone.optional(),
  deliverTo: z
    .union([Id, Address.omit({ person: true })])
    .nullish()
    .describe("A person, or a group. Its creator, by default."),
  paused: z.boolean().optional(),
  ...JobReport.shape,
});

export const JobPatch = Job.partial();

export type Job = z.output<typeof Job>;
export type JobPatch = z.output<typeof JobPatch>;

export const statusOf = ({ pausedWhy, nextAt, lastError }: JobRow): NonNullable<Job["status"]> =>
  pausedWhy ? "paused" : nextAt ? "active" : lastError ? "failed" : "finished";

export const creatorOf = ({ root }: Pick<JobRow, "root">): string | undefined => idIn(root, "person");

/** Who gets its answers, unless that is its creator. */
export function recipientOf(job: Audience & { root: Link }): string | Address | undefined {
  if (job.audience === job.root) return undefined;
  return idIn(job.audience, "person") ?? addressOf(job);
}

export function describeRecipient(job: JobRow): string | undefined {
  const to = recipientOf(job);
  return typeof to === "object" ? `the ${to.channel} group ${to.chat}` : to;
}

export const webhookOf = ({ webhookScheme: scheme, webhookWhen: when }: JobRow): Webhook | undefined =>
  scheme ? Webhook.parse({ scheme, when: when ?? undefined }) : undefined;

export function toJob(row: JobRow): Job {
  return {
    id: row.id,
    agent: row.agentId,
    prompt: row.prompt,
    cron: row.cron ?? undefined,
    every: row.every ?? undefined,
    at: row.at?.toISOString(),
    timezone: row.timezone,
    deliverTo: recipientOf(row),
    paused: row.pausedWhy !== null,
    createdBy: creatorOf(row) ?? row.root,
    chain: row.chain,
    status: statusOf(row),
    pausedWhy: row.pausedWhy ?? undefined,
    nextRunAt: row.webhookScheme ? undefined : row.nextAt?.toISOString(),
    lastRunAt: row.firedAt?.toISOString(),
    lastRunId: row.runId ?? undefined,
    lastError: row.lastError ?? undefined,
    failures: row.failures,
    createdAt: row.createdAt.toISOString(),
  };
}

/** With `root`, anyone else's job looks like no job at all. */
export async function getJob(db: Db, id: string, root?: Link): Promise<JobRow> {
  const job = await db.job.findFirst({ where: { id, root } });
  if (!job) throw new Problem("missing", `There is no job "${clip(id, 64)}".`);
  return job;
}

/** Holds the job's row, if there is one, against firing and other changes until the transaction ends. */
export async function lockJob(tx: Tx, id: string): Promise<void> {
  await tx.db.$executeRaw`SELECT FROM jobs WHERE id = ${id} FOR UPDATE`;
}

/** Jobs that are still to run, or would be if they were resumed. */
export const UNFINISHED = { OR: [{ nextAt: { not: null } }, { pausedWhy: { not: null } }] };

/** The start of a job's prompt, on one line. */
export const gistOf = ({ prompt }: JobRow, chars = 60): string => clip(prompt.replace(/\s+/g, " "), chars);

export function describeNext({ pausedWhy, nextAt, timezone, webhookScheme }: JobRow): string {
  if (pausedWhy) return `Paused. ${pausedWhy}`;
  if (webhookScheme && nextAt) return "It runs on each event.";
  return nextAt ? `Next run: ${describeTime(nextAt, timezone)}.` : "It has no more runs.";
}
