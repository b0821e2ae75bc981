import { personLink } from "../authority/chain.ts";
import type { Db, Tx } from "../db/store.ts";
import { clip } from "../text/text.ts";

const MAX_MESSAGES = 20;
const MAX_MESSAGE_CHARS = 4000;
const MAX_CHARS = 12_000;

/** What a person typed or spoke in private, and nothing has been learned from yet. */
export interface OwnWords {
  /** The latest messages, oldest first. */
  messages: string[];
  /** The last such entry of each session, newest first. */
  newest: { sessionId: string; seq: number }[];
}

export async function readOwnWords(db: Db, personId: string): Promise<OwnWords> {
  const rows = await db.$queryRaw<{ sessionId: string; seq: number; words: string | null; last: boolean }[]>`
    SELECT "sessionId", seq, last, CASE WHEN age <= ${MAX_MESSAGES} THEN "ownWords" END AS words FROM (
      SELECT e."sessionId", seq, "ownWords", seq = max(seq) OVER (PARTITION BY e."sessionId") AS last,
        row_number() OVER (ORDER BY r."createdAt" DESC NULLS LAST, seq DESC) AS age
      FROM sessions s JOIN entries e ON e."sessionId" = s.id LEFT JOIN runs r ON r.id = e."runId"
      WHERE s.root = ${personLink(personId)} AND "ownWords" IS NOT NULL
    ) said WHERE last OR age <= ${MAX_MESSAGES} ORDER BY age`;
  let chars = 0;
  const messages = rows
    .flatMap(({ words }) => (words ? clip(words, MAX_MESSAGE_CHARS) : []))
    .filter(({ length }) => (chars += length) <= MAX_CHARS);
  return { messages: messages.reverse(), newest: rows.filter(({ last }) => last) };
}

/**
 * Marks words as learned from, together with the older ones that did not fit, which would otherwise overrule a later
 * correction. Returns false, and marks nothing, if some other change has had them first. Needs the memory's lock.
 */
export async function spendOwnWords(tx: Tx, { newest }: OwnWords): Promise<boolean> {
  const [sessionIds, seqs] = [newest.map(({ sessionId }) => sessionId), newest.map(({ seq }) => seq)];
  const spent = await tx.db.$executeRaw`
    WITH newest AS (SELECT * FROM unnest(${sessionIds}::text[], ${seqs}::int[]) m("sessionId", seq))
    UPDATE entries e SET "ownWords" = NULL FROM newest m
    WHERE e."sessionId" = m."sessionId" AND e.seq <= m.seq AND e."ownWords" IS NOT NULL
      AND NOT EXISTS (SELECT FROM newest JOIN entries USING ("sessionId", seq) WHERE "ownWords" IS NULL)`;
  return spent > 0;
}

export async function dropOwnWords(tx: Tx, personId: string): Promise<void> {
  await tx.db.entry.updateMany({
    where: { session: { root: personLink(personId) }, ownWords: { not: null } },
    data: { ownWords: null },
  });
}
