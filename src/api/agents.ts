import * as z from "zod";
import { changeAgent, getAgent, saveAgent, toProfile } from "../agents/agents.ts";
import { describeChange, inForce, toGrant } from "../agents/grants.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { Profile, ProfilePatch } from "../agents/profile.ts";
import type { Prisma } from "../db/generated/client.ts";
import { groupBy } from "../db/group-by.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, type Call, type HttpServices, listRoute, route, type Saved, saved } from "../http/route.ts";
import { removeAgent } from "../retention/remove.ts";
import { readWarnings } from "../tools/agents.ts";
import { currentTools } from "../tools/current.ts";

/** Returns a function that adds an agent's warnings to it. Grants are among them, since its rows do not show those. */
async function warner(services: HttpServices): Promise<(profile: Profile) => Profile> {
  const warningsOf = await readWarnings(services.store.db, services, await currentTools(services));
  const where = { tool: { not: null }, ...inForce(services.store.now()) };
  const grants = groupBy(
    await services.store.db.grant.findMany({ where, include: { person: true } }),
    ({ agentId }) => agentId,
  );
  return (profile) => {
    const granted = (grants.get(profile.id) ?? []).map(
      (row) => `${row.person.name} may ${describeChange(toGrant(row).change)} by a grant, until it ends or is revoked.`,
    );
    return { ...profile, warnings: [...warningsOf(profile), ...granted] };
  };
}

const record: RecordKind = { name: "agent", reported: ["warnings"], read: ({ db }, { id = "" }) => getAgent(db, id) };

/** Creates the agent, or replaces the one with its id. */
async function save({ transact, services, actor }: Call, profile: Profile): Promise<Saved<Profile>> {
  const edit = { by: actor.id, known: await currentTools(services) };
  const { agent, created } = await transact((tx) => saveAgent(tx, profile, edit));
  return saved((await warner(services))(agent), created);
}

const AgentQuery = PageQuery.extend({
  personal: z.stringbool().optional().describe("Only people's own agents, or only the shared ones."),
  search: z.string().max(200).optional().describe("A part of the id, label or domain, in any case."),
});

function filtersOf({ personal, search }: z.output<typeof AgentQuery>): Prisma.AgentWhereInput[] {
  const shared = { OR: [{ personId: null }, { id: GRIFFIN }] };
  // Prisma passes LIKE's wildcards on.
  const part = { contains: search?.replace(/[\\%_]/g, "\\$&"), mode: "insensitive" } as const;
  return [
    personal === undefined ? {} : personal ? { NOT: shared } : shared,
    search ? { OR: [{ id: part }, { label: part }, { domain: part }] } : {},
  ];
}

export const agentRoutes = [
  listRoute({
    path: "/api/agents",
    summary: "List agents",
    query: AgentQuery,
    plural: "agents",
    item: Profile,
    async list({ services, query }) {
      const warn = await warner(services);
      const rows = await services.store.db.agent.findMany(pageArgs(query, ...filtersOf(query)));
      return toPage(query, rows, (row) => warn(toProfile(row)));
    },
  }),
  route({
    method: "POST",
    path: "/api/agents",
    summary: "Create an agent, or replace the one with its id",
    record,
    body: Profile,
    response: Profile,
    status: 201,
    handle: (call) => save(call, call.body),
  }),
  route({
    method: "GET",
    path: "/api/agents/:id",
    summary: "Get an agent",
    record,
    params: ById,
    response: Profile,
    handle: async ({ services, params }) => (await warner(services))(await getAgent(services.store.db, params.id)),
  }),
  route({
    method: "PUT",
    path: "/api/agents/:id",
    summary: "Create or replace the agent with this id",
    record,
    params: Profile.pick({ id: true }),
    body: Profile.partial({ id: true }),
    response: Profile,
    status: 201,
    handle: (call) => save(call, { ...call.body, ...call.params }),
  }),
  route({
    method: "PATCH",
    path: "/api/agents/:id",
    summary: "Change an agent. `callers` merges by caller, and `null` removes a row",
    record,
    params: ById,
    body: ProfilePatch,
    response: Profile,
    async handle({ transact, services, actor, params, body }) {
      const edit = { by: actor.id, known: await currentTools(services) };
      const agent = await transact((tx) => changeAgent(tx, params.id, () => body, edit));
      return (await warner(services))(agent);
    },
  }),
  route({
    method: "DELETE",
    path: "/api/agents/:id",
    summary: "Delete an agent that is nobody's own",
    record,
    params: ById,
    handle: ({ transact, services, actor, params }) => transact((tx) => removeAgent(tx, services, params.id, actor.id)),
  }),
];
