import * as z from "zod";
import { peerLink } from "../authority/chain.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import { bearerToken } from "../http/access.ts";
import { listRoute, route } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import { serveMcp } from "../peers/endpoint.ts";
import { authenticatePeer, createPeer, removePeer, rotateToken } from "../peers/peers.ts";

const ByUser = z.strictObject({ user: Id });
const Issued = z.object({ user: Id, token: z.string().describe("The bearer token for /mcp. It is shown only once.") });

export const peerRoutes = [
  listRoute({
    path: "/api/peers",
    summary: "List peers",
    query: PageQuery,
    plural: "peers",
    item: z.object({ user: Id, agents: z.array(Id).describe("Those with a row for it."), createdAt: z.iso.datetime() }),
    async list({ services: { store }, query }) {
      const rows = await store.db.$queryRaw<{ id: string; caller: string }[]>`
        SELECT id, caller FROM agents, jsonb_object_keys(callers) caller WHERE caller LIKE 'peer:%' ORDER BY id`;
      return toPage(query, await store.db.peer.findMany(pageArgs(query)), ({ id, createdAt }) => ({
        user: id,
        agents: rows.filter(({ caller }) => caller === peerLink(id)).map((agent) => agent.id),
        createdAt: createdAt.toISOString(),
      }));
    },
  }),
  route({
    method: "POST",
    path: "/api/peers",
    summary: "Add a peer. It can use the agents that have a row for peer:<user>",
    body: ByUser,
    response: Issued,
    status: 201,
    async handle({ services, actor, body: { user } }) {
      return { user, token: await services.store.transact((tx) => createPeer(tx, user, actor.id)) };
    },
  }),
  route({
    method: "POST",
    path: "/api/peers/:user/rotate",
    summary: "Replace a peer's token",
    params: ByUser,
    response: Issued,
    async handle({ services, actor, params: { user } }) {
      return { user, token: await services.store.transact((tx) => rotateToken(tx, user, actor.id)) };
    },
  }),
  route({
    method: "DELETE",
    path: "/api/peers/:user",
    summary: "Remove a peer, with its rows, tasks and files",
    rehearses: true,
    params: ByUser,
    handle: ({ transact, services, actor, params }) =>
      transact((tx) => removePeer(tx, services, params.user, actor.id)),
  }),
  route({
    method: "ALL",
    path: "/mcp",
    access: ({ request, services }) => authenticatePeer(services.store, bearerToken(request) ?? ""),
    handle: ({ services, actor, request }) => serveMcp(services, actor, request),
  }),
];
