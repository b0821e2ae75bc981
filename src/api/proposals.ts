import * as z from "zod";
import { Grant, inForce, revokeGrant, toGrant } from "../agents/grants.ts";
import { personLink } from "../authority/chain.ts";
import type { Decision as Row } from "../db/generated/client.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Db } from "../db/store.ts";
import { choose } from "../decisions/choose.ts";
import { proposal } from "../decisions/kinds/proposal.ts";
import { read, tryRead } from "../decisions/lifecycle.ts";
import { personOf } from "../http/access.ts";
import { ById, listRoute, route } from "../http/route.ts";
import { Problem } from "../input/problem.ts";
import { asChooser } from "../policy/deciders.ts";
import { Proposal, ProposalChoice } from "./records.ts";

async function toProposal(db: Db, row: Row): Promise<Proposal> {
  const decision = read(proposal, row);
  const { personId, agentId, tool = null, change = null, ...rest } = decision.payload;
  return Proposal.parse({
    ...row,
    ...rest,
    person: personId,
    agent: agentId,
    tool,
    change,
    card: await proposal.draw(db, decision),
    decider: row.deciderId,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString(),
  });
}

const person = z.string().max(64).optional();

export const proposalRoutes = [
  listRoute({
    path: "/api/proposals",
    summary: "List proposed changes",
    query: PageQuery.extend({ status: Proposal.shape.status.optional(), person }),
    plural: "proposals",
    item: Proposal,
    async list({ services: { store }, query }) {
      const filter = { kind: proposal.name, status: query.status, root: query.person && personLink(query.person) };
      const { items, next } = toPage(query, await store.db.decision.findMany(pageArgs(query, filter)), (row) => row);
      const readable = items.filter((row) => tryRead(proposal, row));
      return { items: readable.map((row) => toProposal(store.db, row)), next };
    },
  }),
  route({
    method: "POST",
    path: "/api/proposals/:id/decide",
    summary:
      "Accept a proposal for good, an hour or a day, decline it, or note one that has no change. 409 if it is stale",
    params: ById,
    body: z.strictObject({ decision: ProposalChoice }),
    response: Proposal,
    async handle({ services, actor, params: { id }, body }) {
      const { store } = services;
      const by = asChooser(personOf(actor));
      const closing = await store.transact((tx) =>
        choose({ tx, services, by }, proposal, `proposal:${body.decision}`, id),
      );
      if (closing.status === "stale") throw new Problem("conflict", closing.outcome);
      return toProposal(store.db, await store.db.decision.findUniqueOrThrow({ where: { id } }));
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
    rehearses: true,
    params: ById,
    handle: ({ transact, actor, params }) => transact((tx) => revokeGrant(tx, params.id, actor.id)),
  }),
];
