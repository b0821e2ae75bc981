import * as z from "zod";
import type { Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { setAside } from "./long-results.ts";
import { statusIn } from "./run.ts";
import { LIVE } from "./states.ts";
import { Said } from "./transcript/said.ts";

const StoredNews = z.discriminatedUnion("kind", [
  /** A person's message. */
  z.object({ kind: z.literal("said"), said: Said }),
  /** What a parent, a job, the ops room or a peer asks for. */
  z.object({ kind: z.literal("request"), text: z.string() }),
  /** A held call may now be made. One that waited for a login and has had no card yet comes as `call`, to be judged afresh. */
  z.object({
    kind: z.literal("approved"),
    callId: z.string(),
    call: z.object({ tool: z.string(), args: z.string() }).optional(),
  }),
  /** A script has begun, or a call that it waits for has ended. */
  z.object({ kind: z.literal("script"), id: z.string() }),
  /** How a call that was left waiting came out. */
  z.object({
    kind: z.literal("outcome"),
    callId: z.string(),
    tool: z.string(),
    /** Its arguments, since the call itself may have left the transcript by then. */
    args: z.string().optional(),
    /** Missing if it is long. See `long-results.ts`. */
    text: z.string().optional(),
    isError: z.boolean(),
    /** Other calls on its card have yet to end, and the model is asked once for them all. */
    moreToCome: z.literal(true).optional(),
  }),
]);

export const Inbox = z.array(z.object({ id: z.string(), news: StoredNews }));

export type Inbox = z.output<typeof Inbox>;
type Stored = z.output<typeof StoredNews>;

/** Everything that sets a run going arrives this way. */
export type News = Exclude<Stored, { kind: "outcome" }> | (Extract<Stored, { kind: "outcome" }> & { text: string });

/** A wake-up that has not been acted on by then counts as lost. */
export const WAKE_GRACE = "2 seconds";

export const toInbox = (...all: News[]): Inbox => all.map((news) => ({ id: newId(), news }));

/**
 * Gives a run news, and wakes it if it is parked. Returns false if it has ended.
 * News that is `awaited` is one of those that a step said it `awaits`.
 * The inbox is on the run's own row, so this cannot slip between a worker's last look and its parking.
 */
export async function tellRun(
  tx: Tx,
  runId: string,
  news: News | News[],
  { awaited }: { awaited: boolean },
): Promise<boolean> {
  const { items, long } = setAside(toInbox(...[news].flat()));
  const [run] = await tx.db.$queryRaw<{ sessionId: string; isRunning: boolean }[]>`
    WITH run AS (
      UPDATE runs SET
        inbox = inbox || ${JSON.stringify(items)}::jsonb,
        waits = waits - ${awaited ? items.length : 0}::int,
        "queuedAt" = CASE status WHEN 'waiting' THEN now() ELSE "queuedAt" END,
        "dueAt" = CASE status WHEN 'waiting' THEN now() + ${WAKE_GRACE}::interval ELSE "dueAt" END,
        status = CASE status WHEN 'waiting' THEN 'queued' ELSE status END
      WHERE id = ${runId} AND ${statusIn(...LIVE)}
      RETURNING id, "sessionId", status
    ), long AS (
      INSERT INTO long_results (id, "runId", text)
      SELECT long.id, run.id, text FROM run, json_populate_recordset(NULL::long_results, ${JSON.stringify(long)}::json) long
    )
    SELECT "sessionId", status = 'running' AS "isRunning" FROM run`;
  // A worker reads the inbox with each save, and its last one queues the run again if there is news.
  if (run && !run.isRunning) tx.announce({ topic: "wake", sessionId: run.sessionId });
  return run !== undefined;
}
