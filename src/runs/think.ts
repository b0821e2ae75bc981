import { hash } from "node:crypto";
import { ModelError, type Reply } from "../models/model.ts";
import { LimitReached } from "../policy/limits.ts";
import { describeTime } from "../prompt/time.ts";
import { brief } from "./briefing.ts";
import { compact, foldPoint } from "./compact.ts";
import type { Turn } from "./engine.ts";
import { callModel } from "./meter.ts";
import type { Absorbed } from "./news.ts";
import { listedTools, measure, offerFor } from "./offer.ts";
import { showProgress } from "./progress.ts";
import { runEvent } from "./run.ts";
import { commit, type Step } from "./save.ts";
import type { Standing } from "./standing.ts";
import { type Draft, draft, tokensIn, toMessages } from "./transcript.ts";

/**
 * One step: takes in the news and asks the model. Returns its reply with what must be saved of it,
 * or nothing if the session had to be shortened first.
 */
export async function think(
  turn: Turn,
  standing: Standing,
  news: Absorbed,
): Promise<{ reply: Reply; step: Step } | undefined> {
  const { engine, run, transcript } = turn;
  if (turn.steps >= standing.limits.steps) {
    await commit(turn, news);
    throw new LimitReached("steps", standing.limits);
  }

  const offer = offerFor(standing, await engine.toolbox.list(standing.connectionsRevision));
  const { prompt, tags, events } = await brief(turn, standing, offer, news);
  const entries = withContext(news.entries, [
    `[${describeTime(engine.store.now(), standing.person?.timezone ?? null)}]`,
    prompt.knowledge,
  ]);
  const history = [...transcript.entries, ...entries];
  const historyTokens = tokensIn(history);
  const budgetTokens = engine.config.HISTORY_BUDGET_TOKENS;
  if (historyTokens > budgetTokens && foldPoint(history, budgetTokens / 4) > 0) {
    await commit(turn, { ...news, entries, tags, events });
    await compact(turn, standing, foldPoint(history, budgetTokens / 4));
    return undefined;
  }

  const tools = listedTools(offer, transcript);
  const toolTokens = tools.reduce((sum, tool) => sum + measure(tool).tokens, 0);
  const prefix = hash(
    "sha256",
    [transcript.from, prompt.system, ...tools.map((tool) => measure(tool).digest)].join(),
    "base64url",
  );
  const sizes = { sections: prompt.sections, dropped: prompt.dropped, tools: tools.length, toolTokens, historyTokens };
  engine.log.info({ run: run.id, agent: run.agentId, ...sizes }, "prompt_assembled");
  const started = turn.steps === 0 ? [runEvent(run, "run_started", { kind: run.kind, chain: run.chain })] : [];

  try {
    const { reply, settle } = await callModel(turn, standing, {
      request: {
        system: prompt.system,
        tools,
        messages: toMessages(transcript.summary, history, prefix),
        cacheKey: run.sessionId,
      },
      inputTokens: prompt.tokens + toolTokens + historyTokens,
      before: {
        ...news,
        entries,
        tags,
        countsAsStep: true,
        events: [...started, ...events, runEvent(run, "prompt_assembled", sizes)],
      },
      onText: (delta) => showProgress(turn, { kind: "text", delta }),
      onRetry: () => showProgress(turn, { kind: "status" }),
    });
    const { text, calls, native } = reply;
    return { reply, step: { ...settle, entries: [draft({ role: "assistant", text, calls, native }, prefix)] } };
  } catch (error) {
    // The model's window is smaller than the budget. Keep less, and at last nothing but the summary.
    if (!(error instanceof ModelError && error.code === "overflow") || history.length === 0) throw error;
    await compact(turn, standing, foldPoint(history, historyTokens / 4) || history.length);
    return undefined;
  }
}

/** What changes from turn to turn goes at the head of the new turn, where it leaves the cached prefix alone. */
function withContext(entries: Draft[], context: string[]): Draft[] {
  const first = entries.findIndex(({ body }) => body.message.role === "user");
  return entries.map((entry, index) => {
    const { message } = entry.body;
    if (index !== first || message.role !== "user") return entry;
    const text = context.filter(Boolean).join("\n");
    const { body } = draft({ role: "user", parts: [{ type: "text", text }, ...message.parts] });
    return { ...entry, body: { ...entry.body, ...body } };
  });
}
