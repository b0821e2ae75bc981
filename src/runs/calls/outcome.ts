// Saves how a call came out, in the place where its run will look for that.

import { lockCaller, lockTeam } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { ModelError } from "../../models/model.ts";
import { cardTo } from "../../outbox/post.ts";
import { chatOf } from "../audience.ts";
import type { Turn } from "../engine.ts";
import type { Inbox } from "../inbox.ts";
import { refusalCard, unknownOutcomeCard } from "../notices.ts";
import { runEvent } from "../run.ts";
import { commit, type Step, save, saveWithNext, transact } from "../save.ts";
import { scriptOf } from "../scripts/calls.ts";
import { failure, type Outcome, type Tool, type Write } from "../tools/tool.ts";
import { type OpenCall, resultDraft } from "../transcript/transcript.ts";
import { endCall, endingOf, tellRequester } from "./end.ts";
import { type Judged, recordOf, verdictEvent } from "./gate.ts";

/** A call comes from the latest reply or a script's pause, where its result then goes, or from the news that it was approved. */
export type Sourced<Call = Judged> = Call & { from: OpenCall | Inbox; marks?: string[] };

/** Saves an outcome, with the tool's own writes if it has any. */
export async function conclude(turn: Turn, call: Sourced, outcome: Outcome | Write): Promise<void> {
  if (typeof outcome !== "function" && outcome.kind !== "unknown" && !Array.isArray(call.from)) {
    const step = outcomeStep(turn, call, outcome);
    // The gate reads marks from the database, so they cannot wait.
    if (call.tool?.effect === "read" && outcome.kind === "result" && !step.marks) saveWithNext(turn, step);
    else await commit(turn, step);
    return;
  }
  await concludeAll(turn, [call], outcome);
}

/** For calls of one kind that share an outcome. It is saved for all of them or for none. */
export async function concludeAll(turn: Turn, calls: Sourced[], outcome: Outcome | Write): Promise<void> {
  const tool = calls[0]?.tool;
  let rolledBack: Outcome | undefined;
  try {
    await transact(turn, async (tx) => {
      if (tool?.scope === "owner-in-private") await lockTeam(tx);
      await lockCaller(tx, turn.run.root);
      const written = typeof outcome === "function" ? await write(tx, outcome) : outcome;
      for (const call of calls) await saveOutcome(tx, turn, call, written);
    });
  } catch (error) {
    // Only a failure of the tool's own part is known to have left nothing behind.
    if (!rolledBack) throw error;
    await concludeAll(turn, calls, rolledBack);
  }

  async function write(tx: Tx, change: Write): Promise<Outcome> {
    try {
      return await change(tx);
    } catch (error) {
      if (tool) rolledBack = explain(turn, tool, error);
      throw error;
    }
  }
}

export function explain({ engine, run }: Turn, tool: Tool, error: unknown): Outcome {
  if (error instanceof Problem || error instanceof ModelError) return failure(error.message);
  engine.log.error({ error, run: run.id, tool: tool.name }, "tool_failed");
  return failure(`${tool.name} failed with an internal error.`);
}

export async function saveOutcome(tx: Tx, turn: Turn, call: Sourced, outcome: Outcome): Promise<void> {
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
  if (outcome.kind !== "parked") await endCall(tx, call.id, { ...endingOf(outcome), marks: call.marks, resumed: true });
  await save(tx, turn, { ...step, took: call.from });
  await turn.engine.decisions.showOutcome(tx, call.id, outcome.kind === "refused" ? outcome.rule.text : undefined);
}

export function outcomeStep(turn: Turn, call: Sourced, outcome: Outcome): Step {
  const { run } = turn;
  const { status, text, isError = status !== "done" } = endingOf(outcome);
  const open = Array.isArray(call.from) ? undefined : call.from;
  const inScript = scriptOf(call.id) !== undefined;
  const entries = open && !inScript && (text || outcome.kind !== "parked") ? [resultDraft(open, text, isError)] : [];
  // A script hears nothing of a call until it has ended.
  const results = open && inScript ? [{ callId: call.id, status, text, createdAt: turn.engine.store.now() }] : [];
  if (outcome.kind === "parked") return { entries, calls: [recordOf(call, status)], awaits: 1 };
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
