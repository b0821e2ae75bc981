/** This process's clients for logins: one for each, so that no session, program or list of tools is shared between accounts. */
import { LRUCache } from "lru-cache";
import { MINUTE_MS, msBefore } from "../../time/time.ts";
import { type ConnectionClient, createConnectionClient } from "../client.ts";
import type { Listing, LoginHints } from "../protocol.ts";
import type { Connection } from "../sealing.ts";
import { listingColumns, shareListing } from "./listings.ts";
import type { AuthParts } from "./parts.ts";
import type { WorkingLogin } from "./refresh.ts";
import { credentialsWith } from "./secret.ts";

const IDLE_MS = 2 * MINUTE_MS;
/** A login's list of tools is read again after a call, if it is older than this. */
const LISTING_MAX_AGE_MS = 60 * MINUTE_MS;
/** Beyond these, the one that has been idle longest ends. A program costs far more than a session. */
const MOST = { programs: 20, sessions: 200 };

interface Entry {
  client: ConnectionClient;
  sealed: WorkingLogin["sealed"];
  usedAt: Date;
}

export interface LoginClients {
  of(connection: Connection, login: WorkingLogin): ConnectionClient;
  /** Ends those that are idle, and those whose login has ended. */
  sweep(): Promise<void>;
  close(): Promise<void>;
}

export function createLoginClients(parts: AuthParts): LoginClients {
  const { store, log } = parts;
  /** By login. */
  const pools = {
    programs: new LRUCache<string, Entry>({ max: MOST.programs, dispose: retire }),
    sessions: new LRUCache<string, Entry>({ max: MOST.sessions, dispose: retire }),
  };
  const retiring = new Set<ConnectionClient>();
  const handshakes = new WeakMap<Connection, LoginHints["handshake"]>();

  function retire({ client }: Entry): void {
    retiring.add(client);
    client
      .retire()
      .catch((error: unknown) => log.warn({ error }, "connection_not_closed"))
      .finally(() => retiring.delete(client));
  }

  async function keepListing(connection: Connection, login: WorkingLogin, listing: Listing): Promise<void> {
    const data = { ...listingColumns(connection, listing), listedAt: store.now() };
    await store.db.login.updateMany({ where: { id: login.id }, data });
    await shareListing(parts, login, listing);
  }

  function open(connection: Connection, login: WorkingLogin): ConnectionClient {
    const handshake = handshakes.get(connection) ?? {};
    handshakes.set(connection, handshake);
    const listedLately = login.listedAt > msBefore(store.now(), LISTING_MAX_AGE_MS);
    const onListing = (listing: Listing): void =>
      void keepListing(connection, login, listing).catch((error: unknown) =>
        log.warn({ connection: connection.id, error }, "connection_tools_not_saved"),
      );
    const credentials = credentialsWith(connection, login.secret);
    return createConnectionClient(connection.definition, credentials, onListing, { handshake, listedLately });
  }

  return {
    of(connection, login) {
      const pool = connection.definition.command ? pools.programs : pools.sessions;
      const kept = pool.get(login.id);
      const entry = kept?.sealed === login.sealed ? kept : { client: open(connection, login), sealed: login.sealed };
      // Setting the same entry again disposes of nothing.
      pool.set(login.id, Object.assign(entry, { usedAt: store.now() }));
      return entry.client;
    },

    async sweep() {
      for (const pool of Object.values(pools)) {
        const ids = [...pool.keys()];
        if (ids.length === 0) continue;
        const where = { id: { in: ids }, secret: { not: null } };
        const working = new Set((await store.db.login.findMany({ where, select: { id: true } })).map(({ id }) => id));
        const idleSince = msBefore(store.now(), IDLE_MS);
        for (const id of ids) if (!working.has(id) || (pool.peek(id)?.usedAt ?? idleSince) < idleSince) pool.delete(id);
      }
    },

    async close() {
      const open = Object.values(pools).flatMap((pool) => [...pool.values()].map(({ client }) => client));
      await Promise.all([...open, ...retiring].map((client) => client.close()));
    },
  };
}
