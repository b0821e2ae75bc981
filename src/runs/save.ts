import type { AuditEvent } from "../audit/events.ts";
import type { Rule } from "../authority/rule.ts";
import { type CallStatus, Prisma, type RunStatus } from "../db/generated/client.ts";
import type { Statement, Tx } from "../db/store.ts";
import { insertHistory, type Spoken } from "../history/record.ts";
import { type Letter, outboxRows } from "../outbox/post.ts";
import type { Snapshot } from "../rules/snapshot.ts";
import type { Turn } from "./engine.ts";
import { Inbox, WAKE_GRACE } from "./inbox.ts";
import { LeaseLost } from "./lease.ts";
import { takenPart } from "./long-results.ts";
import { runEvent, statusIn } from "./run.ts";
import { type ScriptResult, scriptOf } from "./scripts/calls.ts";
import { type Spending, spendingPart, type Tallies } from "./spending.ts";
import type { Draft } from "./transcript/transcript.ts";

export interface CallRecord {
  id: string;
  tool: string;
  fingerprint: string;
  status: CallStatus;
  rule?: Rule;
  joins?: string;
}

/** Everything that one step of a turn can write. */
export interface Step {
  entries?: Draft[];
  calls?: CallRecord[];
  /** In place of entries, for the calls of a script. */
  results?: ScriptResult[];
  events?: AuditEvent[];
  letters?: Letter[];
  /** What the session has read with this step. */
  marks?: string[];
  /** The rules of an earlier look. The step's verdicts and marks are saved only if those still stand. */
  judgedBy?: Snapshot;
  /** Items to remove from the inbox. */
  took?: Inbox;
  /** The run will not end before this many more pieces of news that are `awaited`. Not together with `rest`. */
  awaits?: number;
  /** A renewed token. */
  token?: string;
  /** What the run's message was classified as. */
  tags?: string[];
  /** A model call is about to count as one of the run's steps. */
  countsAsStep?: boolean;
  /** Only with `commit`. A transaction would keep the company's tally locked, and every other turn waiting. */
  spend?: Spending;
  /** A model has answered, so the run is not one that only brings workers down. */
  answered?: boolean;
  /** Gives up the turn. A run at rest is queued if it has news, waiting if it expects some, and otherwise done. */
  rest?: { result?: string };
}

/** Work that is simply done again if a crash loses it: a model's reply that nothing has acted on, or a read's result. Never a verdict. */
export type Repeatable = Pick<Step, "entries" | "calls" | "results" | "events" | "spend" | "answered">;

export interface Saved {
  status: RunStatus;
  result: string | null;
  /** After `spend`. */
  tallies: Tallies;
  /** After `rest`: this run or another of its session is queued. */
  hasMore: boolean;
  /** False if the step had a `judgedBy` that no longer stands. */
  rulesStand: boolean;
}

/**
 * The only way a worker writes its run. It is one statement, and every part of it hangs on the update of the run at
 * this attempt, so a worker that was stopped or taken over writes nothing but what it spent. It then throws `LeaseLost`.
 */
export async function save(tx: Statement, turn: Turn, latest: Step): Promise<Saved> {
  const { run, transcript, unsaved } = turn;
  turn.unsaved = undefined;
  const step = unsaved ? together(unsaved, latest) : latest;
  const { entries = [] } = step;
  const seq = transcript.from + transcript.entries.length - (unsaved?.entries?.length ?? 0);

  const parts = [
    entries.length > 0 &&
      Prisma.sql`, entries AS (
        INSERT INTO entries ("sessionId", "runId", seq, body, "ownWords", "messageId")
        SELECT run."sessionId", run.id, ${seq}::int + n - 1, body::json, nullif(words, ''), nullif(message, '')
        FROM run, unnest(${entries.map(({ body }) => JSON.stringify(body))}::text[],
          ${entries.map(({ ownWords = "" }) => ownWords)}::text[],
          ${entries.map(({ messageId }) => messageId ?? "")}::text[]) WITH ORDINALITY AS e(body, words, message, n))`,
    step.calls?.length &&
      Prisma.sql`, calls AS (
        INSERT INTO calls (id, "runId", tool, fingerprint, status, rule, joins, "createdAt")
        SELECT c.id, run.id, tool, fingerprint, c.status, rule, joins, ${tx.now}
        FROM run, json_populate_recordset(NULL::calls, ${JSON.stringify(step.calls)}::json) c
        ON CONFLICT (id) DO UPDATE
        SET status = EXCLUDED.status, fingerprint = EXCLUDED.fingerprint,
          joins = coalesce(EXCLUDED.joins, calls.joins), rule = coalesce(EXCLUDED.rule, calls.rule), "createdAt" = EXCLUDED."createdAt")`,
    resultsPart(step),
    takenPart(step.took),
    step.letters?.length &&
      Prisma.sql`, letters AS (
        INSERT INTO outbox (channel, chat, thread, "personId", message, "runId", "cardKey", fallback, "createdAt")
        SELECT channel, chat, thread, "personId", message, "runId", "cardKey", fallback, ${tx.now}
        FROM run, json_populate_recordset(NULL::outbox, ${JSON.stringify(outboxRows(tx, step.letters))}::json))`,
    historyPart(tx, turn, entries),
    step.marks?.length &&
      Prisma.sql`, marks AS (
        INSERT INTO marks SELECT run."sessionId", mark FROM run, unnest(${step.marks.toSorted()}::text[]) mark
        WHERE "rulesStand" ON CONFLICT DO NOTHING)`,
    step.spend && spendingPart(turn, step.spend, tx.now),
    auditPart(tx, turn, step),
  ].filter((part) => part instanceof Prisma.Sql);

  const tallies = step.spend ? Prisma.sql`(SELECT json_object_agg(key, spent) FROM spent)` : Prisma.sql`'{}'::json`;
  const hasMore = step.rest
    ? Prisma.sql`status = 'queued' OR EXISTS (SELECT FROM runs WHERE "sessionId" = run."sessionId" AND ${statusIn("queued")})`
    : Prisma.sql`true`;
  const [saved] = await tx.db.$queryRaw<(Saved & { inbox: unknown })[]>`
    WITH run AS (${updateRun(tx, turn, step)})
    ${Prisma.join(parts.length > 0 ? parts : [Prisma.empty], "")}
    SELECT status::text, result, inbox, "rulesStand", ${tallies} AS tallies, ${hasMore} AS "hasMore" FROM run`;
  if (!saved) throw new LeaseLost();

  mirror(turn, latest);
  turn.inbox = Inbox.parse(saved.inbox);
  if (step.tags) run.tags = step.tags;
  if (step.countsAsStep) turn.steps++;
  return saved;
}

/** For a step that is all there is to commit. */
export async function commit(turn: Turn, step: Step): Promise<Saved> {
  // One statement can update a tally only once.
  if (step.spend && turn.unsaved?.spend) await flush(turn);
  return turn.engine.store.statement((tx) => save(tx, turn, step));
}

/** A transaction that saves part of a turn. What is unsaved goes first, by itself, so no rollback can take it along. */
export async function transact<T>(turn: Turn, work: (tx: Tx) => Promise<T>): Promise<T> {
  await flush(turn);
  return turn.engine.store.transact(work);
}

/** Spares a commit. Whatever a turn does to the world, it saves first, and this step goes with that save. */
export function saveWithNext(turn: Turn, step: Repeatable): void {
  turn.unsaved = turn.unsaved ? together(turn.unsaved, step) : step;
  mirror(turn, step);
}

export async function flush(turn: Turn): Promise<void> {
  if (turn.unsaved) await commit(turn, {});
}

function together(first: Repeatable, next: Step): Step {
  const both = <T>(a: T[] = [], b: T[] = []): T[] => [...a, ...b];
  return {
    ...next,
    entries: both(first.entries, next.entries),
    calls: both(first.calls, next.calls),
    results: both(first.results, next.results),
    events: both(first.events, next.events),
    spend: first.spend ?? next.spend,
    answered: first.answered ?? next.answered,
  };
}

function mirror({ run, transcript, calls, script }: Turn, step: Step): void {
  for (const entry of step.entries ?? [])
    transcript.entries.push({ ...entry, seq: transcript.from + transcript.entries.length, runId: run.id });
  for (const { id, status, fingerprint } of step.calls ?? []) calls.set(id, { status, fingerprint });
  for (const result of step.results ?? []) script?.results.set(result.callId, result);
}

function updateRun(tx: Statement, { run }: Turn, step: Step): Prisma.Sql {
  // The subquery reads the row as it is once locked, so news that arrives at this very moment is counted.
  return Prisma.sql`
    UPDATE runs SET
      (inbox, status, "endedAt") = (
        SELECT left_over, next, CASE WHEN next = 'done' THEN ${tx.now}::timestamptz END
        FROM (
          SELECT coalesce(jsonb_agg(item), '[]') AS left_over
          FROM jsonb_array_elements(inbox) item WHERE item->>'id' <> ALL(${step.took?.map(({ id }) => id) ?? []}::text[])
        ) i, LATERAL (
          SELECT CASE WHEN ${!step.rest} THEN 'running'
            WHEN left_over @? '$[*] ? (!exists(@.news.moreToCome))' THEN 'queued' WHEN waits > 0 THEN 'waiting' ELSE 'done' END::"RunStatus" AS next
        ) s),
      "dueAt" = greatest("dueAt", now() + ${WAKE_GRACE}::interval),
      waits = waits + ${step.awaits ?? 0}::int,
      steps = steps + ${step.countsAsStep ? 1 : 0}::int,
      crashes = CASE WHEN ${Boolean(step.answered)} THEN 0 ELSE crashes END,
      tags = coalesce(${step.tags ?? null}::text[], tags),
      token = coalesce(${step.token ?? null}, token),
      result = coalesce(${step.rest?.result ?? null}, result)
    WHERE id = ${run.id} AND attempt = ${run.attempt} AND ${statusIn("running")}
    RETURNING id, "sessionId", status, result, inbox, "endedAt",
      ${step.judgedBy?.stillStands(tx.now) ?? Prisma.sql`true`} AS "rulesStand"`;
}

/** Only conversations have a history. What a job answered joins it when it is delivered. */
function historyPart(tx: Statement, { run }: Turn, entries: Draft[]): Prisma.Sql | undefined {
  if (run.kind !== "chat" && run.kind !== "peer") return undefined;
  const messages = entries.flatMap(({ callerSaid, messageId, body: { message, overheard } }): Spoken[] => {
    if (callerSaid) return [{ speaker: "caller", text: callerSaid, messageId }];
    if (overheard) return [];
    const isAnswer = message.role === "assistant" && message.calls.length === 0 && message.text.trim() !== "";
    return isAnswer ? [{ speaker: "agent", text: message.text }] : [];
  });
  if (messages.length === 0) return undefined;
  return Prisma.sql`, said AS (${insertHistory(Prisma.sql`run`, messages, tx.now)})`;
}

function resultsPart({ results = [] }: Step): Prisma.Sql | undefined {
  if (results.length === 0) return undefined;
  const rows = results.map((result) => ({ ...result, scriptId: scriptOf(result.callId) }));
  return Prisma.sql`, results AS (
    INSERT INTO script_results
    SELECT r.* FROM run, json_populate_recordset(NULL::script_results, ${JSON.stringify(rows)}::json) r)`;
}

function auditPart(tx: Statement, { run }: Turn, { events = [], rest }: Step): Prisma.Sql | undefined {
  const all = rest ? [...events, runEvent(run, "run_ended", { status: "done" })] : events;
  if (all.length === 0) return undefined;
  // Only the update knows whether a run that rests has ended, and whether the rules stand.
  return Prisma.sql`, audit AS (
    INSERT INTO audit (type, person, session, "runId", "parentRunId", role, detail, "createdAt")
    SELECT type, person, session, "runId", "parentRunId", role, detail, ${tx.now}
    FROM run, json_populate_recordset(NULL::audit, ${JSON.stringify(all)}::json)
    WHERE (type <> 'run_ended' OR run."endedAt" IS NOT NULL) AND (type <> 'tool_verdict' OR "rulesStand"))`;
}
