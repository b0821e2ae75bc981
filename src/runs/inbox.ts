import * as z from "zod";
import type { Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { statusIn } from "./run.ts";
import { LIVE } from "./states.ts";
import { Said } from "./transcript/said.ts";

const News = z.discriminatedUnion("kind", [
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
    text: z.string(),
    isError: z.boolean(),
    /** Other calls on its card have yet to end, and the model is asked once for them all. */
    moreToCome: z.literal(true).optional(),
  }),
]);

export const Inbox = z.array(z.object({ id: z.string(), news: News }));

/** Everything that sets a run going arrives this way. */
export type News = z.output<typeof News>;
export type Inbox = z.output<typeof Inbox>;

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
  const items = toInbox(...[news].flat());
  const [run] = await tx.db.$queryRaw<{ sessionId: string; isRunning: boolean }[]>`
    UPDATE runs SET
      inbox = inbox || ${JSON.stringify(items)}::jsonb,
      waits = waits - ${awaited ? items.length : 0}::int,
      "queuedAt" = CASE status WHEN 'waiting' THEN now() ELSE "queuedAt" END,
      "dueAt" = CASE status WHEN 'waiting' THEN now() + ${WAKE_GRACE}::interval ELSE "dueAt" END,
      status = CASE status WHEN 'waiting' THEN 'queued' ELSE status END
    WHERE id = ${runId} AND ${statusIn(...LIVE)}
    RETURNING "sessionId", status = 'running' AS "isRunning"`;
  // A worker reads the inbox with each save, and its last one queues the run again if there is news.
  if (run && !run.isRunning) tx.announce({ topic: "wake", sessionId: run.sessionId });
  return run !== undefined;
}
