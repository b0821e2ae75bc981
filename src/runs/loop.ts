// Runs are the engine, and this file is its loop. Each pass makes one move, chosen from what is stored. So resuming
// after a tap, a child or a crash is just the next pass. `states.ts` has the statuses.

import { missingRow } from "../authority/rows.ts";
import { hasExpired, renewClaims } from "../authority/token.ts";
import { lockCaller } from "../db/locks.ts";
import { Problem } from "../input/problem.ts";
import { ModelError, type Reply } from "../models/model.ts";
import { notice } from "../outbox/card.ts";
import { cardTo, type Letter } from "../outbox/post.ts";
import { LimitReached } from "../policy/limits.ts";
import type { Snapshot } from "../rules/snapshot.ts";
import { cleanText, someOf } from "../text/text.ts";
import { chatOf } from "./audience.ts";
import { LOST, reportLateOutcome } from "./calls/end.ts";
import { makeApprovedCall, makeByLastRules, settleCalls, type Unsettled } from "./calls/next.ts";
import { afterEnd, endRuns } from "./end.ts";
import type { Engine, Turn } from "./engine.ts";
import type { Inbox } from "./inbox.ts";
import type { Claim } from "./lease.ts";
import { firstLook, lookAgain } from "./look.ts";
import { think } from "./model/think.ts";
import { showProgress } from "./progress.ts";
import { commit, flush, type Step, save, saveWithNext, transact } from "./save.ts";
import { answerScript, beginScript, type Execution, failIfOverfull } from "./scripts/execution.ts";
import { absorbNews } from "./transcript/news.ts";
import { openCalls } from "./transcript/transcript.ts";

/** A run that brings down every worker that takes it must not do so for ever. */
const MAX_CRASHES = 8;

type Move =
  /** The latest reply, or a script's pause, has calls that the gate has not seen. Or calls have got their login. */
  | { kind: "settle calls"; calls: Unsettled[] }
  | { kind: "make approved call"; callId: string; news: Inbox }
  /** Run a stored script from the top. Its calls that have ended get their recorded results. */
  | { kind: "begin script"; id: string }
  /** Give the running script the results of its pause, or park it. */
  | { kind: "answer script"; script: Execution }
  /** Ask the model if the news gives it something to answer, and otherwise rest. */
  | { kind: "take in news" };

/** After a move: the turn goes on, or it is over and its session may or may not have another. */
type Next = "go on" | { hasMore: boolean };

/**
 * Works on a claimed run until it parks or ends, and returns whether its session may have another turn to take.
 * If this throws, the lease lapses and the run resumes from what is saved.
 */
export async function takeTurn(engine: Engine, run: Claim, signal: AbortSignal): Promise<boolean> {
  showProgress({ engine, run }, { kind: "status" });
  try {
    return await makeMoves(...(await resume(engine, run, signal)));
  } catch (error) {
    if (!(error instanceof Problem || error instanceof ModelError)) throw error;
    await fail(engine, run, error);
    return true;
  }
}

async function makeMoves(turn: Turn, snapshot: Snapshot | undefined): Promise<boolean> {
  try {
    let next = await makeMove(turn, snapshot);
    while (next === "go on") {
      turn.signal.throwIfAborted();
      next = await makeMove(turn);
    }
    return next.hasMore;
  } finally {
    turn.script?.sandbox.close();
    // A reply has been paid for, even if its run has just been stopped.
    await flush(turn);
  }
}

async function resume(engine: Engine, run: Claim, signal: AbortSignal): Promise<[Turn, Snapshot | undefined]> {
  if (run.crashes >= MAX_CRASHES)
    throw new Problem("conflict", "this work was interrupted again and again. The log says why.");
  const claims = engine.tokens.read(run.token, run);
  if (!claims)
    throw new Problem("forbidden", "this run's token is not valid. It was altered, or DEPUTY_SECRET has changed.");
  const [transcript, calls, inbox, snapshot] = await firstLook(engine.store, run, claims);
  const turn = {
    engine,
    run,
    signal,
    claims,
    transcript,
    inbox,
    steps: run.steps,
    lastRules: snapshot,
    calls: new Map(calls.map((call) => [call.id, call])),
  };

  // The last worker sent these and did not report back. Saving nothing then reads the inbox, which has their outcomes.
  const lost = calls.filter(({ status }) => status === "started");
  for (const call of lost) await reportLateOutcome(engine, run, call, LOST);
  if (lost.length > 0) await commit(turn, {});
  return [turn, snapshot];
}

function nextMove({ run, transcript, calls, inbox, script }: Turn): Move {
  const signedIn = inbox.flatMap((item): Unsettled[] => {
    const { news } = item;
    // With any other status, it had gone further before a crash.
    if (news.kind !== "approved" || !news.call || calls.get(news.callId)?.status !== "waiting") return [];
    return [{ id: news.callId, name: news.call.tool, json: news.call.args, from: [item] }];
  });
  if (signedIn.length > 0) return { kind: "settle calls", calls: signedIn };
  const tapped = new Map(inbox.flatMap((item) => (item.news.kind === "approved" ? [[item.news.callId, item]] : [])));
  // One that a pre-approval covered just before a crash has no news.
  for (const [callId, { status }] of calls)
    if (status === "approved" && !tapped.has(callId)) return { kind: "make approved call", callId, news: [] };
  // A script goes before the calls that follow it in its reply, which may need what it makes.
  for (const { news } of inbox) if (news.kind === "script" && !script) return { kind: "begin script", id: news.id };
  const unseen = (script?.pause ?? openCalls(transcript)).filter(({ id, runId }) => runId === run.id && !calls.has(id));
  if (unseen.length > 0)
    return {
      kind: "settle calls",
      calls: unseen.map((from) => ({ id: from.id, name: from.call.name, json: from.call.arguments, from })),
    };
  // After the reply's calls, so that one which repeats an approved call joins it.
  for (const [callId, item] of tapped) return { kind: "make approved call", callId, news: [item] };
  return script ? { kind: "answer script", script } : { kind: "take in news" };
}

async function makeMove(turn: Turn, justRead?: Snapshot): Promise<Next> {
  await renewToken(turn);
  const snapshot = async (): Promise<Snapshot> => justRead ?? lookAgain(turn);
  const move = nextMove(turn);
  switch (move.kind) {
    case "settle calls":
      if (turn.script && (await failIfOverfull(turn, turn.script))) return "go on";
      if (justRead || !(await makeByLastRules(turn, move.calls))) await settleCalls(turn, await snapshot(), move.calls);
      return "go on";
    case "make approved call":
      await makeApprovedCall(turn, await snapshot(), move.callId, move.news);
      return "go on";
    case "begin script":
      await beginScript(turn, move.id);
      return "go on";
    case "answer script":
      await answerScript(turn, move.script);
      return "go on";
    case "take in news":
      // With a call open and no news, the model cannot be asked, whatever the rules say.
      if (turn.inbox.length === 0 && openCalls(turn.transcript).length > 0) return rest(turn, {});
      return takeInNews(turn, await snapshot());
  }
}

async function takeInNews(turn: Turn, snapshot: Snapshot): Promise<Next> {
  // The look that gave the snapshot may have found a tap, which goes first.
  if (nextMove(turn).kind !== "take in news") return "go on";
  const missing = missingRow(snapshot.agent, snapshot.chain);
  if (missing) throw new Problem("forbidden", missing.text);
  const { news, ready } = await absorbNews(turn, snapshot);
  if (!ready) return rest(turn, news);

  const thought = await think(turn, snapshot, news);
  if (!thought) return "go on";
  if (thought.reply.calls.length === 0) return answer(turn, thought.reply, thought.step);
  // Words that come with a call are a working note, and must leave the preview even if the call is refused or held.
  showProgress(turn, { kind: "status" });
  saveWithNext(turn, thought.step);
  return "go on";
}

const STOPS: Partial<Record<Reply["stop"], string>> = {
  refused: "The model declined to answer.",
  "cut-off": "The answer was cut off at the model's length limit.",
};

/** Saves a reply that calls no tool. In a chat it is sent now; anywhere else only the run's last one counts. */
function answer(turn: Turn, reply: Reply, step: Step): Promise<Next> {
  const { run, replyTo } = turn;
  const markdown = reply.text.trim();
  const trouble = STOPS[reply.stop];
  if (run.kind !== "chat") return rest(turn, step, [markdown, trouble].filter(Boolean).join("\n\n"));

  // The answer is whole, so one more preview of it would only get in its way.
  showProgress(turn, { kind: "end" });
  const to = chatOf(run);
  const letters: Letter[] = markdown ? [{ to, message: { kind: "answer", markdown, replyTo }, runId: run.id }] : [];
  if (trouble || !markdown)
    letters.push({ ...cardTo(to, notice(trouble ?? "The model gave an empty answer.")), runId: run.id });
  return rest(turn, { ...step, letters });
}

/** Gives up the turn. The run parks if it expects news, and is done if it does not. */
async function rest(turn: Turn, step: Step, result?: string): Promise<Next> {
  const { engine, run } = turn;
  const last = { ...step, rest: { result } };
  // A chat's answer is among the step's letters, so nobody is left to tell, and one statement will do.
  if (run.kind === "chat") return commit(turn, last);
  // Every priced call waits for the company's tally, so no transaction may hold it.
  if (step.spend) await commit(turn, { spend: step.spend });
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    const saved = await save(tx, turn, { ...last, spend: undefined });
    if (saved.status === "done") await afterEnd(tx, engine, [run], { status: "done", text: saved.result ?? "" });
    return saved;
  });
}

async function fail(engine: Engine, { id, attempt }: Claim, error: Problem | ModelError): Promise<void> {
  // Whoever hears only that a run failed would ask again for what it has already done.
  const done = await engine.store.db.approval.findMany({ where: { runId: id, call: { status: "done" } } });
  const before = `\nBefore that, this was approved and went through: ${someOf(done.map(({ tool }) => tool))}.`;
  // The message may quote a provider, and a failure that cannot be saved would block the session for good.
  const text = cleanText(error.message) + (done.length > 0 ? before : "");
  const cause = error instanceof LimitReached ? { limit: error.lowered, overBudget: error.announced } : {};
  await engine.store.transact((tx) => endRuns(tx, engine, { id, attempt }, { status: "failed", text, ...cause }));
}

/** Renewing is a fenced write, so only the worker that holds the run can do it. */
async function renewToken(turn: Turn): Promise<void> {
  const now = turn.engine.store.now();
  const renewed = renewClaims(turn.claims, now);
  if (!renewed) return;
  if (hasExpired(renewed, now)) throw new Problem("forbidden", "this run's token has expired.");
  await commit(turn, { token: turn.engine.tokens.sign(renewed) });
  turn.claims = renewed;
}
