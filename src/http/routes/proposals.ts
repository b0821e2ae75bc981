import * as z from "zod";
import { Grant, inForce, revokeGrant, toGrant } from "../../company/grants.ts";
import { Problem } from "../../config/problem.ts";
import { ProposalStatus, type Proposal as Row } from "../../db/generated/client.ts";
import { PageQuery, pageArgs, toPage } from "../../db/page.ts";
import { changeOf, Decision, decideProposal } from "../../proposals/decide.ts";
import { personOf } from "../access.ts";
import { Proposal } from "../records.ts";
import { ById, listRoute, route } from "../route.ts";

const toProposal = (row: Row): Proposal =>
  Proposal.parse({
    ...row,
    person: row.personId,
    agent: row.agentId,
    change: changeOf(row),
    decider: row.deciderId,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
  });

const person = z.string().max(64).optional();

export const proposalRoutes = [
  listRoute({
    path: "/api/proposals",
    summary: "List proposed changes",
    query: PageQuery.extend({ status: z.enum(ProposalStatus).optional(), person }),
    plural: "proposals",
    item: Proposal,
    async list({ services, query }) {
      const filter = { status: query.status, personId: query.person };
      return toPage(query, await services.store.db.proposal.findMany(pageArgs(query, filter)), toProposal);
    },
  }),
  route({
    method: "POST",
    path: "/api/proposals/:id/decide",
    summary:
      "Accept a proposal for good, an hour or a day, decline it, or note one that has no change. 409 if it is stale",
    params: ById,
    body: z.strictObject({ decision: Decision }),
    response: Proposal,
    async handle({ services: { store, toolbox }, actor, params: { id }, body }) {
      const ending = await store.transact((tx) => decideProposal(tx, toolbox, id, personOf(actor), body.decision));
      if (ending.status === "stale") throw new Problem("conflict", ending.outcome);
      return toProposal(await store.db.proposal.findUniqueOrThrow({ where: { id } }));
    },
  }),
  listRoute({
    path: "/api/grants",
    summary: "List the grants in force",
    query: PageQuery.extend({ person }),
    plural: "grants",
    item: Grant,
    async list({ services: { store }, query }) {
      const filter = { personId: query.person, ...inForce(store.now()) };
      return toPage(query, await store.db.grant.findMany(pageArgs(query, filter)), toGrant);
    },
  }),
  route({
    method: "DELETE",
    path: "/api/grants/:id",
    summary: "Revoke a grant",
    params: ById,
    handle: ({ services, actor, params }) => services.store.transact((tx) => revokeGrant(tx, params.id, actor.id)),
  }),
];
