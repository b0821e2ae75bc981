import * as z from "zod";
import { decideNamed } from "../decisions/approving/without-card.ts";
import { everyPerson, personOf } from "../http/access.ts";
import { ById, listRoute, route } from "../http/route.ts";
import { asChooser } from "../policy/deciders.ts";
import { ApprovalQuery, ApprovalRecord, getApproval, listApprovals, readApprovals } from "../reports/approvals.ts";

const Decision = z.discriminatedUnion("approved", [
  z.strictObject({ approved: z.literal(true) }),
  z.strictObject({ approved: z.literal(false), reason: z.string().max(2000).optional() }),
]);

export const approvalRoutes = [
  listRoute({
    path: "/api/approvals",
    summary: "List calls that were held, or refused for want of an approver",
    access: everyPerson,
    query: ApprovalQuery,
    plural: "approvals",
    item: ApprovalRecord,
    list: ({ services, actor, query }) => listApprovals(services.store.db, actor, query),
  }),
  route({
    method: "GET",
    path: "/api/approvals/:id",
    summary: "Get an approval",
    access: everyPerson,
    params: ById,
    response: ApprovalRecord,
    handle: ({ services, actor, params }) => getApproval(services.store.db, actor, params.id),
  }),
  route({
    method: "POST",
    path: "/api/approvals/:id/decide",
    summary: "Approve or deny a held call, as its card's buttons do",
    access: everyPerson,
    params: ById,
    body: Decision,
    response: ApprovalRecord,
    handle: ({ services, actor, params, body }) =>
      services.store.transact(async (tx) => {
        await decideNamed(tx, { id: params.id }, asChooser(personOf(actor)), body);
        return getApproval(tx.db, actor, params.id);
      }),
  }),
  route({
    method: "POST",
    path: "/api/approvals/batches/:id/decide",
    summary: "Approve or deny every call of a batch that waits for me",
    access: everyPerson,
    params: ById,
    body: z.strictObject({
      approved: z.boolean(),
      reason: z.string().max(2000).optional(),
      only: z.array(z.string()).max(10_000).optional().describe("The ids of the calls to decide, if not all."),
    }),
    response: z.object({ approvals: z.array(ApprovalRecord) }),
    handle: ({ services, actor, params, body }) =>
      services.store.transact(async (tx) => {
        const ids = await decideNamed(
          tx,
          { batchId: params.id, id: body.only && { in: body.only } },
          asChooser(personOf(actor)),
          body,
        );
        return { approvals: await readApprovals(tx.db, actor, { id: { in: ids } }) };
      }),
  }),
];
