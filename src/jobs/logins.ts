/** When a job may use its creator's own logins. */

import * as z from "zod";
import { connectionOf } from "../authority/matching.ts";
import { toolsWithin } from "../authority/tools.ts";
import type { Tx } from "../db/store.ts";
import { jobLogins } from "../decisions/kinds/job-logins.ts";
import { findDecisions, openDecision } from "../decisions/lifecycle.ts";
import { Problem } from "../input/problem.ts";
import { needsLogin } from "../logins/jobs.ts";
import { type LoginKey, SHARED } from "../logins/logins.ts";
import type { Address } from "../outbox/channel.ts";
import { readSnapshot } from "../rules/snapshot.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import type { Toolbox, Write } from "../runs/tools/tool.ts";
import { jobCardKey, nameRecipient } from "./card.ts";
import { creatorOf, type JobRow, ToolLimits } from "./job.ts";
import { resumeJob } from "./jobs.ts";
import { describeSchedule } from "./schedule.ts";

const Confirmed = z.array(z.string()).nullable();

/** The connections on which the job may use its creator's login. */
export const loginsOfJob = (job: JobRow): "all" | string[] =>
  Confirmed.parse(job.logins) ?? (job.audience === job.root ? "all" : []);

/** The same for a run that someone started by hand. */
export const loginsByHand = (job: JobRow, by: string | undefined): "all" | "none" | string[] =>
  by === creatorOf(job) ? loginsOfJob(job) : "none";

/** Asks once for each version of a job and each set of connections. */
async function askCreator(tx: Tx, job: JobRow, wanted: string[], at?: Address): Promise<void> {
  const allowed = loginsOfJob(job);
  if (allowed === "all" || !creatorOf(job) || wanted.every((id) => allowed.includes(id))) return;
  const { id, revision, prompt, root } = job;
  const connections = [...new Set([...allowed, ...wanted])].sort();
  const key = `${jobCardKey(job)}:${revision}`;
  const asked = await findDecisions(tx.db, jobLogins, { key, status: { in: ["pending", "denied"] } });
  if (asked.some(({ payload }) => wanted.every((each) => payload.connections.includes(each)))) return;
  const payload = {
    job: { id, revision, createdAt: job.createdAt.toISOString() },
    prompt,
    schedule: describeSchedule(job),
    readers: await nameRecipient(tx.db, job),
    connections,
  };
  await openDecision(tx, jobLogins, { root, decider: root, key, payload, chats: at && [at] });
}

/** For a job that has just been saved: if others will see its answers, its creator confirms the logins within its reach. */
export async function confirmLogins(tx: Tx, toolbox: Toolbox, job: JobRow, at?: Address): Promise<void> {
  if (loginsOfJob(job) === "all" || !(await tx.db.connection.count({ where: { login: "personal" } }))) return;
  const asking = { ...job, toolLimits: ToolLimits.parse(job.toolLimits), direct: false };
  const snapshot = await readSnapshot(tx.db, asking, tx.now);
  const tools = snapshot ? toolsWithin(snapshot, await toolbox.outline(tx.db)) : [];
  const wanted = tools.filter(({ personal }) => personal).map(connectionOf);
  await askCreator(tx, job, [...new Set(wanted)], at);
}

/** Refuses a job's call with a personal login, unless its creator is behind this run. They are asked about the next. */
export function whyJobMayNotUse({ claims: { job } }: CallContext, connectionId: string): Write | undefined {
  const logins = job?.logins ?? [];
  if (!job || logins === "all" || (logins !== "none" && logins.includes(connectionId))) return undefined;
  return async (tx) => {
    const row = logins !== "none" && (await tx.db.job.findUnique({ where: { id: job.id } }));
    if (row) await askCreator(tx, row, [connectionId]);
    const why = logins === "none" ? "someone else started this run" : "they have not confirmed that for this job";
    const text = `${connectionId} is called with the account of the job's creator, and ${why}.`;
    return { kind: "refused", rule: { kind: "scope", name: "login", text } };
  };
}

/** A job that can no longer run for some other reason stays paused. */
export async function resumeJobsNeeding(tx: Tx, { connectionId, holder }: LoginKey): Promise<void> {
  const where = { pausedWhy: needsLogin(connectionId), root: holder === SHARED ? undefined : holder };
  for (const job of await tx.db.job.findMany({ where })) {
    await resumeJob(tx, job).catch((error: unknown) => {
      if (!(error instanceof Problem)) throw error;
    });
  }
}
