import { recordEvent } from "../audit/events.ts";
import { Problem } from "../config/problem.ts";
import type { Connection, Prisma } from "../db/generated/client.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { Listing } from "./link.ts";
import { Definition } from "./schemas.ts";

export interface Row {
  id: string;
  definition: Definition;
  sealed: string | null;
  listing: Listing;
  createdAt: Date;
}

type Draft = Omit<Row, "createdAt">;

function toRow({ id, definition, credentials, tools, createdAt }: Connection): Row {
  return {
    id,
    definition: Definition.parse(definition),
    sealed: credentials,
    listing: Listing.parse(tools),
    createdAt,
  };
}

// Both were parsed from JSON, but Prisma's type has no room for `unknown`.
const asJson = (value: Definition | Listing): Prisma.InputJsonObject => value as Prisma.InputJsonObject;

/** Rows with equal keys reach the same server with the same credentials, and so can share a line. */
export function lineKey({ id, definition: { url, command, args, baseUrl }, sealed }: Omit<Draft, "listing">): string {
  return JSON.stringify([id, url, command, args, baseUrl, sealed]);
}

const noSuchConnection = (id: string): Problem => new Problem("missing", `No connection is called ${id}.`);

export async function findRow(db: Db, id: string): Promise<Row | undefined> {
  const found = await db.connection.findUnique({ where: { id } });
  return found ? toRow(found) : undefined;
}

export async function getRow(db: Db, id: string): Promise<Row> {
  const row = await findRow(db, id);
  if (!row) throw noSuchConnection(id);
  return row;
}

/** Newest first. */
export async function allRows(db: Db): Promise<Row[]> {
  return (await db.connection.findMany({ orderBy: [{ createdAt: "desc" }, { id: "desc" }] })).map(toRow);
}

/** Raising the revision comes first: its row lock makes changes take turns. */
function change<T>(store: Store, work: (tx: Tx) => Promise<T>): Promise<T> {
  return store.transact(async (tx) => {
    await tx.db.$executeRaw`
      INSERT INTO settings (key, value) VALUES ('connections', '1')
      ON CONFLICT (key) DO UPDATE SET value = to_jsonb(settings.value::int + 1)`;
    return work(tx);
  });
}

export function saveRow(store: Store, draft: Draft, by?: string): Promise<{ row: Row; created: boolean }> {
  const { id, definition, sealed, listing } = draft;
  const data = { definition: asJson(definition), credentials: sealed, tools: asJson(listing) };
  return change(store, async (tx) => {
    const created = (await tx.db.connection.count({ where: { id } })) === 0;
    const { createdAt } = await tx.db.connection.upsert({
      where: { id },
      create: { id, createdAt: tx.now, ...data },
      update: data,
      select: { createdAt: true },
    });
    const type = created ? "connection_created" : "connection_updated";
    await recordEvent(tx, { type, person: by, detail: { connection: id, tools: listing.tools.length } });
    return { row: { ...draft, createdAt }, created };
  });
}

/** Stores what a server now lists, unless that is no news or the row has moved on to another server. */
export async function saveListing(store: Store, id: string, key: string, listing: Listing): Promise<void> {
  async function isNews(db: Db): Promise<boolean> {
    const row = await findRow(db, id);
    return row !== undefined && lineKey(row) === key && JSON.stringify(row.listing) !== JSON.stringify(listing);
  }
  if (!(await isNews(store.db))) return;
  await change(store, async (tx) => {
    if (!(await isNews(tx.db))) return;
    await tx.db.connection.update({ where: { id }, data: { tools: asJson(listing) }, select: { id: true } });
    await recordEvent(tx, {
      type: "connection_tools_changed",
      detail: { connection: id, tools: listing.tools.length },
    });
  });
}

export function deleteRow(store: Store, id: string, by?: string): Promise<void> {
  return change(store, async (tx) => {
    const { count } = await tx.db.connection.deleteMany({ where: { id } });
    if (count === 0) throw noSuchConnection(id);
    await recordEvent(tx, { type: "connection_removed", person: by, detail: { connection: id } });
  });
}
