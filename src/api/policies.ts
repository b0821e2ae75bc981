import * as z from "zod";
import { lockTeam } from "../db/locks.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Tx } from "../db/store.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, type HttpServices, listRoute, MergePatch, route, saved } from "../http/route.ts";
import { parseInput } from "../input/problem.ts";
import { PolicyInput } from "../policy/check.ts";
import { Explanation } from "../policy/explain.ts";
import type { Policy } from "../policy/policy.ts";
import { Situation, whatIf, whatIfEach } from "../reports/what-if.ts";
import { getPolicy, removePolicy, savePolicy, toPolicy, warnOf } from "../rules/policies.ts";
import { mergePatch } from "../text/json.ts";
import { PolicyRecord } from "./records.ts";

const record: RecordKind = { name: "policy", reported: ["warnings"], read: ({ db }, { id = "" }) => getPolicy(db, id) };

async function edit(
  tx: Tx,
  { toolbox }: HttpServices,
  id: string,
  change: (current: Policy) => Policy,
  by?: string,
): Promise<Policy> {
  await lockTeam(tx);
  const policy = change(await getPolicy(tx.db, id));
  return (await savePolicy(tx, policy, await toolbox.outline(tx.db), by)).policy;
}

export const policyRoutes = [
  listRoute({
    path: "/api/policies",
    summary: "List policies",
    query: PageQuery.extend({ scope: z.string().max(100).optional() }),
    plural: "policies",
    item: PolicyRecord,
    async list({ services: { store, toolbox }, query }) {
      const known = await toolbox.outline(store.db);
      const rows = await store.db.policy.findMany(pageArgs(query, { scope: query.scope }));
      return toPage(query, rows, (row) => warnOf(toPolicy(row), known));
    },
  }),
  route({
    method: "POST",
    path: "/api/policies",
    summary: "Create a policy, or replace the one with this id, which ends the exemptions from it",
    record,
    body: PolicyInput,
    refusesGrouping: true,
    response: PolicyRecord,
    status: 201,
    async handle({ transact, services, actor, body }) {
      const { policy, created } = await transact(async (tx) =>
        savePolicy(tx, body, await services.toolbox.outline(tx.db), actor.id),
      );
      return saved(policy, created);
    },
  }),
  route({
    method: "GET",
    path: "/api/policies/:id",
    summary: "Get a policy",
    record,
    params: ById,
    response: PolicyRecord,
    handle: async ({ services: { store, toolbox }, params }) =>
      warnOf(await getPolicy(store.db, params.id), await toolbox.outline(store.db)),
  }),
  route({
    method: "PUT",
    path: "/api/policies/:id",
    summary: "Replace a policy, which ends the exemptions from it",
    record,
    params: ById,
    body: PolicyInput,
    refusesGrouping: true,
    response: PolicyRecord,
    handle: ({ transact, services, actor, params, body }) =>
      transact((tx) => edit(tx, services, params.id, () => body, actor.id)),
  }),
  route({
    method: "PATCH",
    path: "/api/policies/:id",
    summary: "Change a policy with a JSON merge patch, which ends the exemptions from it",
    record,
    params: ById,
    body: MergePatch,
    refusesGrouping: true,
    response: PolicyRecord,
    handle: ({ transact, services, actor, params, body }) =>
      transact((tx) =>
        edit(tx, services, params.id, (current) => parseInput(PolicyInput, mergePatch(current, body)), actor.id),
      ),
  }),
  route({
    method: "DELETE",
    path: "/api/policies/:id",
    summary: "Delete a policy",
    record,
    params: ById,
    handle: ({ transact, actor, params }) => transact((tx) => removePolicy(tx, params.id, actor.id)),
  }),
  route({
    method: "POST",
    path: "/api/explain",
    summary: "What would happen if this caller asked this agent to call this tool. Nothing runs",
    body: Situation.extend({ tool: z.string().min(1).max(128), args: z.record(z.string(), z.unknown()).optional() }),
    response: Explanation,
    exactNumbers: true,
    handle: ({ services, body }) => whatIf(services, body, body.tool, body.args),
  }),
  route({
    method: "POST",
    path: "/api/explain/tools",
    summary: "The same for every tool, without arguments",
    body: Situation,
    response: z.object({ tools: z.array(Explanation.extend({ name: z.string(), effect: z.string() })) }),
    handle: async ({ services, body }) => ({ tools: await whatIfEach(services, body) }),
  }),
];
