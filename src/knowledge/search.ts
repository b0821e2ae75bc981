import type { Link } from "../authority/chain.ts";
import { clip } from "../config/text.ts";
import { Prisma } from "../db/generated/client.ts";
import type { Db } from "../db/store.ts";
import { excerpt, fold, inflections, wordsIn } from "./words.ts";

const MAX_REQUEST_CHARS = 2000;
const MAX_WORDS = 32;
/** A word that more notes have than this says little, and only this many of them are looked at. */
const NOTES_A_WORD = 50;
const STOP_LISTS = ["english", "german", "french", "spanish", "portuguese", "italian", "russian", "turkish"];

/** Postgres's `russian` configuration stems Cyrillic words as Russian and ASCII words as English. */
const STEMMING = Prisma.sql`'pg_catalog.russian'::regconfig`;

export function searchVector({ title, body }: { title: string; body: string }): Prisma.Sql {
  const part = (text: string): Prisma.Sql => Prisma.sql`to_tsvector(${STEMMING}, ${wordsIn(text).map(fold).join(" ")})`;
  return Prisma.sql`setweight(${part(title)}, 'A') || ${part(body)}`;
}

/** Whose notes may be seen: the agent's reviewed ones, and with `ownedBy` that caller's own as well. */
export interface Shelf {
  agentId: string;
  now: Date;
  ownedBy?: Link;
}

export interface FoundNote {
  title: string;
  body: string;
  reviewed: boolean;
}

export function onShelf({ agentId, now, ownedBy }: Shelf): Prisma.Sql {
  const own = ownedBy ? Prisma.sql`OR root = ${ownedBy}` : Prisma.empty;
  return Prisma.sql`"agentId" = ${agentId} AND (status = 'approved' ${own}) AND coalesce("expiresAt" > ${now}, true)`;
}

/** The notes that fit a request, best first. A word counts for more the fewer notes have it. One round trip. */
export async function searchNotes(
  db: Db,
  shelf: Shelf,
  wholeRequest: string,
  { count, chars }: { count: number; chars: number },
): Promise<FoundNote[]> {
  const request = clip(wholeRequest, MAX_REQUEST_CHARS);
  const typed = [...new Set(wordsIn(request))];
  if (typed.length === 0) return [];
  const folded = typed.map(fold);
  // `matches` is fenced off so that each word goes to the text index, whatever the planner guesses of it.
  const found = await db.$queryRaw<FoundNote[]>`
    WITH words AS MATERIALIZED (
      SELECT plainto_tsquery(${STEMMING}, folded) || forms::tsquery AS query
      FROM unnest(${typed}::text[], ${folded}::text[], ${folded.map(inflections)}::text[]) w(typed, folded, forms)
      WHERE NOT EXISTS (
        SELECT FROM unnest(${STOP_LISTS}::text[]) list WHERE ts_lexize((list || '_stem')::regdictionary, typed) = '{}')
      LIMIT ${MAX_WORDS}
    ), hits AS MATERIALIZED (
      SELECT query, ARRAY(
        SELECT id FROM (
          SELECT id, "agentId", root, status, "expiresAt" FROM notes WHERE search @@ query OFFSET 0
        ) matches WHERE ${onShelf(shelf)} LIMIT ${NOTES_A_WORD}) AS ids
      FROM words
    ), scored AS (
      SELECT id, sum(ln(1 + ${NOTES_A_WORD}::float / cardinality(ids)) * (1 + ts_rank(search, query))) AS score
      FROM notes JOIN hits ON cardinality(ids) > 0 AND search @@ query
      WHERE id = ANY(ARRAY(SELECT DISTINCT unnest(ids) FROM hits))
      GROUP BY id ORDER BY score DESC, id LIMIT ${count}
    )
    SELECT title, body, status = 'approved' AS reviewed FROM scored JOIN notes USING (id)
    WHERE score >= (SELECT max(score) / 3 FROM scored) ORDER BY score DESC, id`;
  return found.map((note) => ({ ...note, body: excerpt(note.body, request, chars) }));
}

export async function latestNotes(
  db: Db,
  shelf: Shelf,
  { count, chars }: { count: number; chars: number },
): Promise<FoundNote[]> {
  const found = await db.$queryRaw<FoundNote[]>`
    SELECT title, body, status = 'approved' AS reviewed FROM notes WHERE ${onShelf(shelf)}
    ORDER BY "createdAt" DESC, id DESC LIMIT ${count}`;
  return found.map((note) => ({ ...note, body: clip(note.body, chars) }));
}
