import { refusalCard, unknownOutcomeCard } from "../approvals/cards.ts";
import { closeStrandedCall, showOutcome } from "../approvals/outcome.ts";
import { Problem } from "../config/problem.ts";
import { cleanText } from "../config/text.ts";
import type { Tx } from "../db/store.ts";
import { ModelError } from "../models/model.ts";
import { addressOf, cardTo } from "../outbox/post.ts";
import type { Turn } from "./engine.ts";
import { type Judged, recordOf, verdictEvent } from "./gate.ts";
import { LeaseLost } from "./lease.ts";
import { callModelAside } from "./meter.ts";
import { showProgress } from "./progress.ts";
import { lockTree, runEvent } from "./run.ts";
import { commit, type Step, save } from "./save.ts";
import type { Standing } from "./standing.ts";
import { failure, type Outcome, type Tool, type Write } from "./tool.ts";

export type Allowed = Judged & { tool: Tool; args: unknown };

/** Where a call's result goes: into the transcript, or for an approved call back into the inbox. */
export interface Destination {
  approved: boolean;
  step(result: { text: string; isError: boolean } | undefined): Step;
}

const actsOutside = ({ outside, effect }: Tool): boolean => outside === true && effect !== "read";

/** Makes allowed calls side by side, and saves their outcomes in order. */
export async function perform(turn: Turn, standing: Standing, calls: [Allowed, Destination][]): Promise<void> {
  showProgress(turn, { kind: "status", status: `Using ${[...new Set(calls.map(([{ name }]) => name))].join(", ")}` });
  // This commit is the last moment at which a stop or a takeover can prevent the calls.
  await commit(turn, {
    events: calls.map(([call]) => verdictEvent(turn, call)),
    calls: calls.flatMap(([call]) => (actsOutside(call.tool) ? recordOf(call, "started") : [])),
  });
  const done = await Promise.all(
    calls.map(async ([call, to]) => ({ call, to, outcome: await attempt(turn, standing, call) })),
  );
  for (const { call, to, outcome } of done) {
    try {
      await conclude(turn, call, to, outcome);
    } catch (error) {
      if (error instanceof LeaseLost && actsOutside(call.tool) && typeof outcome !== "function")
        await closeStrandedCall(turn.engine.store, turn.run, { id: call.id, tool: call.name }, outcome);
      throw error;
    }
  }
}

async function attempt(turn: Turn, standing: Standing, { id, tool, args }: Allowed): Promise<Outcome | Write> {
  const { engine, run, claims } = turn;
  // Cutting an outside write short would only hide how it came out.
  const signal = actsOutside(tool) ? new AbortController().signal : turn.signal;
  try {
    return await tool.run(args, {
      engine,
      run,
      callId: id,
      standing,
      claims,
      signal,
      complete: (request) => callModelAside(turn, standing, request),
    });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LeaseLost) throw error;
    const outcome = explain(turn, tool, error);
    return actsOutside(tool) && !(error instanceof Problem)
      ? { kind: "unknown", text: "The call broke off." }
      : outcome;
  }
}

function explain({ engine, run }: Turn, tool: Tool, error: unknown): Outcome {
  if (error instanceof Problem || error instanceof ModelError) return failure(error.message);
  engine.log.error({ error, run: run.id, tool: tool.name }, "tool_failed");
  return failure(`${tool.name} failed with an internal error.`);
}

/** Saves an outcome, with the tool's own writes if it has any. */
export async function conclude(turn: Turn, call: Judged, to: Destination, outcome: Outcome | Write): Promise<void> {
  if (typeof outcome !== "function" && !to.approved) {
    await commit(turn, outcomeStep(turn, call, to, outcome));
    return;
  }
  let rolledBack: Outcome | undefined;
  try {
    await turn.engine.store.transact(async (tx) => {
      await lockTree(tx, turn.run.treeId);
      const final = typeof outcome === "function" ? await write(tx, outcome) : outcome;
      await save(tx, turn, outcomeStep(turn, call, to, final));
      if (to.approved) await showOutcome(tx, call.id, final);
    });
  } catch (error) {
    // Only a failure of the tool's own part is known to have left nothing behind.
    if (!rolledBack) throw error;
    await conclude(turn, call, to, rolledBack);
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

function outcomeStep(turn: Turn, call: Judged, to: Destination, outcome: Outcome): Step {
  const { run } = turn;
  const here = addressOf(run.session);
  const ended = [runEvent(run, "tool_ended", { call: call.id, tool: call.tool?.name, outcome: outcome.kind })];
  switch (outcome.kind) {
    case "parked":
      return { ...to.step(undefined), calls: [recordOf(call, outcome.blocking ? "asking" : "waiting")] };
    case "result":
    case "error": {
      const isError = outcome.kind === "error";
      return {
        ...to.step({ text: cleanText(outcome.text), isError }),
        calls: [recordOf(call, isError ? "failed" : "done")],
        events: ended,
      };
    }
    case "unknown":
      return {
        ...to.step({
          text: `Outcome unknown: ${cleanText(outcome.text)} It may have taken effect. Do not repeat it; check first.`,
          isError: true,
        }),
        calls: [recordOf(call, "unknown")],
        events: ended,
        letters: [cardTo(here, unknownOutcomeCard(call.name))],
      };
    case "refused": {
      const { rule } = outcome;
      // A model that keeps trying is refused each time, but the person is told once.
      const told = [...turn.calls.values()].some(
        ({ status, fingerprint }) => status === "refused" && fingerprint === call.fingerprint,
      );
      const card = told ? undefined : refusalCard(call.id, rule, run);
      return {
        ...to.step({ text: `Refused. ${rule.text}`, isError: true }),
        calls: [recordOf(call, "refused", rule)],
        events: [verdictEvent(turn, { ...call, kind: "refuse", rule })],
        letters: card ? [cardTo(here, card)] : [],
      };
    }
  }
}
