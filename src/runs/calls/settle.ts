// What the loop does with a verdict: it makes, holds or refuses the call, and saves how that came out.

import type { Rule } from "../../authority/rule.ts";
import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller, lockTeam } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { ModelError } from "../../models/model.ts";
import { cardTo } from "../../outbox/post.ts";
import { targetOf } from "../../policy/doubts.ts";
import { OUTSIDE, urlMark } from "../../policy/marks.ts";
import { whyNotOnward } from "../../policy/verdict.ts";
import { usePreapprovals } from "../../preapprovals/preapprovals.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { objectOf, printJson } from "../../text/json.ts";
import { chatOf } from "../audience.ts";
import type { Turn } from "../engine.ts";
import { type Inbox, tellRun } from "../inbox.ts";
import { LeaseLost } from "../lease.ts";
import { callModelAside, payService } from "../model/meter.ts";
import { refusalCard, unknownOutcomeCard } from "../notices.ts";
import { showProgress } from "../progress.ts";
import { getRun, type Run, runEvent } from "../run.ts";
import { commit, type Step, save, saveWithNext, transact } from "../save.ts";
import { scriptOf } from "../scripts/calls.ts";
import { UNENDED } from "../states.ts";
import type { CallContext } from "../tools/call-context.ts";
import { failure, type Outcome, type Tool, type Write } from "../tools/tool.ts";
import { type OpenCall, resultDraft } from "../transcript/transcript.ts";
import { wasRewritten } from "./circumstances.ts";
import { endCall, endingOf, reportLateOutcome, tellRequester } from "./end.ts";
import { type Allowed, changesAnotherSystem, type Held, type Judged, recordOf, verdictEvent } from "./gate.ts";

/** A call comes from the latest reply or a script's pause, where its result then goes, or from the news that it was approved. */
export type Sourced<Call = Judged> = Call & { from: OpenCall | Inbox; marks?: string[] };

const MAX_BATCH_CHARS = 100_000;
/** Counting each call as at least this long keeps a card to 200 calls. */
const MIN_CALL_CHARS = 500;

const JOINED = {
  kind: "parked" as const,
  text: "An identical call is already waiting for approval. It will run once, and its outcome will come as an event.",
};

/**
 * Makes calls side by side, and saves their outcomes in order.
 * With `checkRules`, the snapshot is from an earlier look. If it no longer stands, this makes none and returns false.
 */
export async function makeCalls(
  turn: Turn,
  snapshot: Snapshot,
  calls: Sourced<Allowed>[],
  { checkRules = false } = {},
): Promise<boolean> {
  const { rulesStand } = await commit(turn, {
    events: calls.map((call) => verdictEvent(turn, call)),
    marks: calls.flatMap(marksOfMaking),
    judgedBy: checkRules ? snapshot : undefined,
  });
  if (!rulesStand) return false;
  showProgress(turn, { kind: "status", status: `Using ${[...new Set(calls.map(({ name }) => name))].join(", ")}` });
  const made = await Promise.all(calls.map(async (call) => ({ call, outcome: await attempt(turn, snapshot, call) })));
  for (const { call, outcome } of made) {
    const left = turn.calls.get(call.id)?.status === "started";
    await conclude(turn, call, outcome).catch(async (error: unknown) => {
      if (left && typeof outcome !== "function")
        await reportLateOutcome(turn.engine, turn.run, { id: call.id, tool: call.name }, outcome);
      throw error;
    });
  }
  return true;
}

/** Saved before the call is made, since its result may come by any path, or late. */
function marksOfMaking({ tool, args, about }: Allowed): string[] {
  const target = targetOf(tool, args);
  return [
    ...(tool.connected || tool.readsOutside ? [OUTSIDE] : []),
    ...(target ? [urlMark(target)] : []),
    ...(about?.covers ?? []),
  ];
}

/** Counts a use of each pre-approval that a call relies on. Returns false if one has ended since the gate read it. */
export function takePreapprovals(turn: Turn, call: Allowed): Promise<boolean> {
  const { engine, run } = turn;
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    if (!(await usePreapprovals(tx, call.preapprovals ?? []))) return false;
    await save(tx, turn, { calls: [recordOf(call, "approved")] });
    await engine.decisions.recordPreapproved(tx, run, call);
    return true;
  });
}

async function attempt(turn: Turn, snapshot: Snapshot, call: Sourced<Allowed>): Promise<Outcome | Write> {
  const { engine, run, claims } = turn;
  const { id, tool } = call;
  // Cutting a write short once it has left would only hide how it came out.
  const signal = changesAnotherSystem(tool) ? new AbortController().signal : turn.signal;
  // This fenced commit is the last moment at which a stop or a takeover can prevent the call.
  let recording: Promise<unknown> | undefined;
  async function leaving(): Promise<void> {
    if (changesAnotherSystem(tool)) await (recording ??= commit(turn, { calls: [recordOf(call, "started")] }));
  }
  const context: CallContext = {
    db: engine.store.db,
    now: engine.store.now(),
    run,
    callId: id,
    inScript: scriptOf(id) !== undefined,
    snapshot,
    claims,
    signal,
    leaving,
    mark: (...marks) => (call.marks ??= []).push(...marks),
    whyNotWith: (changed) =>
      whyNotOnward(snapshot, snapshot.policies, tool, call.args, { ...objectOf(call.args), ...changed }),
    complete: (request) => callModelAside(turn, snapshot, request),
    pay: (service, work) => payService(turn, snapshot, service, work),
  };
  try {
    return await tool.run(call.args, context);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LeaseLost) throw error;
    const outcome = explain(turn, tool, error);
    return recording && !(error instanceof Problem) ? { kind: "unknown", text: "The call broke off." } : outcome;
  } finally {
    // If recording failed, nothing was sent, whatever the tool made of that. The turn ends here.
    await recording;
  }
}

function explain({ engine, run }: Turn, tool: Tool, error: unknown): Outcome {
  if (error instanceof Problem || error instanceof ModelError) return failure(error.message);
  engine.log.error({ error, run: run.id, tool: tool.name }, "tool_failed");
  return failure(`${tool.name} failed with an internal error.`);
}

export function refuseCall(turn: Turn, call: Sourced, rule: Rule): Promise<void> {
  const refusal: Outcome = { kind: "refused", rule };
  if (rule.kind !== "unattended") return conclude(turn, call, refusal);
  return transact(turn, async (tx) => {
    await lockCaller(tx, turn.run.root);
    await saveOutcome(tx, turn, call, refusal);
    const { job } = turn.claims;
    await turn.engine.decisions.recordRefused(
      tx,
      turn.run,
      call,
      (await wasRewritten(tx.db, job)) ? undefined : job?.id,
    );
  });
}

/** Parks calls for a decision. Those that need the same people share a card, and one that is held already gets none. */
export function holdCalls(turn: Turn, calls: Sourced<Held>[]): Promise<void> {
  const { engine, run } = turn;
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    for (const alike of inBatches(calls)) {
      const full = await engine.decisions.refusal(tx, run.root);
      const batch: Held[] = [];
      for (const call of alike) {
        const twin =
          batch.find(({ fingerprint }) => fingerprint === call.fingerprint) ?? (await heldTwin(tx, run, call));
        if (!twin && full) {
          await saveOutcome(tx, turn, call, { kind: "refused", rule: full });
          continue;
        }
        if (!twin) batch.push(call);
        await park(tx, turn, call, twin);
      }
      if (batch.length > 0) await engine.decisions.hold(tx, run, batch);
    }
  });
}

/**
 * For a call that needs no tap, while an identical one has a card from before it became so. Only one of them is made: this
 * one if the card still waits, and otherwise the one that was approved.
 */
export function settleTwin(turn: Turn, call: Sourced<Allowed>): Promise<"joined" | "go on"> {
  const { engine, run } = turn;
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    const twin = await heldTwin(tx, run, call);
    if (!twin?.approval?.deciders.length) return "go on";
    if (twin.approval.status !== "pending") {
      await park(tx, turn, call, twin);
      return "joined";
    }
    // The fence: a worker that has lost the run closes no card.
    await save(tx, turn, {});
    await engine.decisions.supersede(tx, twin.approval);
    return "go on";
  });
}

/** Leaves a call waiting for its own card, or for the outcome of its twin. */
async function park(tx: Tx, turn: Turn, call: Sourced, twin: Held | Twin | null): Promise<void> {
  // A session hears a call's outcome once, so only one that joins from another session waits for it too.
  const awaits = !twin || ("run" in twin && twin.run.sessionId !== turn.run.sessionId);
  const { entries } = outcomeStep(turn, call, twin ? JOINED : { kind: "parked" });
  const record = { ...recordOf(call, "waiting", call.rule), joins: twin?.id };
  const took = Array.isArray(call.from) ? call.from : undefined;
  // One that comes from a sign-in gets no entry, so the model hears of the join as news.
  const news = { kind: "outcome" as const, callId: call.id, tool: call.name, text: JOINED.text, isError: false };
  if (took && !awaits && !scriptOf(call.id)) await tellRun(tx, turn.run.id, news, { awaited: false });
  await save(tx, turn, { entries, calls: [record], events: [verdictEvent(turn, call)], took, awaits });
}

/** Calls that need the same people, in their order, as many together as one person can read. */
function inBatches(calls: Sourced<Held>[]): Sourced<Held>[][] {
  const batches: Sourced<Held>[][] = [];
  for (const alike of groupBy(calls, ({ deciders }) => deciders.toSorted().join()).values()) {
    let room = 0;
    for (const call of alike) {
      const chars = Math.max(printJson(call.args).length, MIN_CALL_CHARS);
      if (chars > room) {
        batches.push([]);
        room = MAX_BATCH_CHARS;
      }
      batches.at(-1)?.push(call);
      room -= chars;
    }
  }
  return batches;
}

interface Twin {
  id: string;
  run: { sessionId: string };
  approval: Approval | null;
}

/** An identical call, for the same root caller and audience, that was held and has not ended. */
async function heldTwin(tx: Tx, run: Run, { fingerprint }: Judged): Promise<Twin | null> {
  const { audience, channel, chat } = run.session;
  const twins = await tx.db.call.findMany({
    where: {
      fingerprint,
      status: { in: UNENDED },
      approval: { isNot: null },
      run: { root: run.root, session: audience === "group" ? { audience, channel, chat } : { audience } },
    },
    select: { id: true, approval: true, run: { select: { sessionId: true } } },
  });
  for (const twin of twins) if (!(await waitsFor(tx, twin.id, run))) return twin;
  return null;
}

/** Whether a call ends only after this run does, which therefore cannot join it. */
async function waitsFor(tx: Tx, id: string, { callId, parentId }: Run): Promise<boolean> {
  if (!callId || !parentId) return false;
  return callId === id || scriptOf(callId) === id || waitsFor(tx, id, await getRun(tx.db, parentId));
}

/** Saves an outcome, with the tool's own writes if it has any. */
async function conclude(turn: Turn, call: Sourced, outcome: Outcome | Write): Promise<void> {
  if (typeof outcome !== "function" && outcome.kind !== "unknown" && !Array.isArray(call.from)) {
    const step = outcomeStep(turn, call, outcome);
    // The gate reads marks from the database, so they cannot wait.
    if (call.tool?.effect === "read" && outcome.kind === "result" && !step.marks) saveWithNext(turn, step);
    else await commit(turn, step);
    return;
  }
  let rolledBack: Outcome | undefined;
  try {
    await transact(turn, async (tx) => {
      if (call.tool?.scope === "owner-in-private") await lockTeam(tx);
      await lockCaller(tx, turn.run.root);
      await saveOutcome(tx, turn, call, typeof outcome === "function" ? await write(tx, outcome) : outcome);
    });
  } catch (error) {
    // Only a failure of the tool's own part is known to have left nothing behind.
    if (!rolledBack) throw error;
    await conclude(turn, call, rolledBack);
  }

  async function write(tx: Tx, change: Write): Promise<Outcome> {
    try {
      return await change(tx);
    } catch (error) {
      if (call.tool) rolledBack = explain(turn, call.tool, error);
      throw error;
    }
  }
}

async function saveOutcome(tx: Tx, turn: Turn, call: Sourced, outcome: Outcome): Promise<void> {
  const step = outcomeStep(turn, call, outcome);
  if (!Array.isArray(call.from)) {
    await save(tx, turn, step);
    if (outcome.kind !== "unknown") return;
    await tellRequester(tx, turn.run, unknownOutcomeCard(call.name));
    // It may have been approved ahead.
    await turn.engine.decisions.showOutcome(tx, call.id);
    return;
  }
  // A turn may have come between an approved call and its result, so that travels as news.
  if (outcome.kind !== "parked") await endCall(tx, call.id, { ...endingOf(outcome), marks: call.marks });
  await save(tx, turn, { ...step, took: call.from });
  await turn.engine.decisions.showOutcome(tx, call.id, outcome.kind === "refused" ? outcome.rule.text : undefined);
}

function outcomeStep(turn: Turn, call: Sourced, outcome: Outcome): Step {
  const { run } = turn;
  const { status, text, isError = status !== "done" } = endingOf(outcome);
  const open = Array.isArray(call.from) ? undefined : call.from;
  const inScript = scriptOf(call.id) !== undefined;
  const entries = open && !inScript && (text || outcome.kind !== "parked") ? [resultDraft(open, text, isError)] : [];
  // A script hears nothing of a call until it has ended.
  const results = open && inScript ? [{ callId: call.id, status, text, createdAt: turn.engine.store.now() }] : [];
  if (outcome.kind === "parked") return { entries, calls: [recordOf(call, status)], awaits: true };
  if (outcome.kind !== "refused") {
    const events = [runEvent(run, "tool_ended", { call: call.id, tool: call.tool?.name, outcome: outcome.kind })];
    return { entries, results, calls: [recordOf(call, status)], events, marks: call.marks };
  }

  // A model that keeps trying is refused each time, but the person is told once.
  const { rule } = outcome;
  const told =
    turn.script?.refusals.has(rule.text) ||
    [...turn.calls.values()].some((other) => other.status === status && other.fingerprint === call.fingerprint);
  turn.script?.refusals.add(rule.text);
  const card = told ? undefined : refusalCard(call.id, rule, run);
  return {
    entries,
    results,
    calls: [recordOf(call, status, rule)],
    events: [verdictEvent(turn, { ...call, kind: "refuse", rule })],
    letters: card ? [cardTo(chatOf(run), card)] : [],
  };
}
