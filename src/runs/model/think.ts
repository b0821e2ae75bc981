import { hash } from "node:crypto";
import { ModelError, type ModelRequest, type Reply, type ToolSpec } from "../../models/model.ts";
import { estimateTokens } from "../../models/tokens.ts";
import { zoneOf } from "../../people/zones.ts";
import { LimitReached } from "../../policy/limits.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { describeTime } from "../../time/describe.ts";
import type { Turn } from "../engine.ts";
import { toolsUnder } from "../look.ts";
import { showProgress } from "../progress.ts";
import { runEvent } from "../run.ts";
import { commit, type Step } from "../save.ts";
import { listedTools, measure, offerFor } from "../tools/offer.ts";
import type { Absorbed } from "../transcript/news.ts";
import { type Draft, draft, type Transcript, tokensIn, toMessages } from "../transcript/transcript.ts";
import { brief } from "./briefing.ts";
import { compact, foldPoint, keepShortened, shorten } from "./compact.ts";
import { fitEntries, isFull, LEAST_ROOM_TOKENS, roomIn, withoutManagement } from "./fit.ts";
import { callModel } from "./meter.ts";
import { withoutOldImages } from "./old-images.ts";
import { crampedNotice, cutMessageNotice, tooSmall } from "./window-notices.ts";

/** A history smaller than this is not why a request was refused. */
const MIN_SUSPECT_TOKENS = 1000;

/** A reply, with what must be saved of it. */
interface Thought {
  reply: Reply;
  step: Step;
}

/** What a request holds besides the history, and the room that this leaves. */
interface Frame extends Pick<ModelRequest, "system" | "tools"> {
  fixedTokens: number;
  windowTokens: number | undefined;
  roomTokens: number;
}

/** One step: takes in the news and asks the model. Returns nothing if the session had to be shortened first. */
export async function think(turn: Turn, snapshot: Snapshot, news: Absorbed): Promise<Thought | undefined> {
  const { engine, run, transcript } = turn;
  if (turn.steps >= snapshot.limits.steps) {
    await commit(turn, news);
    throw new LimitReached("steps", snapshot);
  }

  const offer = offerFor(snapshot, await toolsUnder(turn, snapshot));
  const { prompt, tags, events } = await brief(turn, snapshot, offer, news);
  const entries = withContext(news.entries, [describeNow(turn, snapshot), prompt.knowledge]);
  const windowTokens = await engine.models.windowOf(snapshot.agent);
  const listed = listedTools(offer);
  const wantedTokens = prompt.tokens + tokensOf(listed);
  const tools = isFull(windowTokens, wantedTokens) ? withoutManagement(listed) : listed;
  const toolTokens = tokensOf(tools);
  const fixedTokens = prompt.tokens + toolTokens;
  const frame = {
    system: prompt.system,
    tools,
    fixedTokens,
    windowTokens,
    roomTokens: roomIn(windowTokens, fixedTokens),
  };

  const { history, historyTokens } = historyOf(transcript, frame, entries);
  const letters = [...news.letters, ...(cutsMessage(entries, frame) ? cutMessageNotice(run) : [])];
  const taken = { ...news, entries, letters, tags, events };
  const budgetTokens = Math.min(engine.config.HISTORY_BUDGET_TOKENS, frame.roomTokens);
  const count = historyTokens > budgetTokens ? foldPoint(history, budgetTokens / 4) : 0;
  if (count > 0) {
    await commit(turn, taken);
    await compact(turn, snapshot, { count, roomTokens: frame.roomTokens, inputTokens: budgetTokens });
    return undefined;
  }

  const sizes = { sections: prompt.sections, dropped: prompt.dropped, tools: tools.length, toolTokens, historyTokens };
  engine.log.info({ run: run.id, agent: run.agentId, ...sizes, windowTokens }, "prompt_assembled");
  const started = turn.steps === 0 ? [runEvent(run, "run_started", { kind: run.kind, chain: run.chain })] : [];
  const before = {
    ...taken,
    countsAsStep: true,
    events: [...started, ...events, runEvent(run, "prompt_assembled", sizes)],
  };
  try {
    const thought = await ask(turn, snapshot, frame, transcript, before).catch((error: unknown) =>
      recover(turn, snapshot, frame, error),
    );
    // Some servers tell their window only once they have answered.
    const warning = thought
      ? crampedNotice(run, await engine.models.windowOf(snapshot.agent), wantedTokens, tools.length < listed.length)
      : [];
    if (warning.length > 0) await commit(turn, { letters: warning });
    return thought;
  } catch (error) {
    // The provider's words may quote the request, so only an owner's private chat gets them.
    if (!(error instanceof ModelError && error.said && snapshot.direct && snapshot.person?.role === "owner"))
      throw error;
    throw new ModelError(error.code, `${error.message}\nThe provider said: ${error.said}`);
  }
}

const tokensOf = (tools: ToolSpec[]): number => tools.reduce((sum, tool) => sum + measure(tool).tokens, 0);

function historyOf(
  { summary, entries }: Transcript,
  frame: Frame,
  added: Draft[] = [],
): { history: Draft[]; historyTokens: number; imagesLeftOut: number } {
  const { entries: lighter, leftOut: imagesLeftOut } = withoutOldImages([...entries, ...added]);
  const history = fitEntries(lighter, frame.roomTokens);
  return { history, imagesLeftOut, historyTokens: estimateTokens(summary ?? "") + tokensIn(history) };
}

/** Whether something that a person sent is too long to be shown whole. */
function cutsMessage(entries: Draft[], { roomTokens }: Frame): boolean {
  const sent = entries.filter(({ messageId }) => messageId);
  return fitEntries(sent, roomTokens).some((entry, index) => entry !== sent[index]);
}

/** `before` is saved first, and its entries end the request. */
async function ask(
  turn: Turn,
  snapshot: Snapshot,
  frame: Frame,
  transcript: Transcript,
  before?: Step,
): Promise<Thought> {
  const { system, tools, fixedTokens } = frame;
  const { history, historyTokens, imagesLeftOut } = historyOf(transcript, frame, before?.entries);
  const digests = tools.map((tool) => measure(tool).digest);
  const prefix = hash("sha256", [transcript.from, imagesLeftOut, system, ...digests].join(), "base64url");
  const { reply, settle } = await callModel(turn, snapshot, {
    request: { system, tools, messages: toMessages(transcript.summary, history, prefix), cacheKey: turn.run.sessionId },
    inputTokens: fixedTokens + historyTokens,
    before,
    onText: (delta) => showProgress(turn, { kind: "text", delta }),
    onRetry: () => showProgress(turn, { kind: "status" }),
  });
  const { text, calls, native } = reply;
  return { reply, step: { ...settle, entries: [draft({ role: "assistant", text, calls, native }, prefix)] } };
}

/** Makes the request smaller after a refusal that its size caused, or may have. Throws any other failure on. */
async function recover(turn: Turn, snapshot: Snapshot, frame: Frame, error: unknown): Promise<Thought | undefined> {
  if (!(error instanceof ModelError)) throw error;
  const { history, historyTokens } = historyOf(turn.transcript, frame);
  const endsInResults = history.at(-1)?.body.message.role === "tool";
  const point = foldPoint(history, historyTokens / 4);
  // Results that are most of the history have to go too.
  const count = endsInResults && tokensIn(history.slice(point)) > historyTokens / 2 ? history.length : point;
  const fold = { count, roomTokens: frame.roomTokens, inputTokens: Math.min(historyTokens, frame.roomTokens) };

  if (error.code !== "overflow") {
    if (!error.maybeTooLong || count === 0 || historyTokens < MIN_SUSPECT_TOKENS) throw error;
    // The cause may lie elsewhere, so the session stays whole unless the shorter one is accepted.
    const shortened = await shorten(turn, snapshot, fold);
    const thought = await ask(turn, snapshot, frame, shortened);
    await keepShortened(turn, shortened);
    return thought;
  }

  const windowTokens = await turn.engine.models.windowOf(snapshot.agent);
  // The next step lists fewer tools.
  if (isFull(windowTokens, frame.fixedTokens) && withoutManagement(frame.tools).length < frame.tools.length)
    return undefined;
  if (roomIn(windowTokens, frame.fixedTokens) < Math.min(frame.roomTokens, historyTokens)) {
    // The refusal told the window, and the next step is fitted to it.
    const newest = turn.transcript.entries.slice(-1);
    const smaller = { ...frame, roomTokens: roomIn(windowTokens, frame.fixedTokens) };
    if (!cutsMessage(newest, frame) && cutsMessage(newest, smaller))
      await commit(turn, { letters: cutMessageNotice(turn.run) });
    return undefined;
  }
  if (count === 0) {
    if (history.length === 0 || historyTokens <= LEAST_ROOM_TOKENS)
      throw tooSmall(error, windowTokens, frame.fixedTokens);
    await commit(turn, { letters: cutMessageNotice(turn.run) });
  }
  await compact(turn, snapshot, { ...fold, count: count || history.length });
  return undefined;
}

function describeNow({ engine, run }: Turn, snapshot: Snapshot): string {
  const zone = zoneOf(snapshot);
  const unknown =
    !zone && run.kind === "chat" ? ". Their zone is unknown: ask before taking a time of day for UTC" : "";
  return `[${describeTime(engine.store.now(), zone ?? null)}${unknown}]`;
}

/** What changes from turn to turn goes at the head of the new turn, where it leaves the cached prefix alone. */
function withContext(entries: Draft[], context: string[]): Draft[] {
  const first = entries.findIndex(({ body }) => body.message.role === "user" && !body.overheard);
  return entries.map((entry, index) => {
    const { message } = entry.body;
    if (index !== first || message.role !== "user") return entry;
    const text = context.filter(Boolean).join("\n");
    const { body } = draft({ role: "user", parts: [{ type: "text", text }, ...message.parts] });
    return { ...entry, body: { ...entry.body, ...body } };
  });
}
