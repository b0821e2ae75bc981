import { recordEvent } from "../../audit/events.ts";
import { idIn } from "../../authority/chain.ts";
import type { CallStatus } from "../../db/generated/client.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Db, Tx } from "../../db/store.ts";
import type { Card } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import { usualChat } from "../../outbox/chats.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { fromColumn, printJson } from "../../text/json.ts";
import { cleanText, clip } from "../../text/text.ts";
import { MINUTE_MS, msBefore } from "../../time/time.ts";
import { chatOf, isPrivate } from "../audience.ts";
import type { Engine } from "../engine.ts";
import { tellRun } from "../inbox.ts";
import { addMarks, readMarks } from "../marks.ts";
import { lateOutcomeCard, unknownOutcomeCard } from "../notices.ts";
import { RUN_FIELDS, RUN_JSON, type Run, runEvent } from "../run.ts";
import { keepForScript, scriptOf } from "../scripts/calls.ts";
import { callsBefore, UNENDED } from "../states.ts";
import type { Outcome } from "../tools/tool.ts";
import { cutResult } from "../transcript/results.ts";

const SHOWN_ARGUMENT_CHARS = 300;

export interface CallEnding {
  status: CallStatus;
  /** What the model is told. */
  text: string;
  /** Whether the model is told that it is an error. Unless the call is done, by default. */
  isError?: boolean;
  /** What a session has read once it holds that text. */
  marks?: string[];
  /** Its run has had the news that it waited for, which set this call going. */
  resumed?: boolean;
}

interface LeftOpen {
  id: string;
  tool: string;
  status: CallStatus;
  run: Run;
  /** Its arguments as they are stored, if it was held. */
  held: string | null;
  /** Other calls on its card have yet to end. */
  hasCompany: boolean;
}

/** A call and those that joined it, as far as they can still come to this status. */
const leftOpen = (tx: Tx, id: string, next: CallStatus): Promise<LeftOpen[]> => tx.db.$queryRaw<LeftOpen[]>`
  SELECT calls.id, calls.tool, calls.status::text, ${RUN_JSON} AS run, own.args::text AS held, EXISTS (
    SELECT FROM approvals other JOIN calls sibling USING (id)
    WHERE other."batchId" = own."batchId" AND other.id <> own.id AND sibling.status::text = ANY(${UNENDED}::text[])
  ) AS "hasCompany"
  FROM calls JOIN runs ON runs.id = calls."runId" LEFT JOIN approvals own ON own.id = calls.id
  WHERE (calls.id = ${id} OR calls.joins = ${id}) AND calls.status::text = ANY(${callsBefore(next)}::text[])`;

/**
 * Ends a call that was left open, and gives the news to its run and to every call that joined it.
 * Returns nothing if it had ended already. Needs the lock on the root caller.
 */
export async function endCall(tx: Tx, id: string, ending: CallEnding): Promise<{ wasHeld: boolean } | undefined> {
  const { status, text, isError = status !== "done", marks = [], resumed } = ending;
  const open = await leftOpen(tx, id, status);
  const first = open.find((call) => call.id === id);
  if (!first) return undefined;

  const args = first.held ? clip(printJson(fromColumn(JSON.parse(first.held))), SHOWN_ARGUMENT_CHARS) : undefined;
  const moreToCome = first.hasCompany && first.status !== "unknown";
  for (const { id: callId, tool, status: was, run } of open) {
    // One session needs to hear it once, unless a script is to hear it. No run waits for a call that joined there.
    const isRepeat = callId !== id && run.sessionId === first.run.sessionId;
    if (isRepeat && !scriptOf(id) && !scriptOf(callId)) continue;
    const news = {
      kind: "outcome" as const,
      callId,
      tool,
      args,
      text: cutResult(text),
      isError,
      ...(moreToCome && callId === id && { moreToCome }),
    };
    const heard = await tellRun(tx, run.id, (await keepForScript(tx, { callId, status, text })) ?? news, {
      awaited: (callId === id ? !resumed : !isRepeat) && (was === "waiting" || was === "asking"),
    });
    await addMarks(
      tx,
      run.sessionId,
      callId === id ? marks : [...marks, ...(await readMarks(tx.db, first.run.sessionId))],
    );
    if (status === "unknown") await tellRequester(tx, run, unknownOutcomeCard(tool));
    else if (was === "unknown" || (was === "started" && !heard))
      await tellRequester(tx, run, lateOutcomeCard(tool, was, status));
  }
  // After the runs' rows, in the order in which a worker's save locks them.
  await tx.db.$executeRaw`
    UPDATE calls SET status = ${status}::"CallStatus" WHERE id = ANY(${open.map((call) => call.id)}::text[])`;
  return { wasHeld: first.held !== null };
}

/** Where whoever asked for a run hears of its calls. That is its own chat, unless it is a job that answers someone else. */
export async function requesterChat(db: Db, run: Run): Promise<Address | undefined> {
  const creator = idIn(run.root, "person");
  return creator && !isPrivate(run) && run.session.audience !== "group" ? usualChat(db, creator) : chatOf(run);
}

export const tellRequester = async (tx: Tx, run: Run, card: Card): Promise<void> =>
  post(tx, cardTo(await requesterChat(tx.db, run), card));

export const LOST: Outcome = { kind: "unknown", text: "Deputy was interrupted during the call." };

/** What the model is told of an outcome, and the status that it leaves its call in. */
export function endingOf(outcome: Outcome): CallEnding {
  switch (outcome.kind) {
    case "result":
      return { status: "done", text: cleanText(outcome.text) };
    case "error":
      return { status: "failed", text: cleanText(outcome.text) };
    case "refused":
      return { status: "refused", text: `Refused. ${outcome.rule.text}` };
    case "parked":
      return { status: outcome.blocking ? "asking" : "waiting", text: outcome.text ?? "", isError: false };
    case "unknown": {
      const text = `Outcome unknown: ${cleanText(outcome.text)} It may have taken effect. Do not repeat it; check first.`;
      return { status: "unknown", text };
    }
  }
}

/** For a call that had left when its worker lost the run. Neither a stop nor a takeover can undo it, so people still hear. */
export function reportLateOutcome(
  { store, decisions }: Pick<Engine, "store" | "decisions">,
  run: Run,
  call: { id: string; tool: string },
  outcome: Outcome,
): Promise<void> {
  return store.transact(async (tx) => {
    await lockCaller(tx, run.root);
    if (!(await endCall(tx, call.id, endingOf(outcome)))) return;
    await decisions.showOutcome(tx, call.id);
    await recordEvent(tx, runEvent(run, "tool_ended", { call: call.id, tool: call.tool, outcome: outcome.kind }));
  });
}

/** Longer than any connected call may take. */
const ABANDONED_CALL_MS = 11 * MINUTE_MS;

/** Finds the calls whose run has ended, and whose worker never came back to say how they went. */
export async function sweepLostCalls(engine: Pick<Engine, "store" | "decisions">): Promise<void> {
  const before = msBefore(engine.store.now(), ABANDONED_CALL_MS);
  const lost = await engine.store.db.call.findMany({
    where: { status: "started", createdAt: { lt: before }, run: { endedAt: { not: null } } },
    include: { run: { select: RUN_FIELDS } },
  });
  for (const call of lost) await reportLateOutcome(engine, call.run, call, LOST);
}
