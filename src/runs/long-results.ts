// Every save rewrites a run's inbox, and the results of all the calls on a card wait there together. So a long result
// waits in a table of its own, and its news has no text. Otherwise each call would be slower than the one before.

import { type LongResult, Prisma } from "../db/generated/client.ts";
import type { Sql } from "../db/store.ts";
import type { Inbox, News } from "./inbox.ts";
import { LeaseLost } from "./lease.ts";

const MAX_INBOX_CHARS = 500;

type Texts = Pick<LongResult, "id" | "text">[];

/** Parts what goes into the inbox from what goes into the table. */
export function setAside(all: Inbox): { items: Inbox; long: Texts } {
  const long: Texts = [];
  const items = all.map(({ id, news }) => {
    if (news.kind !== "outcome" || !news.text || news.text.length <= MAX_INBOX_CHARS) return { id, news };
    long.push({ id, text: news.text });
    return { id, news: { ...news, text: undefined } };
  });
  return { items, long };
}

const idsSetAside = (items: Inbox): string[] =>
  items.flatMap(({ id, news }) => (news.kind === "outcome" && news.text === undefined ? id : []));

export async function readWhole(db: Sql, items: Inbox): Promise<News[]> {
  const ids = idsSetAside(items);
  const long =
    ids.length > 0 ? await db.$queryRaw<Texts>`SELECT id, text FROM long_results WHERE id = ANY(${ids}::text[])` : [];
  const texts = new Map(long.map(({ id, text }) => [id, text]));
  return items.map(({ id, news }) => {
    if (news.kind !== "outcome") return news;
    const text = news.text ?? texts.get(id);
    // Only the end of the run, or another worker's save, removes one.
    if (text === undefined) throw new LeaseLost();
    return { ...news, text };
  });
}

/** The part of a save that removes the results of the news that it takes. */
export function takenPart(took: Inbox = []): Prisma.Sql | undefined {
  const ids = idsSetAside(took);
  if (ids.length === 0) return undefined;
  return Prisma.sql`, taken AS (DELETE FROM long_results USING run WHERE long_results.id = ANY(${ids}::text[]))`;
}
