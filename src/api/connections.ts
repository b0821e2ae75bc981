import { ConnectionInput, ConnectionRecord } from "../connections/schemas.ts";
import { lockTeam } from "../db/locks.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import { etagOf, type RecordKind, type Transact } from "../http/edits.ts";
import { ById, listRoute, MergePatch, route, saved } from "../http/route.ts";
import { MIB } from "../input/bytes.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { mergePatch } from "../text/json.ts";

const record: RecordKind = {
  name: "connection",
  reported: ["tools", "status", "warnings", "takesLogin", "createdAt"],
  read: ({ db }, { services, id = "" }) => services.connections.get(id, db),
};

/** A whole OpenAPI document may come inline. */
const WITH_DOCUMENT = { maxBodyBytes: 32 * MIB, exactNumbers: true };

export const connectionRoutes = [
  listRoute({
    path: "/api/connections",
    summary: "List connections, with their credentials masked",
    query: PageQuery,
    plural: "connections",
    item: ConnectionRecord,
    async list({ services: { store, connections }, query }) {
      const rows = await store.db.connection.findMany({ ...pageArgs(query), select: { id: true, createdAt: true } });
      return toPage(query, rows, ({ id }) => connections.get(id));
    },
  }),
  route({
    method: "POST",
    path: "/api/connections",
    summary: "Connect an MCP server or a REST API, or replace the connection with this id",
    record,
    body: ConnectionInput,
    ...WITH_DOCUMENT,
    response: ConnectionRecord,
    status: 201,
    async handle({ services, actor, body, transact, dryRun, request: { signal } }) {
      const { connection, created } = await services.connections.save(body, actor.id, { transact, dryRun, signal });
      return saved(connection, created);
    },
  }),
  route({
    method: "GET",
    path: "/api/connections/:id",
    summary: "Get a connection and its tools",
    record,
    params: ById,
    response: ConnectionRecord,
    handle: ({ services, params }) => services.connections.get(params.id),
  }),
  route({
    method: "PATCH",
    path: "/api/connections/:id",
    summary: "Change a connection with a JSON merge patch",
    record,
    params: ById,
    body: MergePatch,
    ...WITH_DOCUMENT,
    response: ConnectionRecord,
    async handle({ services: { connections }, actor, params: { id }, body, transact, dryRun, request: { signal } }) {
      const current = await connections.get(id);
      const input = parseInput(ConnectionInput, mergePatch(current, body));
      // Its server is reached between this reading and the write, with no lock held.
      const ifUnchanged: Transact = (work) =>
        transact(async (tx) => {
          await lockTeam(tx);
          if (etagOf(record, await connections.get(id, tx.db)) === etagOf(record, current)) return work(tx);
          throw new Problem("conflict", "Someone changed the connection meanwhile. Send your change again.");
        });
      return (await connections.save(input, actor.id, { transact: ifUnchanged, dryRun, signal })).connection;
    },
  }),
  route({
    method: "POST",
    path: "/api/connections/:id/test",
    summary: "Find out whether a connection's server answers. No tool is called",
    params: ById,
    response: ConnectionRecord,
    handle: ({ services, params }) => services.connections.test(params.id),
  }),
  route({
    method: "DELETE",
    path: "/api/connections/:id",
    summary: "Remove a connection",
    record,
    params: ById,
    handle: ({ services, actor, params, transact }) => services.connections.remove(params.id, actor.id, { transact }),
  }),
];
