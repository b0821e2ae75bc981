// What the loop does with a verdict that needs no card: it makes the call, has it wait for a login, or refuses it.

import type { Rule } from "../../authority/rule.ts";
import { lockCaller } from "../../db/locks.ts";
import { Problem } from "../../input/problem.ts";
import { targetOf } from "../../policy/doubts.ts";
import { OUTSIDE, urlMark } from "../../policy/marks.ts";
import { whyNotOnward } from "../../policy/verdict.ts";
import { usePreapprovals } from "../../preapprovals/preapprovals.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { objectOf } from "../../text/json.ts";
import type { Turn } from "../engine.ts";
import { LeaseLost } from "../lease.ts";
import { callModelAside, payService } from "../model/meter.ts";
import { showProgress } from "../progress.ts";
import { commit, type Step, save, transact } from "../save.ts";
import { scriptOf } from "../scripts/calls.ts";
import type { CallContext } from "../tools/call-context.ts";
import { type Outcome, result, type Tool, type Write } from "../tools/tool.ts";
import { cutResult } from "../transcript/results.ts";
import { wasRewritten } from "./circumstances.ts";
import { reportLateOutcome } from "./end.ts";
import { type Allowed, changesAnotherSystem, recordOf, verdictEvent } from "./gate.ts";
import { conclude, concludeAll, explain, type Sourced, saveOutcome } from "./outcome.ts";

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
    ...verdictsOn(turn, calls),
    judgedBy: checkRules ? snapshot : undefined,
  });
  if (!rulesStand) return false;
  showProgress(turn, { kind: "status", status: `Using ${[...new Set(calls.map(({ name }) => name))].join(", ")}` });
  const made = await Promise.all(
    calls.map(async (call) => ({
      call,
      outcome: forModel(call, await attempt(turn, snapshot, call, (context) => call.tool.run(call.args, context))),
    })),
  );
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

/** A result is cut as it arrives. Reads side by side would otherwise stay in memory whole until the last has ended. */
const forModel = ({ id }: Allowed, outcome: Outcome | Write): Outcome | Write =>
  typeof outcome !== "function" && outcome.kind === "result" && !scriptOf(id)
    ? result(cutResult(outcome.text))
    : outcome;

/**
 * Parks calls of one connection until it has a login. They park together, so that a sign-in releases all of them at once,
 * and they come to one card.
 */
export async function awaitLogin(turn: Turn, snapshot: Snapshot, calls: Sourced<Allowed>[]): Promise<void> {
  const [first] = calls;
  const login = first?.tool.login;
  if (!login) return;
  await commit(turn, verdictsOn(turn, calls));
  await concludeAll(turn, calls, await attempt(turn, snapshot, first, (context) => login.signIn(calls, context)));
}

const verdictsOn = (turn: Turn, calls: Allowed[]): Step => ({
  events: calls.map((call) => verdictEvent(turn, call)),
  marks: calls.flatMap(marksOfMaking),
});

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

/** Does `work` for a call. What it throws becomes an outcome, unless the turn is over. */
async function attempt(
  turn: Turn,
  snapshot: Snapshot,
  call: Sourced<Allowed>,
  work: (context: CallContext) => ReturnType<Tool["run"]>,
): Promise<Outcome | Write> {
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
    return await work(context);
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
