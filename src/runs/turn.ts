import { missingRow } from "../authority/rows.ts";
import { hasExpired, renewClaims, rootClaims } from "../authority/token.ts";
import { Problem } from "../config/problem.ts";
import { ModelError } from "../models/model.ts";
import { LimitReached } from "../policy/limits.ts";
import { answer, fail, rest } from "./end.ts";
import type { Engine, Turn } from "./engine.ts";
import { Inbox } from "./inbox.ts";
import type { Claim } from "./lease.ts";
import { absorbNews } from "./news.ts";
import { showProgress } from "./progress.ts";
import { readTranscript } from "./read-transcript.ts";
import { isPrivate } from "./run.ts";
import { commit } from "./save.ts";
import { settleNext } from "./settle.ts";
import { readStanding, type Standing } from "./standing.ts";
import { think } from "./think.ts";

/** A run that brings down every worker that takes it must not do so for ever. */
const MAX_CRASHES = 8;

/** Works on a claimed run until it parks or ends. If this throws, the lease lapses and the run resumes from what is saved. */
export async function takeTurn(engine: Engine, run: Claim, signal: AbortSignal): Promise<void> {
  showProgress({ engine, run }, { kind: "status" });
  const db = engine.store.hot;
  const [claims, transcript, calls] = await Promise.all([
    engine.tokens.read(run.token, run),
    readTranscript(db, run.sessionId),
    run.attempt > 1 ? db.call.findMany({ where: { runId: run.id } }) : [],
  ]);
  const turn: Turn = {
    engine,
    run,
    signal,
    transcript,
    // Without a genuine token there is no tool at all, and the run fails below.
    claims: claims ?? rootClaims(run.id, [], new Date(0), [[]]),
    inbox: Inbox.parse(run.inbox),
    steps: run.steps,
    calls: new Map(calls.map((call) => [call.id, call])),
  };

  try {
    if (!claims)
      throw new Problem("forbidden", "this run's token is not valid. It was altered, or DEPUTY_SECRET has changed.");
    if (run.crashes >= MAX_CRASHES)
      throw new Problem("conflict", "this work was interrupted again and again. The log says why.");
    while (await advance(turn)) signal.throwIfAborted();
  } catch (error) {
    if (!(error instanceof Problem || error instanceof ModelError)) throw error;
    await fail(turn, error.message, error instanceof LimitReached ? error.lowered : undefined);
  }
}

/** The loop's body: settle a call, or else ask the model, or else rest. Returns whether there is more to do. */
async function advance(turn: Turn): Promise<boolean> {
  await renewToken(turn);
  const standing = await standingOf(turn);
  if (await settleNext(turn, standing)) return true;

  const missing = missingRow(standing.agent, standing.chain);
  if (missing) throw new Problem("forbidden", missing.text);

  const { news, ready } = await absorbNews(turn);
  if (!ready) {
    await rest(turn, news);
    return false;
  }

  const thought = await think(turn, standing, news);
  if (!thought) return true;
  if (thought.reply.calls.length === 0) {
    await answer(turn, thought.reply, thought.step);
    return false;
  }
  // Words that come with a call are a working note, and must leave the preview even if the call is refused or held.
  showProgress(turn, { kind: "status" });
  await commit(turn, thought.step);
  return true;
}

/** Renewing is a fenced write, so only the worker that holds the run can do it. */
async function renewToken(turn: Turn): Promise<void> {
  const now = turn.engine.store.now();
  const renewed = renewClaims(turn.claims, now);
  if (!renewed) return;
  if (hasExpired(renewed, now)) throw new Problem("forbidden", "this run's token has expired.");
  await commit(turn, { token: await turn.engine.tokens.sign(renewed) });
  turn.claims = renewed;
}

async function standingOf({ engine: { store }, run, claims }: Turn): Promise<Standing> {
  const direct = run.kind === "chat" && isPrivate(run);
  const standing = await readStanding(
    store.hot,
    { agentId: run.agentId, chain: claims.chain, toolLimits: claims.toolLimits, direct },
    store.now(),
  );
  if (!standing) throw new Problem("missing", `the agent ${run.agentId} has been deleted.`);
  return standing;
}
