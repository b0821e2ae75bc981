import type { Link } from "../authority/chain.ts";
import { Prisma } from "../db/generated/client.ts";
import type { Db } from "../db/store.ts";
import { clip } from "../text/text.ts";
import { excerpt, fold, inflections, wordsIn } from "./words.ts";

const MAX_REQUEST_CHARS = 2000;
const MAX_WORDS = 32;
/** An agent with fewer shared notes than this has them all ranked. */
const SAMPLE = 300;
const COMMON_IN_SAMPLE = 10;
/** A word that more notes have than this says little, and only this many of them are looked at. */
const NOTES_A_WORD = 100;
const STOP_LISTS = ["english", "german", "french", "spanish", "portuguese", "italian", "russian", "turkish"];

/** Postgres's `russian` configuration stems Cyrillic words as Russian and ASCII words as English. */
export const STEMMING = Prisma.sql`'pg_catalog.russian'::regconfig`;

export const indexedWords = (text: string): string => wordsIn(text).map(fold).join(" ");

export function searchVector({ title, body }: { title: string; body: string }): Prisma.Sql {
  const part = (text: string): Prisma.Sql => Prisma.sql`to_tsvector(${STEMMING}, ${indexedWords(text)})`;
  return Prisma.sql`setweight(${part(title)}, 'A') || ${part(body)}`;
}

/** A row for each word that is worth looking for: its `stem`, and a `query` that also takes it with other endings. */
export function requestWords(request: string): Prisma.Sql | undefined {
  const typed = [...new Set(wordsIn(request))];
  if (typed.length === 0) return undefined;
  const folded = typed.map(fold);
  return Prisma.sql`
    SELECT stem, stem || forms::tsquery AS query
    FROM unnest(${typed}::text[], ${folded}::text[], ${folded.map(inflections)}::text[]) w(typed, folded, forms),
      plainto_tsquery(${STEMMING}, folded) stem
    WHERE NOT EXISTS (
      SELECT FROM unnest(${STOP_LISTS}::text[]) list WHERE ts_lexize((list || '_stem')::regdictionary, typed) = '{}')
    LIMIT ${MAX_WORDS}`;
}

/** Whose notes may be seen: the agent's reviewed ones, and with `ownedBy` that caller's own as well. */
interface NoteScope {
  agentId: string;
  now: Date;
  ownedBy?: Link;
}

interface FoundNote {
  title: string;
  body: string;
  reviewed: boolean;
}

const current = ({ agentId, now }: NoteScope): Prisma.Sql =>
  Prisma.sql`"agentId" = ${agentId} AND coalesce("expiresAt" > ${now}, true)`;
const shared = (scope: NoteScope): Prisma.Sql => Prisma.sql`status = 'approved' AND ${current(scope)}`;
const unshared = (scope: NoteScope): Prisma.Sql =>
  scope.ownedBy
    ? Prisma.sql`status <> 'approved' AND root = ${scope.ownedBy} AND ${current(scope)}`
    : Prisma.sql`false`;

/** The notes that fit a request, best first. A word counts for more the fewer notes have it. One round trip. */
export async function searchNotes(
  db: Db,
  scope: NoteScope,
  wholeRequest: string,
  { count, chars }: { count: number; chars: number },
): Promise<FoundNote[]> {
  const request = clip(wholeRequest, MAX_REQUEST_CHARS);
  const words = requestWords(request);
  if (!words) return [];
  // The text index takes time for every note that has a word, so a sample first shows which words are too common for it.
  // `|| ''` unpacks a long note once and not once a word. `OFFSET 0` keeps the planner to the text index.
  const found = await db.$queryRaw<FoundNote[]>`
    WITH words AS MATERIALIZED (${words}), own AS MATERIALIZED (
      SELECT id, search || '' AS search FROM notes WHERE ${unshared(scope)}
    ), sample AS MATERIALIZED (
      SELECT id, search || '' AS search FROM notes WHERE ${shared(scope)} ORDER BY "expiresAt" DESC LIMIT ${SAMPLE}
    ), seen AS MATERIALIZED (
      SELECT query, ARRAY(SELECT id FROM sample WHERE search @@ query) AS ids,
        (SELECT count(*) < ${SAMPLE} FROM sample) AS complete
      FROM words
    ), hits AS MATERIALIZED (
      SELECT query, NOT complete AND cardinality(ids) >= ${COMMON_IN_SAMPLE} AS common,
        CASE WHEN complete OR cardinality(ids) >= ${COMMON_IN_SAMPLE} THEN ids ELSE ARRAY(
          SELECT id FROM (SELECT id, "agentId", status, "expiresAt" FROM notes WHERE search @@ query OFFSET 0) matches
          WHERE ${shared(scope)} LIMIT ${NOTES_A_WORD})
        END || ARRAY(SELECT id FROM own WHERE search @@ query) AS ids
      FROM seen
    ), candidates AS MATERIALIZED (
      SELECT id, search || '' AS search FROM notes WHERE id = ANY(ARRAY(SELECT DISTINCT unnest(ids) FROM hits))
    ), scored AS (
      SELECT id, sum((1 + ts_rank(search, query))
        * ln(1 + ${NOTES_A_WORD}::float / CASE WHEN common THEN ${SAMPLE} ELSE cardinality(ids) END)) AS score
      FROM candidates JOIN hits ON cardinality(ids) > 0 AND search @@ query
      GROUP BY id ORDER BY score DESC, id LIMIT ${count}
    )
    SELECT title, body, status = 'approved' AS reviewed FROM scored JOIN notes USING (id)
    WHERE score >= (SELECT max(score) / 3 FROM scored) ORDER BY score DESC, id`;
  return found.map((note) => ({ ...note, body: excerpt(note.body, request, chars) }));
}

export async function latestNotes(
  db: Db,
  scope: NoteScope,
  { count, chars }: { count: number; chars: number },
): Promise<FoundNote[]> {
  const found = await db.$queryRaw<FoundNote[]>`
    SELECT title, body, status = 'approved' AS reviewed FROM notes WHERE (${shared(scope)}) OR (${unshared(scope)})
    ORDER BY "createdAt" DESC, id DESC LIMIT ${count}`;
  return found.map((note) => ({ ...note, body: clip(note.body, chars) }));
}
