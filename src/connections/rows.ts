import { isDeepStrictEqual } from "node:util";
import type { FieldChange } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import type { ToolOutline } from "../authority/tools.ts";
import type { Cipher } from "../config/cipher.ts";
import type { Prisma, Connection as Row } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { endAllowancesOn } from "../decisions/approving/new-target.ts";
import { cancelDecisions } from "../decisions/choose.ts";
import { signInsTo } from "../decisions/kinds/sign-in.ts";
import { Problem } from "../input/problem.ts";
import { endLogins } from "../logins/logins.ts";
import { changesTo } from "./changes.ts";
import { UNREADABLE } from "./credentials.ts";
import { withdrawLabels } from "./labels.ts";
import type { Listing } from "./protocol.ts";
import type { Definition } from "./schemas.ts";
import { type Connection, outlineOf, type Sealed, seal, unseal } from "./sealing.ts";

// They were parsed from JSON, but Prisma's type has no room for `unknown`.
export const asJson = (value: object): Prisma.InputJsonObject => value as Prisma.InputJsonObject;

export const columnsOf = ({ definition, credentials, tools }: Sealed): Omit<Prisma.ConnectionCreateInput, "id"> => ({
  definition: asJson(definition),
  credentials,
  tools: asJson(tools),
});

const noSuchConnection = (id: string): Problem => new Problem("missing", `No connection is called ${id}.`);

export async function findRow(db: Db, id: string): Promise<Row | undefined> {
  return (await db.connection.findUnique({ where: { id } })) ?? undefined;
}

export async function getRow(db: Db, id: string): Promise<Row> {
  const row = await findRow(db, id);
  if (!row) throw noSuchConnection(id);
  return row;
}

/** Newest first. */
export function allRows(db: Db): Promise<Row[]> {
  return db.connection.findMany({ orderBy: [{ createdAt: "desc" }, { id: "desc" }] });
}

/** Changes take turns, with each other and with sign-ins. */
async function beginChange(tx: Tx): Promise<void> {
  await lockTeam(tx);
  await tx.db.$executeRaw`
    INSERT INTO settings (key, value) VALUES ('connections', '1')
    ON CONFLICT (key) DO UPDATE SET value = to_jsonb(settings.value::int + 1)`;
}

async function endSignIns(tx: Tx, connectionId: string, by?: string): Promise<void> {
  await cancelDecisions(tx, { key: { startsWith: signInsTo(connectionId) } }, "The connection was changed or removed.");
  await endLogins(tx, { connectionId }, "connection_changed", by);
}

/** A save reaches its server with no lock held, and works from the connection as it was `before`. That must still stand. */
export async function requireUnchanged(tx: Tx, cipher: Cipher, id: string, before?: Connection): Promise<void> {
  // The target stands for the credentials. Tools that a login listed count, since a save keeps them.
  const basisOf = (connection?: Connection): unknown =>
    connection && [
      connection.definition,
      connection.target,
      connection.listing.behindLogin && connection.listing.tools,
    ];
  await lockTeam(tx);
  const row = await findRow(tx.db, id);
  if (!isDeepStrictEqual(basisOf(row && (await unseal(cipher, row))), basisOf(before)))
    throw new Problem("conflict", `Someone ${row ? "changed" : "removed"} ${id} meanwhile, so nothing was saved.`);
}

export async function saveRow(
  tx: Tx,
  id: string,
  sealed: Sealed & Pick<Row, "login" | "oauthClient">,
  { retargeted, changes }: { retargeted?: ToolOutline[]; changes: FieldChange[] },
  by?: string,
): Promise<{ createdAt: Date; created: boolean }> {
  const data = { ...columnsOf(sealed), login: sealed.login, oauthClient: sealed.oauthClient };
  await beginChange(tx);
  const created = (await tx.db.connection.count({ where: { id } })) === 0;
  if (retargeted) await endSignIns(tx, id, by);
  const { createdAt } = await tx.db.connection.upsert({
    where: { id },
    create: { id, createdAt: tx.now, ...data },
    update: data,
    select: { createdAt: true },
  });
  if (retargeted) await endAllowancesOn(tx, retargeted, by);
  await withdrawLabels(tx, id);
  const type = created ? "connection_created" : "connection_updated";
  await recordEvent(tx, { type, person: by, detail: { connection: id, tools: sealed.tools.tools.length, changes } });
  return { createdAt, created };
}

/** Classes these tools, and changes nothing else. */
export async function saveEffects(
  tx: Tx,
  { cipher, reserved }: { cipher: Cipher; reserved: ReadonlySet<string> },
  id: string,
  added: Definition["effects"],
  by?: string,
): Promise<void> {
  await beginChange(tx);
  const connection = await unseal(cipher, await getRow(tx.db, id));
  if (!connection.credentials) throw new Problem("conflict", UNREADABLE);
  const definition = { ...connection.definition, effects: { ...connection.definition.effects, ...added } };
  const data = columnsOf(await seal(cipher, { ...connection, definition }));
  await tx.db.connection.update({ where: { id }, data, select: { id: true } });
  const changes = changesTo(connection, { ...connection, definition }, reserved);
  await recordEvent(tx, { type: "connection_updated", person: by, detail: { connection: id, changes } });
}

/** Stores what a server now lists, unless that is no news or the row has been saved again since `sealed`. */
export async function saveListing(
  store: Store,
  id: string,
  sealed: Row["credentials"],
  listing: Listing,
  credentials?: string,
): Promise<void> {
  async function isNews(db: Db): Promise<boolean> {
    const row = await findRow(db, id);
    return row?.credentials === sealed && JSON.stringify(outlineOf(row).listing) !== JSON.stringify(listing);
  }
  if (!(await isNews(store.db))) return;
  await store.transact(async (tx) => {
    await beginChange(tx);
    if (!(await isNews(tx.db))) return;
    await tx.db.connection.update({
      where: { id },
      data: { tools: asJson(listing), credentials },
      select: { id: true },
    });
    await recordEvent(tx, {
      type: "connection_tools_changed",
      detail: { connection: id, tools: listing.tools.length },
    });
  });
}

export async function deleteRow(
  tx: Tx,
  id: string,
  { tools, changes }: { tools: ToolOutline[]; changes: FieldChange[] },
  by?: string,
): Promise<void> {
  await beginChange(tx);
  await endSignIns(tx, id, by);
  await withdrawLabels(tx, id);
  const { count } = await tx.db.connection.deleteMany({ where: { id } });
  if (count === 0) throw noSuchConnection(id);
  await endAllowancesOn(tx, tools, by);
  await recordEvent(tx, { type: "connection_removed", person: by, detail: { connection: id, changes } });
}
