import { changeAgent, getAgent, saveAgent, toProfile } from "../agents/agents.ts";
import { describeChange, inForce, toGrant } from "../agents/grants.ts";
import { Profile, ProfilePatch } from "../agents/profile.ts";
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
  const grants = groupBy(await services.store.db.grant.findMany({ where }), ({ agentId }) => agentId);
  return (profile) => {
    const granted = (grants.get(profile.id) ?? [])
      .map(toGrant)
      .map(
        ({ id, person, change }) =>
          `${person} may ${describeChange(change)} by the grant ${id}, until it ends or is revoked.`,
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

export const agentRoutes = [
  listRoute({
    path: "/api/agents",
    summary: "List agents",
    query: PageQuery,
    plural: "agents",
    item: Profile,
    async list({ services, query }) {
      const warn = await warner(services);
      return toPage(query, await services.store.db.agent.findMany(pageArgs(query)), (row) => warn(toProfile(row)));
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
