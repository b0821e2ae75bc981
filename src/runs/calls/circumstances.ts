// What the gate looks up about one call, beyond the snapshot. An ordinary call needs none of it.

import * as z from "zod";
import { idIn, isUnattended, type Link } from "../../authority/chain.ts";
import type { Claims } from "../../authority/token.ts";
import type { Db, Store } from "../../db/store.ts";
import { type Doubt, doubtsAbout, voicesOn } from "../../policy/doubts.ts";
import type { Preapproval } from "../../policy/preapproval.ts";
import { type Circumstances, decide, type Gated, type Verdict } from "../../policy/verdict.ts";
import { readPreapprovals, subjectsOf } from "../../preapprovals/preapprovals.ts";
import { readSnapshot, type Snapshot } from "../../rules/snapshot.ts";
import { audienceName, isPrivate } from "../audience.ts";
import type { Turn } from "../engine.ts";
import { readMarks } from "../marks.ts";
import { scriptOf } from "../scripts/calls.ts";

/** With more voices than this, a call is confirmed without asking what each of them could do. */
const MAX_VOICES = 20;

/** Where a call is made. */
export interface Setting {
  /** As pre-approvals name it. */
  audience: string;
  shared: boolean;
  /** A webhook's job is there to act on strangers' words, so only its rows bound it. */
  onWebhook?: true;
  treeId: string;
  /** Those that reach it. */
  preapprovals(): Promise<Preapproval[]>;
  marks(): Promise<ReadonlySet<string>>;
}

/** The setting of each call that is judged at one moment. They share one reading of the marks. */
export function settingsIn({ engine, run, claims }: Turn, { person }: Snapshot): (callId: string) => Setting {
  const { store } = engine;
  let marks: Promise<Set<string>> | undefined;
  // Only that there is no pre-approval is remembered. One that lets a call through is read for that very call.
  const withNone = new Set<string | undefined>();

  async function preapprovalsOf(scriptId: string | undefined): Promise<Preapproval[]> {
    if (withNone.has(scriptId)) return [];
    const subjects = subjectsOf(run.chain, { departmentId: person?.departmentId, jobId: claims.job?.id, scriptId });
    const isOutdated = await wasRewritten(store.db, claims.job);
    const found = isOutdated ? [] : await readPreapprovals(store.hot, { subjects }, store.now());
    if (found.length === 0) withNone.add(scriptId);
    return found;
  }

  return (callId) => ({
    audience: audienceName(run.session),
    shared: !isPrivate(run),
    onWebhook: claims.job?.onWebhook,
    treeId: run.treeId,
    preapprovals: () => preapprovalsOf(scriptOf(callId)),
    marks: () => (marks ??= readMarks(store.hot, run.sessionId)),
  });
}

/** The doubts about a call with valid arguments, and the other people whose words its session holds. */
export async function readDoubts(
  store: Store,
  snapshot: Snapshot,
  setting: Setting,
  tool: Gated,
  args: unknown,
): Promise<{ doubts: Doubt[]; voices: Link[] }> {
  const mayBeDoubted = tool.reaches || tool.schedules || (tool.connected && setting.shared);
  if (!mayBeDoubted) return { doubts: [], voices: [] };
  const marks = await setting.marks();
  const voices = setting.onWebhook ? [] : voicesOn(tool, marks);
  const unable: Link[] = [];
  for (const who of voices)
    if (voices.length > MAX_VOICES || !(await couldCall(store, who, snapshot.agent.id, setting.audience, tool, args)))
      unable.push(who);
  const influence = { ...setting, marks, unable, trustedHosts: snapshot.settings.network.trustedHosts };
  return { doubts: doubtsAbout(tool, args, influence, !isUnattended(snapshot.chain)), voices };
}

/** Whether someone could make this call here with no tap, on this agent or on their own. */
async function couldCall(
  store: Store,
  who: Link,
  agentId: string,
  audience: string,
  tool: Gated,
  args: unknown,
): Promise<boolean> {
  const [db, now] = [store.db, store.now()];
  const person = await db.person.findUnique({
    where: { id: idIn(who, "person") ?? "" },
    include: { agent: { select: { id: true } } },
  });
  if (!person || tool.personal) return false;
  // Anyone can write a job, but not one with this requester's powers.
  if (tool.schedules) return person.role === "owner";
  const preapprovals = await readPreapprovals(db, { subjects: subjectsOf([who], person) }, now);
  for (const id of new Set([agentId, person.agent?.id ?? agentId])) {
    const theirs = await readSnapshot(store.hot, { agentId: id, chain: [who], toolLimits: [], direct: false }, now);
    if (!theirs) continue;
    // The arguments have been checked already, or are not known.
    const verdict = decide(theirs, theirs.policies, { ...tool, args: z.unknown() }, args, { audience, preapprovals });
    if (verdict.kind === "allow") return true;
  }
  return false;
}

/** Whether a run's job has changed since the run began, so that what is allowed for it now was allowed for other work. */
export const wasRewritten = async (db: Db, job: Claims["job"]): Promise<boolean> =>
  job !== undefined && (await db.job.count({ where: { id: job.id, revision: job.revision } })) === 0;

/** Judges a call again with all that bears on it, unless the rules alone have the last word. */
export async function reconsider(
  snapshot: Snapshot,
  setting: Setting,
  tool: Gated,
  verdict: Verdict,
  known: Circumstances,
): Promise<Verdict> {
  if (verdict.kind === "allow" && !known.repeatsLost && !known.doubts?.length) return verdict;
  const decideWith = (preapprovals: Preapproval[]): Verdict =>
    decide(snapshot, snapshot.policies, tool, verdict.args, { ...known, audience: setting.audience, preapprovals });
  // Taps that suffice leave a pre-approval nothing to stand in for.
  const byTaps = known.agreed && decideWith([]);
  return byTaps?.kind === "allow" ? byTaps : decideWith(await setting.preapprovals());
}

/** Whether nothing about a call's circumstances could change this verdict. */
export const isFinal = (verdict: Verdict): boolean => verdict.kind === "refuse" && !verdict.unattended;
