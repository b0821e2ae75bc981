import { recordEvent } from "../audit/events.ts";
import { Problem } from "../config/problem.ts";
import { clip } from "../config/text.ts";
import type { Approval } from "../db/generated/client.ts";
import type { Db, Tx } from "../db/store.ts";
import { tellRun } from "../runs/inbox.ts";
import { getRun, lockTree, runEvent } from "../runs/run.ts";
import { showOnCard } from "./outcome.ts";

const MAX_REASON_CHARS = 2000;

export interface Decider {
  id: string;
  name: string;
  role: "owner" | "member";
}

export type Decision = { approved: true } | { approved: false; reason?: string };

export const mayDecide = (person: Decider, approverId?: string | null): boolean =>
  approverId ? person.id === approverId : person.role === "owner";

/** Throws a `Problem` unless the approval is open and this person is its approver. */
export async function approvalFor(db: Db, id: string, person: Decider, now: Date): Promise<Approval> {
  const approval = await db.approval.findUnique({ where: { id } });
  if (!approval) throw new Problem("missing", "There is no such approval.");
  if (!mayDecide(person, approval.approverId)) throw new Problem("forbidden", "This is not yours to decide.");
  if (approval.status !== "pending") throw new Problem("conflict", `Too late: this was already ${approval.status}.`);
  if (approval.expiresAt <= now) throw new Problem("conflict", "Too late: this has expired.");
  return approval;
}

/** The first decision counts. It only wakes the run: the worker checks authority and policy again before the call. */
export async function decideApproval(tx: Tx, id: string, person: Decider, decision: Decision): Promise<void> {
  const { runId, tool, card } = await approvalFor(tx.db, id, person, tx.now);
  const run = await getRun(tx.db, runId);
  await lockTree(tx, run.treeId);
  const status = decision.approved ? "approved" : "denied";
  const reason = decision.approved || !decision.reason ? undefined : clip(decision.reason, MAX_REASON_CHARS);
  const { count } = await tx.db.approval.updateMany({
    where: { id, status: "pending" },
    data: { status, reason, deciderId: person.id, decidedAt: tx.now },
  });
  if (count === 0) throw new Problem("conflict", "Too late: this was already decided.");

  const text = `${decision.approved ? "Approved" : "Denied"} by ${person.name}${reason ? `: ${reason}` : "."}`;
  const news = decision.approved
    ? { kind: "approved" as const, callId: id }
    : { kind: "outcome" as const, callId: id, tool, text, isError: true };
  await tellRun(tx, runId, news, { awaited: true });
  // Whoever began to give a reason and then tapped instead means their next message for their agent.
  await tx.db.awaitedReply.deleteMany({ where: { personId: person.id, action: `deny-why:${id}` } });
  await showOnCard(tx, { id, card }, text);
  await recordEvent(tx, runEvent(run, "approval_decided", { call: id, tool, status, by: person.id }));
}
