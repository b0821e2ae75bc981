import * as z from "zod";

const MAX_LIMIT = 1000;

/** The last record of a page. Unlike an offset, it stays right while records come and go. */
const Cursor = z
  .string()
  .max(300)
  .transform((text, context) => {
    const [, ms, id] = /^(\d{1,14}):([^\0]+)$/.exec(Buffer.from(text, "base64url").toString()) ?? [];
    if (id) return { createdAt: new Date(Number(ms)), id };
    context.addIssue({ code: "custom", message: "expected the `next` of an earlier page" });
    return z.NEVER;
  });

/** Extend it with a list's filters. */
export const PageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(MAX_LIMIT).default(100),
  cursor: Cursor.optional().describe("The `next` of the page before."),
});

export type PageQuery = z.output<typeof PageQuery>;

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

interface Keyed {
  id: string | bigint;
  createdAt: Date;
}

type Older<Id> = { createdAt: { lte: Date }; OR: [{ createdAt: { lt: Date } }, { id: { lt: Id } }] };

interface PageArgs<Where> {
  where: { AND: Where[] };
  orderBy: [{ createdAt: "desc" }, { id: "desc" }];
  take: number;
}

/** For `findMany`: newest first, with one row more than the page holds, which tells `toPage` that there is a next. */
export function pageArgs<const Where extends object = never, Id = string>(
  { limit, cursor }: { limit: number; cursor?: { createdAt: Date; id: Id } },
  ...filters: Where[]
): PageArgs<Where | Older<Id>> {
  const AND: (Where | Older<Id>)[] = filters;
  if (cursor) {
    const { createdAt, id } = cursor;
    AND.push({ createdAt: { lte: createdAt }, OR: [{ createdAt: { lt: createdAt } }, { id: { lt: id } }] });
  }
  return { where: { AND }, orderBy: [{ createdAt: "desc" }, { id: "desc" }], take: limit + 1 };
}

export function toPage<Row extends Keyed, Item>(
  { limit }: PageQuery,
  rows: Row[],
  toItem: (row: Row) => Item,
): Page<Item> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map((row) => toItem(row)),
    next: last ? Buffer.from(`${last.createdAt.getTime()}:${last.id}`).toString("base64url") : null,
  };
}
