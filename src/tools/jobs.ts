import * as z from "zod";
import { agentLink, isUnattended } from "../authority/chain.ts";
import type { Rule } from "../authority/rule.ts";
import { toolsWithin } from "../authority/tools.ts";
import type { Prisma } from "../db/generated/client.ts";
import { groupBy } from "../db/group-by.ts";
import type { Tx } from "../db/store.ts";
import { askToAllow } from "../decisions/kinds/allowance.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { type Author, runAsAuthor, whyNotStart } from "../jobs/author.ts";
import { announcement, announcementKey } from "../jobs/card.ts";
import { runJobNow } from "../jobs/fire.ts";
import {
  describeNext,
  describeRecipient,
  gistOf,
  JobMarks,
  type JobRow,
  Prompt,
  recipientOf,
  ScheduleText,
  ToolLimits,
  UNFINISHED,
  Webhook,
} from "../jobs/job.ts";
import { changeJob, deleteJob, saveJob } from "../jobs/jobs.ts";
import { confirmLogins } from "../jobs/logins.ts";
import { type Messengers, requireReachable } from "../jobs/recipient.ts";
import { sayBack } from "../jobs/say-back.ts";
import { describeSchedule } from "../jobs/schedule.ts";
import { type Install, lacksSecret, sendSecret } from "../jobs/webhooks/secret.ts";
import type { Address } from "../outbox/channel.ts";
import { cardTo, post } from "../outbox/post.ts";
import { TimeZone } from "../people/person.ts";
import { limitRule } from "../policy/limits.ts";
import { OUTSIDE, writtenMarks } from "../policy/marks.ts";
import { decide, policiesOn, weigh } from "../policy/verdict.ts";
import { readSnapshot } from "../rules/snapshot.ts";
import { chatOf, isPrivate } from "../runs/audience.ts";
import type { Engine, Listeners } from "../runs/engine.ts";
import { readMarks } from "../runs/marks.ts";
import type { Run } from "../runs/run.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { failure, type Outcome, result, type Toolbox, type Write } from "../runs/tools/tool.ts";
import { someOf } from "../text/text.ts";
import { askAgent, delegate } from "./handoff.ts";
import { rememberZone } from "./job-zone.ts";
import { Recipient, resolveRecipient } from "./message.ts";

const MAX_LISTED = 100;

const when = {
  cron: ScheduleText.optional(),
  every: ScheduleText.optional(),
  at: ScheduleText.optional(),
  timezone: TimeZone.optional(),
};
const trigger = { ...when, webhook: Webhook.optional() };
const ById = z.strictObject({ id: Id });

const UNATTENDED: Rule = {
  kind: "scope",
  name: "jobs",
  text: "Jobs and the ops room cannot create, change, delete or run jobs.",
};

/** Work that nobody is watching must not be able to keep itself going. */
const attended =
  <Args, Needs>(write: (tx: Tx, args: Args, context: CallContext, needs: Needs) => Promise<Outcome>) =>
  (args: Args, context: CallContext, needs: Needs): Outcome | Write =>
    isUnattended(context.snapshot.chain)
      ? { kind: "refused", rule: UNATTENDED }
      : (tx) => write(tx, args, context, needs);

/** Why this run could not hand the prompt to that agent now, if so. Scheduling is no way round it. */
function whyNotDelegate({ run, claims, snapshot }: CallContext, agent: string, request: string): Rule | undefined {
  if (agent === run.agentId) return undefined;
  if (run.chain.includes(agentLink(agent)))
    return { kind: "limit", name: "cycle", text: `${agent} is already in this chain, so it cannot be given a job.` };
  if (claims.depth >= snapshot.limits.depth) return limitRule("depth", snapshot.limits);
  const verdicts = [delegate, askAgent].map((tool) => decide(snapshot, snapshot.policies, tool, { agent, request }));
  const rule = verdicts.some(({ kind }) => kind === "allow") ? undefined : verdicts[0]?.rule;
  return rule && { ...rule, text: `A job on another agent is a delegation. ${rule.text}` };
}

const whyNotStartFromHere = async (
  tx: Tx,
  toolbox: Toolbox,
  context: CallContext,
  job: JobRow,
): Promise<Rule | undefined> =>
  whyNotDelegate(context, job.agentId, job.prompt) ?? (await whyNotStart(tx, toolbox, job, runAsAuthor(context)));

/** In private, all of the caller's jobs. In a group only those that post there, since the others are private. */
function reachable({ run }: CallContext): Prisma.JobWhereInput {
  const { audience, channel, chat } = run.session;
  return isPrivate(run)
    ? { root: run.root }
    : { root: run.root, audience, ...(audience === "group" && { channel, chat }) };
}

async function ownJob(tx: Tx, context: CallContext, id: string): Promise<JobRow> {
  const job = await tx.db.job.findFirst({ where: { id, ...reachable(context) } });
  const where = isPrivate(context.run) ? "" : " that posts here. Private jobs are managed in private";
  if (!job) throw new Problem("missing", `There is no job "${id}"${where}.`);
  return job;
}

/**
 * Where a job that is asked for in a group posts. On Slack, calling Deputy in a channel begins a thread. A job that
 * repeats would be buried there, so it posts in the channel itself.
 */
async function groupFor(tx: Tx, run: Run, { repeats }: { repeats: boolean }): Promise<Address | undefined> {
  if (isPrivate(run)) return undefined;
  const { channel, chat, thread } = run.session;
  const began = { messageId: thread, session: { audience: "group", channel, chat, thread } };
  return repeats && (await tx.db.pastMessage.count({ where: began })) > 0 ? { channel, chat } : chatOf(run);
}

const authorOf = async (tx: Tx, context: CallContext, prompt: string): Promise<Author> =>
  runAsAuthor(context, writtenMarks(prompt, await readMarks(tx.db, context.run.sessionId)));

/** Asks now for the tools that a new job will call and could not call unasked. Returns their names. */
async function askAhead(tx: Tx, toolbox: Toolbox, job: JobRow, run: Run, allow: string[]): Promise<string[]> {
  const named = new Set([...allow, ...job.prompt.split(/[^\w-]+/)]);
  const tools = (await toolbox.outline(tx.db)).filter(({ name }) => named.has(name));
  const asking = {
    agentId: job.agentId,
    chain: job.chain,
    toolLimits: ToolLimits.parse(job.toolLimits),
    direct: false,
  };
  const snapshot = tools.length > 0 ? await readSnapshot(tx.db, asking, tx.now) : undefined;
  if (!snapshot) return [];
  const needs = toolsWithin(snapshot, tools).flatMap((tool) => {
    const verdict = weigh(
      snapshot,
      policiesOn(snapshot.policies, tool).filter(({ when }) => !when),
      tool,
      undefined,
    );
    return verdict.kind === "refuse"
      ? (verdict.unattended?.deciders.map((decider) => ({ decider, tool: tool.name })) ?? [])
      : [];
  });
  for (const [decider, theirs] of groupBy(needs, (need) => need.decider))
    await askToAllow(tx, job.id, decider, { tools: theirs.map(({ tool }) => tool) }, chatOf(run));
  return [...new Set(needs.map(({ tool }) => tool))];
}

type Needs = Pick<Engine, "toolbox"> & Install & Messengers;

/** Returns what the model should know of it. */
async function announce(tx: Tx, needs: Needs, { run }: CallContext, job: JobRow): Promise<string> {
  const saidBack = await sayBack(job);
  const card = await announcement(tx.db, job, chatOf(run), saidBack);
  await post(tx, { ...cardTo(chatOf(run), card), cardKey: announcementKey(job, job.revision) });
  await confirmLogins(tx, needs.toolbox, job, chatOf(run));
  if (!lacksSecret(job)) return [describeNext(job), ...saidBack].join(" ");
  await sendSecret(tx, needs, job, chatOf(run));
  return `${describeNext(job)} Deputy has sent the person its address and secret in private.`;
}

const jobsCreate = defineTool({
  name: "jobs_create",
  title: "Schedule a job",
  schedules: true,
  description:
    "Schedule a prompt or reminder for this chat. Give cron, every (30m), at (ISO, local time) or webhook (when: CEL on event). allow: irreversible tools it needs.",
  effect: "write",
  args: z.strictObject({
    prompt: Prompt,
    agent: Id.optional(),
    ...trigger,
    allow: z.array(z.string()).max(20).optional(),
  }),
  run: attended(async (tx, { allow = [], ...args }, context, needs: Needs) => {
    const { agent = context.run.agentId } = args;
    const rule = whyNotDelegate(context, agent, args.prompt);
    if (rule) return { kind: "refused", rule };
    const deliverTo = await groupFor(tx, context.run, { repeats: !args.at });
    await rememberZone(tx, context, args);
    const { job } = await saveJob(tx, { ...args, agent, deliverTo }, await authorOf(tx, context, args.prompt));
    const next = await announce(tx, needs, context, job);
    const asked = await askAhead(tx, needs.toolbox, job, context.run, allow);
    return result(
      `Created job ${job.id}. ${next}${asked.length > 0 ? ` It can call ${someOf(asked)} only once that is allowed, which has been asked for.` : ""}`,
    );
  }),
});

/** It sends a person messages that nobody will check, so the owner approves the prompt and the schedule. */
const jobsCreateFor = defineTool({
  name: "jobs_create_for",
  title: "Schedule a job for someone else",
  schedules: true,
  description:
    "Like jobs_create, but another person gets the answer: give their name or id in `to`. With `id`, it replaces that job.",
  effect: "irreversible",
  scope: "owner-in-private",
  args: z.strictObject({ to: Recipient, prompt: Prompt, id: Id.optional(), ...when }),
  async resolve(given, db) {
    const { args, about } = await resolveRecipient(given, db);
    const job = args.id ? await db.job.findUnique({ where: { id: args.id } }) : null;
    return { args, about: { ...about, recordCreatedMs: job?.createdAt.getTime() } };
  },
  run: attended(async (tx, { to, ...args }, context, needs: Needs) => {
    const { agentId: agent, root } = context.run;
    const { job } = await saveJob(
      tx,
      { ...args, agent, deliverTo: to },
      await authorOf(tx, context, args.prompt),
      root,
    );
    await requireReachable(tx.db, needs, job);
    return result(`Saved job ${job.id} for ${to}. ${await announce(tx, needs, context, job)}`);
  }),
});

const jobsUpdate = defineTool({
  name: "jobs_update",
  title: "Change a job",
  schedules: true,
  description: "Change, pause or resume a job.",
  effect: "write",
  args: z.strictObject({ id: Id, prompt: Prompt.optional(), ...trigger, paused: z.boolean().optional() }),
  unlisted: ["webhook"],
  run: attended(async (tx, args, context, needs: Needs) => {
    const { id, paused, ...edits } = args;
    const { root } = context.run;
    const before = await ownJob(tx, context, id);
    const rewrites = Object.values(edits).some(Boolean);
    if (rewrites && typeof recipientOf(before) === "string")
      return failure(
        `This job writes to ${describeRecipient(before)}, so a change needs an approval. An owner can replace it with jobs_create_for.`,
      );
    if (edits.prompt && before.audience === "group" && isPrivate(context.run))
      return failure(
        `This job posts to ${describeRecipient(before)}, so its prompt can be changed only in that group.`,
      );
    const rule = rewrites && whyNotDelegate(context, before.agentId, edits.prompt ?? before.prompt);
    if (rule) return { kind: "refused", rule };
    await rememberZone(tx, context, args);
    const job = await changeJob(tx, id, args, await authorOf(tx, context, edits.prompt ?? ""), root);
    await requireReachable(tx.db, needs, job);
    const next = job.revision > before.revision ? await announce(tx, needs, context, job) : describeNext(job);
    // Thrown, so that the job stays paused.
    const beyond = paused === false && (await whyNotStartFromHere(tx, needs.toolbox, context, job));
    if (beyond) throw new Problem("forbidden", beyond.text);
    return result(`Updated job ${id}. ${next}`);
  }),
});

const jobsDelete = defineTool({
  name: "jobs_delete",
  description: "Delete a job.",
  effect: "write",
  args: ById,
  run: attended(async (tx, { id }, context, listeners: Listeners) => {
    await deleteJob(tx, listeners, await ownJob(tx, context, id), context.snapshot.person?.id);
    return result(`Deleted job ${id}.`);
  }),
});

const jobsRun = defineTool({
  name: "jobs_run",
  description: "Run a job now.",
  effect: "write",
  args: ById,
  run: attended(async (tx, { id }, context, { tokens, toolbox }: Pick<Engine, "tokens" | "toolbox">) => {
    const rule = await whyNotStartFromHere(tx, toolbox, context, await ownJob(tx, context, id));
    if (rule) return { kind: "refused", rule };
    await runJobNow(tx, tokens, id, context.snapshot.person?.id);
    return result(`Started job ${id}. Deputy sends its answer; do not wait for it.`);
  }),
});

const jobsList = defineTool({
  name: "jobs_list",
  description: "List the caller's jobs.",
  effect: "read",
  args: z.strictObject({}),
  async run(_, context) {
    const jobs = await context.db.job.findMany({
      where: { ...reachable(context), ...UNFINISHED },
      orderBy: { createdAt: "desc" },
      take: MAX_LISTED + 1,
    });
    if (jobs.some(({ marks }) => JobMarks.parse(marks)?.includes(OUTSIDE))) context.mark(OUTSIDE);
    const lines = jobs.map((job, index) =>
      index < MAX_LISTED
        ? `${job.id} on ${job.agentId} for ${describeRecipient(job) ?? "the caller"}, ${describeSchedule(job)}. ${describeNext(job)} Prompt: ${gistOf(job, 300)}`
        : "Older jobs are not shown.",
    );
    return result(
      lines.join("\n") ||
        (isPrivate(context.run)
          ? "There are no jobs."
          : "No job of theirs posts here. /jobs lists their private ones in private."),
    );
  },
});

export const JOB_TOOLS = [jobsList, jobsCreate, jobsCreateFor, jobsUpdate, jobsDelete, jobsRun];
