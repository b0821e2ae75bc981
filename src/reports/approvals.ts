import * as z from "zod";
import { idIn, idsIn } from "../authority/chain.ts";
import { Rule } from "../authority/rule.ts";
import { ApprovalStatus, CallStatus, type Prisma } from "../db/generated/client.ts";
import { type Page, PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { Db } from "../db/store.ts";
import { aboutOf, callLines, describeAccount } from "../decisions/approving/card.ts";
import { waitsForThem } from "../decisions/approving/held.ts";
import { Problem } from "../input/problem.ts";
import { Card } from "../outbox/card.ts";
import { asChooser } from "../policy/deciders.ts";
import { fromColumn } from "../text/json.ts";
import { inOrderMade } from "./runs.ts";
import { confinedTo, type Viewer } from "./viewer.ts";

export const ApprovalRecord = z.object({
  id: z.string(),
  tool: z.string(),
  args: z.unknown(),
  title: z.string().nullable().describe("The tool's own title."),
  account: z.string().nullable().describe("Whose account a connected tool uses, in words."),
  audience: z.string().nullable().describe("Who will see the answer: one caller, or a group as `<channel>:<chat>`."),
  lines: Card.shape.lines.describe("The call as a card shows it: its arguments, what it changes and any warning."),
  voices: z.array(z.string()).describe("The other people whose words the agent had read."),
  preapprovals: z.array(z.string()).describe("The pre-approvals that stood in for taps."),
  status: z.enum(ApprovalStatus),
  outcome: z.enum(CallStatus).describe("What became of the call, such as `done`, `failed` or `unknown`."),
  rule: Rule,
  person: z.string().nullable().describe("Who asked, if a person did."),
  agent: z.string(),
  chain: z.array(z.string()),
  run_id: z.string(),
  batch: z.string().describe("Shared by the calls on one card."),
  waitsFor: z.array(z.string()).describe("Who has yet to agree: `requester`, `owners` or `person:<id>`."),
  approver: z.string().nullable().describe("The first person who must agree, if a policy names one."),
  canDecide: z.boolean().describe("Whether it is pending and the viewer's to decide."),
  agreed: z.array(z.string()).describe("The people who approved it, by a tap or a pre-approval."),
  decider: z.string().nullable(),
  reason: z.string().nullable().describe("What came with a denial, or why it was cancelled or refused after all."),
  createdAt: z.iso.datetime(),
  expiresAt: z.iso.datetime(),
  decidedAt: z.iso.datetime().nullable(),
});
export type ApprovalRecord = z.output<typeof ApprovalRecord>;

export const ApprovalQuery = PageQuery.extend({ status: z.enum(ApprovalStatus).optional() });

const include = { call: { select: { status: true } } };

function toRecord(
  row: Prisma.ApprovalGetPayload<{ include: typeof include }>,
  { id = "", role }: Viewer,
): ApprovalRecord {
  const { tool, args, status, chain, reason } = row;
  const about = aboutOf(row);
  return {
    id: row.id,
    tool,
    args: fromColumn(args),
    title: about.title ?? null,
    account: describeAccount(about) ?? null,
    audience: about.audience ?? null,
    lines: callLines(row),
    voices: about.voices ?? [],
    preapprovals: row.preapprovals,
    status,
    outcome: row.call.status,
    rule: Rule.parse(row.rule),
    person: idIn(chain[0] ?? "", "person") ?? null,
    agent: row.agentId,
    chain,
    run_id: row.runId,
    batch: row.batchId,
    waitsFor: row.waitsFor,
    approver: idsIn(row.deciders, "person")[0] ?? null,
    canDecide: waitsForThem(asChooser({ id, name: id, role }), row),
    agreed: row.agreed,
    decider: row.deciderId,
    reason,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
    decidedAt: row.decidedAt?.toISOString() ?? null,
  };
}

/** A member sees what they asked for, and what is theirs to decide. */
export function approvalsSeenBy(viewer: Viewer): Prisma.ApprovalWhereInput {
  const root = confinedTo(viewer);
  return root ? { OR: [{ run: { root } }, { deciders: { has: root } }] } : {};
}

export async function listApprovals(
  db: Db,
  viewer: Viewer,
  query: z.output<typeof ApprovalQuery>,
): Promise<Page<ApprovalRecord>> {
  const args = pageArgs<Prisma.ApprovalWhereInput>(query, { status: query.status }, approvalsSeenBy(viewer));
  const { items, next } = toPage(query, await db.approval.findMany({ ...args, include }), (row) =>
    toRecord(row, viewer),
  );
  return { items: items.sort((a, b) => oldestFirst(b, a)), next };
}

/** Calls that were held together have one time. */
const oldestFirst = (a: ApprovalRecord, b: ApprovalRecord): number =>
  Date.parse(a.createdAt) - Date.parse(b.createdAt) || inOrderMade(a, b);

export async function readApprovals(
  db: Db,
  viewer: Viewer,
  where: Prisma.ApprovalWhereInput,
): Promise<ApprovalRecord[]> {
  const rows = await db.approval.findMany({ where: { AND: [where, approvalsSeenBy(viewer)] }, include });
  return rows.map((row) => toRecord(row, viewer)).sort(oldestFirst);
}

export async function getApproval(db: Db, viewer: Viewer, id: string): Promise<ApprovalRecord> {
  const [record] = await readApprovals(db, viewer, { id });
  if (!record) throw new Problem("missing", "There is no such approval.");
  return record;
}
