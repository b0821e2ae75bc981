// MCP servers and REST APIs as tools. This file saves a connection and offers its tools. `mcp/` and `openapi/` speak the
// two protocols behind `client.ts`, and `auth/` signs people in.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { ToolOutline } from "../authority/tools.ts";
import type { Connection as Row } from "../db/generated/client.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { failure, type Tool, type Toolbox } from "../runs/tools/tool.ts";
import { cleanJson } from "../text/text.ts";
import { addressOf, maskAddress, unmaskAddress } from "./address.ts";
import { callWithLogin, signInFirst } from "./auth/calls.ts";
import { createLoginClients } from "./auth/clients.ts";
import { commonListing } from "./auth/listings.ts";
import { createLogins, type Logins } from "./auth/logins.ts";
import type { AuthParts } from "./auth/parts.ts";
import { openJson, Registration, sealJson } from "./auth/secret.ts";
import { examine, loginOf, loginWarnings } from "./auth/set-up.ts";
import { catalogOf } from "./catalog.ts";
import { changesOnlyOwnSettings, changesOnRemoval, changesTo } from "./changes.ts";
import { type ConnectionClient, createConnectionClient } from "./client.ts";
import { hasMask, mask, maskClientSecret, UNREADABLE, unmask, unmaskClientSecret } from "./credentials.ts";
import { checkListing, whyDown } from "./health.ts";
import { offerLabels } from "./labels.ts";
import { Listing } from "./protocol.ts";
import { allRows, deleteRow, findRow, getRow, requireUnchanged, saveEffects, saveListing, saveRow } from "./rows.ts";
import { ConnectionInput, type ConnectionRecord, Definition, MASK } from "./schemas.ts";
import { withoutHosts } from "./scrub.ts";
import { type Connection, outlineOf, seal, unseal } from "./sealing.ts";
import { readStatus, saveStatus, watchCalls } from "./status.ts";
import { refuseMove, targetOf } from "./target.ts";
import { type Dispatch, toolsOf } from "./tools.ts";
import { sealClearAddresses } from "./upgrade.ts";

/** For each connection: how many different lists of tools are kept ready. */
const KEPT_LISTINGS = 20;

/** How a request has its write made. */
interface Writing {
  transact?: Store["transact"];
  /** Its write will be rolled back, so no program is started for it, and no server asked that need not be. */
  dryRun?: boolean;
  /** Gives up reaching the server, and saves nothing. */
  signal?: AbortSignal;
}

/** MCP servers and REST APIs, and their tools. Bad input and an unknown id throw a `Problem`. */
export interface Connections extends Toolbox {
  logins: Logins;
  /**
   * Reaches the server, then creates or replaces the connection. If its tools cannot be listed, nothing changes,
   * unless only their classes or the timeout were to. Nor does it if someone else has changed it meanwhile.
   */
  save(
    input: ConnectionInput,
    by?: string,
    writing?: Writing,
  ): Promise<{ connection: ConnectionRecord; created: boolean }>;
  /** Reaches the server, and gives the write that creates the connection, to commit together with other changes. */
  prepare(input: ConnectionInput): Promise<(tx: Tx, by?: string) => Promise<ConnectionRecord>>;
  /** Sends the owners a card with its server's labels. Returns false if they would change nothing. */
  offerLabels(tx: Tx, id: string): Promise<boolean>;
  classify(tx: Tx, id: string, effects: Definition["effects"], by?: string): Promise<void>;
  get(id: string, db?: Db): Promise<ConnectionRecord>;
  /** Reaches the server afresh, and throws why that failed. Stores nothing. */
  check(id: string): Promise<void>;
  /** Finds out whether the server answers, and keeps that as its status. */
  test(id: string): Promise<ConnectionRecord>;
  /** Newest first. */
  all(): Promise<ConnectionRecord[]>;
  remove(id: string, by?: string, writing?: Writing): Promise<void>;
  /** The same, together with other changes. Its client ends when the tools are next listed. */
  removeIn(tx: Tx, id: string, by?: string): Promise<void>;
  close(): Promise<void>;
}

/** A connection's tools, and those of its logins that list others. */
interface Offer {
  connection: Connection;
  dispatch: Dispatch;
  tools: Tool[];
  byDigest: LRUCache<string, Tool[]>;
}

/** A connection that has been reached, and is not stored yet. */
interface Tried {
  client: ConnectionClient;
  sealed: Parameters<typeof saveRow>[2];
  write(tx: Tx, by?: string): Promise<{ connection: ConnectionRecord; created: boolean }>;
}

export async function openConnections(parts: AuthParts): Promise<Connections> {
  const { store, cipher, log, reserved } = parts;
  const loginClients = createLoginClients(parts);
  const watch = watchCalls(store, log);
  await sealClearAddresses(store.db, cipher);
  /** `sealed` differs with every save, and so tells whether a client is still that of its row. */
  const current = new Map<string, { sealed: Row["credentials"]; client: ConnectionClient }>();
  /** Also those being tried out or retired, so that `close` leaves no child process. */
  const clients = new Set<ConnectionClient>();
  let offered: { revision: number; offers: Promise<Offer[]>; common?: Tool[] } | undefined;
  /** An older reading of the table or of a server must not land on top of a newer one. */
  const inOrder = pLimit(1);

  function openClient({
    id,
    definition,
    credentials,
  }: Pick<Connection, "id" | "definition" | "credentials">): ConnectionClient {
    const client = createConnectionClient(definition, credentials, (listing) => {
      inOrder(async () => {
        const held = current.get(id);
        if (held?.client === client) await saveListing(store, id, held.sealed, listing);
      }).catch((error: unknown) => log.warn({ connection: id, error }, "connection_tools_not_saved"));
    });
    clients.add(client);
    return client;
  }

  function retire(client: ConnectionClient | undefined): void {
    client
      ?.retire()
      .catch((error: unknown) => log.warn({ error }, "connection_not_closed"))
      .finally(() => clients.delete(client));
  }

  function adopt(id: string, sealed: Row["credentials"], client: ConnectionClient): ConnectionClient {
    drop(id);
    current.set(id, { sealed, client });
    return client;
  }

  function drop(id: string): void {
    retire(current.get(id)?.client);
    current.delete(id);
  }

  const outlinesOf = ({ id, definition, listing }: Pick<Connection, "id" | "definition" | "listing">): ToolOutline[] =>
    catalogOf(id, definition, listing, reserved).tools.map((tool) => ({ ...tool, connected: true }));

  async function offerOf(row: Row): Promise<Offer> {
    const connection = await unseal(cipher, row);
    const { id } = connection;
    const common = { db: store.db, reserved };
    let dispatch: Dispatch;
    if (row.login && connection.credentials) {
      drop(id);
      dispatch = {
        ...common,
        call: async (runCalls, call) => watch(id, await callWithLogin(parts, loginClients, runCalls, call)),
        signIn: (runCalls) => signInFirst(parts, runCalls),
      };
    } else {
      const held = current.get(id);
      const client =
        held?.sealed === row.credentials ? held.client : adopt(id, row.credentials, openClient(connection));
      dispatch = {
        ...common,
        call: (_runCalls, call) =>
          client.call(call).then((outcome) => (outcome.kind === "denied" ? failure(outcome.text) : watch(id, outcome))),
      };
    }
    return {
      connection,
      dispatch,
      tools: toolsOf(connection, commonListing(connection), dispatch),
      byDigest: new LRUCache({ max: KEPT_LISTINGS }),
    };
  }

  async function reload(): Promise<Offer[]> {
    const rows = await allRows(store.db);
    for (const id of current.keys()) if (!rows.some((row) => row.id === id)) drop(id);
    return Promise.all(rows.reverse().map(offerOf));
  }

  function offeredAt(revision: number): NonNullable<typeof offered> {
    if (offered?.revision === revision) return offered;
    const offers = inOrder(reload);
    offered = { revision, offers };
    offers.catch(() => {
      if (offered?.offers === offers) offered = undefined;
    });
    return offered;
  }

  /** Logins that list the same tools share one copy of them. */
  async function ownTools({ connection, dispatch, tools, byDigest }: Offer, toolsDigest: string): Promise<Tool[]> {
    const kept = byDigest.get(toolsDigest);
    if (kept) return kept;
    const where = { connectionId: connection.id, toolsDigest };
    const login = await store.db.login.findFirst({ where, select: { tools: true } });
    if (!login) return tools;
    const own = toolsOf(connection, Listing.parse(login.tools), dispatch);
    byDigest.set(toolsDigest, own);
    return own;
  }

  const recordOf = async (row: Row, db: Db = store.db): Promise<ConnectionRecord> =>
    toRecord(db, await unseal(cipher, row), row.createdAt);

  async function toRecord(db: Db, connection: Connection, createdAt: Date): Promise<ConnectionRecord> {
    const { id, definition, listing, credentials } = connection;
    const { tools, warnings } = catalogOf(id, definition, listing, reserved);
    return {
      id,
      ...maskAddress(definition),
      ...maskClientSecret(definition),
      ...mask(credentials ?? {}),
      tools: tools.map(({ remote, ...tool }) => ({ ...tool, description: remote.description })),
      status: await readStatus(db, id),
      warnings: [...(credentials ? loginWarnings(connection) : [UNREADABLE]), ...warnings],
      ...(loginOf(connection) && { takesLogin: true }),
      revision: hash("sha256", connection.target).slice(0, 12),
      createdAt: createdAt.toISOString(),
    };
  }

  async function tryOut(input: ConnectionInput, { dryRun, signal }: Writing = {}): Promise<Tried> {
    const given = parseInput(ConnectionInput, input);
    const { id } = given;
    const row = await findRow(store.db, id);
    const before = row && (await unseal(cipher, row));
    const addressed = unmaskAddress(cleanJson(Definition.parse(given)), before?.definition);
    const kept = before && addressOf(before.definition) === addressOf(addressed) ? before : undefined;
    const definition = unmaskClientSecret(addressed, kept?.definition);
    const credentials = unmask(given, kept?.credentials);
    const client = openClient({ id, definition, credentials });
    const giveUp = (): void => void client.close().catch(() => {});
    signal?.addEventListener("abort", giveUp);
    try {
      const registered = kept && !kept.definition.oauth?.clientId ? row?.oauthClient : undefined;
      const known = await openJson(cipher, Registration, registered ?? null);
      let trouble: string | undefined;
      const asItWas = { definition, listing: before?.listing ?? { tools: [], warnings: [] }, registration: known };
      const reach = (): ReturnType<typeof examine> =>
        examine(parts, { definition, credentials }, client, { known, dryRun }).catch((error: unknown) => {
          if (!(error instanceof Problem && kept && changesOnlyOwnSettings(kept, { definition, credentials })))
            throw error;
          trouble = withoutHosts(definition, error.message);
          return asItWas;
        });
      // Only a new version of a document can move calls elsewhere while the settings stay the same.
      const { registration, ...examined } = dryRun && !(before && definition.openapi) ? asItWas : await reach();
      const found = { id, credentials, ...examined };
      if (before && (hasMask(given) || given.oauth?.clientSecret === MASK)) refuseMove(before.listing, found.listing);
      const target = targetOf(found, before);
      // What an owner's login has listed still stands.
      const stands = found.listing.behindLogin && target === before?.target && before.listing.tools.length > 0;
      const listing = stands ? { ...before.listing, behindLogin: true } : found.listing;
      const connection = { ...found, target, listing };
      if (definition.openapi && !dryRun) trouble = await whyDown(connection);
      const sealed = {
        ...(await seal(cipher, connection)),
        login: loginOf(connection) ?? null,
        oauthClient: registration ? await sealJson(cipher, registration) : null,
      };
      const retargeted = before && before.target !== target ? [before, connection].flatMap(outlinesOf) : undefined;
      return {
        client,
        sealed,
        async write(tx, by) {
          await requireUnchanged(tx, cipher, id, before);
          const changes = changesTo(before, connection, reserved);
          const { createdAt, created } = await saveRow(tx, id, sealed, { retargeted, changes }, by);
          await saveStatus(tx, id, trouble);
          if (signal?.aborted) throw new Problem("conflict", "The request was given up, so nothing was saved.");
          return { connection: await toRecord(tx.db, connection, createdAt), created };
        },
      };
    } catch (error) {
      retire(client);
      throw error;
    } finally {
      signal?.removeEventListener("abort", giveUp);
    }
  }

  const inStore: Store["transact"] = (work) => store.transact(work);
  const open = async (id: string): Promise<Connection> => unseal(cipher, await getRow(store.db, id));

  async function removeIn(tx: Tx, id: string, by?: string): Promise<void> {
    const connection = await unseal(cipher, await getRow(tx.db, id));
    await deleteRow(tx, id, { tools: outlinesOf(connection), changes: changesOnRemoval(connection) }, by);
  }

  return {
    logins: createLogins(parts, () => loginClients.sweep()),

    async list(revision, logins = []) {
      const known = offeredAt(revision);
      const offers = await known.offers;
      if (!logins.some(({ toolsDigest }) => toolsDigest))
        return (known.common ??= offers.flatMap(({ tools }) => tools));
      const lists = offers.map(async (offer) => {
        const digest = logins.find(({ connectionId }) => connectionId === offer.connection.id)?.toolsDigest;
        return digest ? ownTools(offer, digest) : offer.tools;
      });
      return (await Promise.all(lists)).flat();
    },

    outline: async (db) =>
      (await allRows(db))
        .reverse()
        .map(outlineOf)
        .flatMap(({ id, definition, listing }) =>
          catalogOf(id, definition, listing, reserved).tools.map(({ name, effect, remote }) => ({
            name,
            effect,
            description: remote.description,
            inputSchema: remote.schema,
            connected: true,
            ...(definition.login === "personal" && { personal: true }),
          })),
        ),

    async save(input, by, { transact = inStore, ...writing } = {}) {
      const tried = await tryOut(input, writing);
      const { client, sealed } = tried;
      return inOrder(async () => {
        const saved = await transact((tx) => tried.write(tx, by));
        if (sealed.login) retire(client);
        else adopt(saved.connection.id, sealed.credentials, client);
        return saved;
      }).catch((error: unknown) => {
        retire(client);
        throw error;
      });
    },

    async prepare(input) {
      const tried = await tryOut(input);
      retire(tried.client);
      return async (tx, by) => {
        const { connection, created } = await tried.write(tx, by);
        if (!created) throw new Problem("conflict", `${connection.id} is connected already.`);
        return connection;
      };
    },

    offerLabels: (tx, id) => offerLabels(tx, id, reserved),

    classify: (tx, id, effects, by) => saveEffects(tx, parts, id, effects, by),

    get: async (id, db = store.db) => recordOf(await getRow(db, id), db),

    check: (id) => open(id).then(checkListing),

    async test(id) {
      const trouble = await whyDown(await open(id));
      await store.transact((tx) => saveStatus(tx, id, trouble));
      return recordOf(await getRow(store.db, id));
    },

    all: async () => Promise.all((await allRows(store.db)).map((row) => recordOf(row))),

    remove: (id, by, { transact = inStore } = {}) =>
      inOrder(() => transact((tx) => removeIn(tx, id, by)).then(() => drop(id))),

    removeIn,

    async close() {
      await inOrder(() => {});
      await Promise.all([...clients, loginClients].map((client) => client.close()));
    },
  };
}
