// A script computes until it needs calls answered, and then pauses. The loop settles those calls as it does a reply's,
// and the script gets all their results together, in the order in which it asked. So what it does follows from its
// code and its results alone, and those are all that is stored. To go on after a tap or a crash it runs again from
// the top, and each call that has a result gets that one.

import { setTimeout } from "node:timers/promises";
import { lockCaller } from "../../db/locks.ts";
import { inTurn, LARGE_FILE_BYTES } from "../../queue/turns.ts";
import type { Answer, Report } from "../../sandbox/protocol.ts";
import { charsIn, openSandbox, type Sandbox, SCRIPT_LIMITS } from "../../sandbox/sandbox.ts";
import { cleanText, withCommas } from "../../text/text.ts";
import { endCall } from "../calls/end.ts";
import type { Turn } from "../engine.ts";
import type { Inbox } from "../inbox.ts";
import { showProgress } from "../progress.ts";
import { runEvent } from "../run.ts";
import { commit, flush, save, transact } from "../save.ts";
import { bodyOf, cutResult } from "../transcript/results.ts";
import type { OpenCall } from "../transcript/transcript.ts";
import { callsOfScript, describeCalls, RUN_SCRIPT, releaseScripts, type ScriptResult, scriptCallId } from "./calls.ts";

/** How long a read's result may wait for the next save while its script computes. */
const MAX_UNSAVED_MS = 50;
const MAX_SHOWN_LOG_BYTES = 15_000;
const MAX_SHOWN_VALUE_BYTES = 30_000;
const TOO_LONG = "Do not repeat calls that changed something. Return less, or write it to a file.";

/** A script that a worker has in a sandbox just now. */
export interface Execution {
  id: string;
  sandbox: Sandbox;
  /** What woke it. This stays in the inbox until it parks or ends, so that it also goes on after a crash. */
  news: Inbox;
  /** The tool of each call that an earlier worker recorded. */
  recorded: Map<string, string>;
  /** All that it has asked for, and of those the ones that it waits for. */
  calls: OpenCall[];
  pause: OpenCall[];
  results: Map<string, ScriptResult>;
  /** The rules whose refusals its requester has been told of. */
  refusals: Set<string>;
}

type End = Exclude<Report, { kind: "paused" }>;

/** Runs a script from the top to its first pause, unless it has ended or still waits for a call. */
export async function beginScript(turn: Turn, id: string): Promise<void> {
  const { engine, run, signal } = turn;
  const { db } = engine.store;
  // There may be a long wait for a sandbox.
  await flush(turn);
  const news = turn.inbox.filter((item) => item.news.kind === "script" && item.news.id === id);
  const [script, own, calls] = await Promise.all([
    db.script.findUnique({ where: { id }, include: { results: true } }),
    db.call.findUnique({ where: { id }, select: { status: true } }),
    db.call.findMany({ where: callsOfScript(run.id, id), select: { id: true, tool: true }, orderBy: { id: "asc" } }),
  ]);
  if (!script || own?.status !== "asking" || script.results.length < calls.length) {
    await commit(turn, { took: news });
    return;
  }
  showProgress(turn, { kind: "status", status: "Running a script" });
  const program = { code: script.code, tools: script.tools, seed: id, nowMs: script.createdAt.getTime() };
  const execution = {
    id,
    news,
    sandbox: await openSandbox(run.root, program, signal),
    recorded: new Map(calls.map((call) => [call.id, call.tool])),
    results: new Map(script.results.map((result) => [result.callId, result])),
    calls: [],
    pause: [],
    refusals: new Set<string>(),
  };
  turn.script = execution;
  await follow(turn, execution, execution.sandbox.first);
}

/** For a pause whose calls have all been through the gate. The script parks unless they have all ended. */
export async function answerScript(turn: Turn, execution: Execution): Promise<void> {
  const results = execution.pause.flatMap(({ id }) => execution.results.get(id) ?? []);
  if (results.length < execution.pause.length) {
    closeScript(turn);
    await commit(turn, { took: execution.news });
    return;
  }
  const answers = results.map(({ status, text }, index): Answer => {
    // A file may begin as a REST call's result does.
    const isWhole = status !== "done" || execution.pause[index]?.call.name === "files_read";
    return { text: isWhole ? text : bodyOf(text), isError: status !== "done" };
  });
  const nowMs = Math.max(...results.map(({ createdAt }) => createdAt.getTime()));
  // Saving large results takes many times their size, so it takes a turn. It goes first, while the script's process is small.
  const chars = charsIn(answers);
  if (turn.unsaved && chars >= LARGE_FILE_BYTES) await inTurn(turn, chars, () => flush(turn));
  const report = execution.sandbox.answer(answers, nowMs);
  // A stop would otherwise leave no trace of the reads that it is computing on.
  if (turn.unsaved && !(await Promise.race([report, setTimeout(MAX_UNSAVED_MS)]))) await flush(turn);
  await follow(turn, execution, await report);
}

export const failScript = (turn: Turn, execution: Execution, error: string): Promise<void> =>
  finish(turn, execution, { kind: "failed", logs: "", error });

/** The sandbox counts results only once their pause is over, and by then a thousand of them could be in memory. */
export async function failIfOverfull(turn: Turn, execution: Execution): Promise<boolean> {
  const { dataChars } = SCRIPT_LIMITS;
  if (charsIn([...execution.results.values()]) <= dataChars) return false;
  await failScript(turn, execution, `It passed the limit of ${withCommas(dataChars)} characters of results.`);
  return true;
}

function closeScript(turn: Turn): void {
  turn.script?.sandbox.close();
  turn.script = undefined;
}

async function follow(turn: Turn, execution: Execution, report: Report): Promise<void> {
  if (report.kind !== "paused") return finish(turn, execution, report);
  const pause = report.requests.map(({ name, json }, index): OpenCall => {
    const id = scriptCallId(execution.id, execution.calls.length + index);
    return { id, runId: turn.run.id, call: { id, name: cleanText(name), arguments: json } };
  });
  // Only an upgrade of the sandbox could cause this. It must not then get another call's result.
  if (pause.some(({ id, call }) => !call.name.startsWith(execution.recorded.get(id)?.replace(/…$/, "") ?? "")))
    return failScript(turn, execution, "It took another path after it had waited.");
  execution.calls.push(...pause);
  execution.pause = pause;
}

/** Ends the call that began the script, so that the model hears of it as of any call that took a while. */
async function finish(turn: Turn, execution: Execution, end: End): Promise<void> {
  const { engine, run } = turn;
  const { id, news } = execution;
  closeScript(turn);
  const worked = end.kind === "returned";
  await transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    const where = { ...callsOfScript(run.id, id), joins: { not: null } };
    // A call that joins another parks its script, so an earlier worker recorded it.
    const joined = execution.recorded.size > 0 ? await tx.db.call.findMany({ where }) : [];
    const text = cleanText(describeEnd(execution, end, new Map(joined.map((call) => [call.id, call.joins]))));
    const call = await endCall(tx, id, { status: worked ? "done" : "failed", text });
    if (call?.wasHeld) await engine.decisions.showOutcome(tx, id);
    if (execution.calls.length > 0) await releaseScripts(tx, [id]);
    const ended = runEvent(run, "tool_ended", { call: id, tool: RUN_SCRIPT, outcome: worked ? "result" : "error" });
    await save(tx, turn, { took: news, events: [ended] });
  });
}

function describeEnd({ calls, recorded, results }: Execution, end: End, joins: Map<string, string | null>): string {
  // If it failed on its way back to where it had waited, it has made calls that it has not asked for again.
  const all = new Map<string, { tool: string; json?: string }>([...recorded].map(([id, tool]) => [id, { tool }]));
  for (const { id, call } of calls) all.set(id, { tool: call.name, json: call.arguments });
  const made = [...all].flatMap(([id, call]) => {
    const status = results.get(id)?.status;
    return status ? { ...call, status, joins: joins.get(id) } : [];
  });
  const logs = cutResult(end.logs, MAX_SHOWN_LOG_BYTES, TOO_LONG);
  if (end.kind === "failed") {
    return [
      `The script failed${end.line ? ` on line ${end.line}` : ""}. ${end.error}`,
      made.length > 0 ? `Its calls until then, none of which is undone:\n${describeCalls(made)}` : "It made no calls.",
      ...(logs ? [`It logged:\n${logs}`] : []),
    ].join("\n");
  }
  const unmade = made.filter((call) => call.status !== "done" || call.joins);
  const parts = [
    logs,
    end.value && cutResult(end.value, MAX_SHOWN_VALUE_BYTES, TOO_LONG),
    unmade.length > 0 && `[From Deputy: not all of its ${made.length} calls took effect.\n${describeCalls(unmade)}]`,
  ];
  return parts.filter(Boolean).join("\n") || `The script returned and logged nothing. Calls made: ${made.length}.`;
}
