import * as z from "zod";
import type { Prisma } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Db } from "../db/store.ts";
import { givePreapproval } from "../decisions/kinds/approval.ts";
import { type Actor, everyPerson, personOf } from "../http/access.ts";
import type { RecordKind } from "../http/edits.ts";
import { ById, listRoute, route, saved } from "../http/route.ts";
import { Problem } from "../input/problem.ts";
import { asChooser } from "../policy/deciders.ts";
import { checkAgainstTools } from "../policy/known-tools.ts";
import { preapprovalsSeenBy, revokePreapproval } from "../preapprovals/preapprovals.ts";
import { PreapprovalRecord, toPreapprovalRecord } from "../preapprovals/record.ts";
import { warnOf } from "../rules/policies.ts";

async function getFor(db: Db, actor: Actor, id: string, now: Date): Promise<PreapprovalRecord> {
  const row = await db.preapproval.findFirst({ where: { id, ...(await preapprovalsSeenBy(db, actor)) } });
  if (!row) throw new Problem("missing", "There is no such pre-approval.");
  return toPreapprovalRecord(row, now);
}

const record: RecordKind = {
  name: "pre-approval",
  reported: ["used", "status", "warnings"],
  read: ({ db, now }, { actor, id = "" }) => getFor(db, actor, id, now),
};

export const preapprovalRoutes = [
  listRoute({
    path: "/api/preapprovals",
    summary: "List pre-approvals. A member sees those that they gave, and those that are for them",
    access: everyPerson,
    query: PageQuery.extend({ for: z.string().max(100).optional() }),
    plural: "preapprovals",
    item: PreapprovalRecord,
    async list({ services: { store }, actor, query }) {
      const args = pageArgs<Prisma.PreapprovalWhereInput>(
        query,
        { subject: query.for },
        await preapprovalsSeenBy(store.db, actor),
      );
      return toPage(query, await store.db.preapproval.findMany(args), (row) => toPreapprovalRecord(row, store.now()));
    },
  }),
  route({
    method: "POST",
    path: "/api/preapprovals",
    summary:
      "Give a pre-approval in my name, or replace the one with this id. It releases the waiting calls that it covers",
    record,
    body: PreapprovalRecord,
    response: PreapprovalRecord,
    status: 201,
    handle: ({ transact, services, actor, body }) =>
      transact(async (tx) => {
        const known = await services.toolbox.outline(tx.db);
        checkAgainstTools(body, known);
        await lockTeam(tx);
        const { preapproval, created } = await givePreapproval(tx, body, asChooser(personOf(actor)));
        return saved(warnOf(preapproval, known), created);
      }),
  }),
  route({
    method: "GET",
    path: "/api/preapprovals/:id",
    summary: "Get a pre-approval",
    record,
    access: everyPerson,
    params: ById,
    response: PreapprovalRecord,
    async handle({ services: { store, toolbox }, actor, params: { id } }) {
      const found = await getFor(store.db, actor, id, store.now());
      return actor.role === "owner" ? warnOf(found, await toolbox.outline(store.db)) : found;
    },
  }),
  route({
    method: "DELETE",
    path: "/api/preapprovals/:id",
    summary: "Revoke a pre-approval. A member can revoke those that they gave",
    record,
    access: everyPerson,
    params: ById,
    handle: ({ transact, actor, params }) => transact((tx) => revokePreapproval(tx, params.id, actor)),
  }),
];
