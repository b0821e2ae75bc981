import { LRUCache } from "lru-cache";
import * as z from "zod";
import { Prisma } from "../../db/generated/client.ts";
import type { Lookup } from "../../db/lookup.ts";
import { Problem } from "../../input/problem.ts";
import { MINUTE_MS } from "../../time/time.ts";
import { statusIn } from "../run.ts";
import { Body, type Entry, type Transcript } from "./transcript.ts";

/** Fewer are as quick to fetch again. */
const MIN_KEPT_ENTRIES = 10;
const MAX_KEPT_CHARS = 8_000_000;
const KEPT_FOR_MS = 10 * MINUTE_MS;

const Row = z.object({
  summary: z.string().nullable(),
  from: z.number(),
  intact: z.boolean(),
  fresh: z.unknown(),
  chars: z.number(),
  abandoned: z.array(z.string()),
});
const Entries = z.array(z.object({ seq: z.number(), runId: z.string(), messageId: z.string().nullable(), body: Body }));

/** By session: committed entries, as this process last read them. An entry never changes once it is written. */
const kept = new LRUCache<string, { from: number; entries: readonly Entry[]; chars: number }>({
  maxSize: MAX_KEPT_CHARS,
  sizeCalculation: ({ chars }) => chars,
  ttl: KEPT_FOR_MS,
  ttlAutopurge: true,
});

/** Fetches only the entries that follow those it has kept, once the database has confirmed that those still stand. */
export function transcriptOf(sessionId: string): Lookup<Transcript> {
  const known = kept.get(sessionId);
  const { seq = -1, runId = "" } = known?.entries.at(-1) ?? {};
  const sql = Prisma.sql`
    SELECT json_build_object('summary', summary, 'from', "historyFrom", 'intact', intact, 'fresh', fresh,
      'chars', octet_length(fresh::text),
      'abandoned', ARRAY(SELECT id FROM runs WHERE "sessionId" = sessions.id AND ${statusIn("failed", "cancelled")}
        AND (waits > 0 OR status = 'cancelled')))
    FROM sessions, LATERAL (
      SELECT "historyFrom" = ${known?.from ?? -1}::int
        AND EXISTS (SELECT FROM entries WHERE "sessionId" = sessions.id AND seq = ${seq}::int AND "runId" = ${runId}) AS intact
    ) checked, LATERAL (
      SELECT coalesce(json_agg(e ORDER BY seq), '[]') AS fresh FROM (
        SELECT seq, "runId", "messageId", body FROM entries
        WHERE "sessionId" = sessions.id AND seq >= CASE WHEN intact THEN ${seq + 1}::int ELSE "historyFrom" END) e
    ) fetched
    WHERE id = ${sessionId}`;

  function parse(json: unknown): Transcript {
    const { summary, from, intact, abandoned, ...row } = Row.parse(json);
    const before = intact && known ? known : { entries: [], chars: 0 };
    const fresh = Entries.safeParse(row.fresh).data;
    if (!fresh)
      throw new Problem("invalid", "what was stored of this conversation cannot be read. /new starts another.");
    const entries = [...before.entries, ...fresh];
    if (entries.length >= MIN_KEPT_ENTRIES) kept.set(sessionId, { from, entries, chars: before.chars + row.chars });
    // A turn adds to its list before its step has committed.
    return { summary, from, entries: [...entries], abandoned };
  }
  return { sql, parse };
}
