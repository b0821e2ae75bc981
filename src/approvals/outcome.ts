import { recordEvent } from "../audit/events.ts";
import { MINUTE_MS, msBefore } from "../config/time.ts";
import type { Approval, Call, Prisma } from "../db/generated/client.ts";
import type { Store, Tx } from "../db/store.ts";
import { Card, concluded } from "../outbox/card.ts";
import { privateChats } from "../outbox/chats.ts";
import { addressOf, cardTo, post, redraw } from "../outbox/post.ts";
import { tellRun } from "../runs/inbox.ts";
import { lockTree, RUN_FIELDS, type Run, runEvent } from "../runs/run.ts";
import type { Outcome } from "../runs/tool.ts";
import { approvalKey, unknownOutcomeCard, unstoppedCard } from "./cards.ts";

/** Longer than any outside call may take. */
const ABANDONED_CALL_MS = 11 * MINUTE_MS;

export async function showOnCard(tx: Tx, { id, card }: Pick<Approval, "id" | "card">, outcome: string): Promise<void> {
  await redraw(tx, approvalKey(id), concluded(Card.parse(card), outcome));
}

/** Tells the approver how an approved call came out. They see that it ran, never what it returned. */
export async function showOutcome(tx: Tx, callId: string, outcome: Outcome): Promise<void> {
  const approval = await tx.db.approval.findUnique({ where: { id: callId } });
  if (!approval?.deciderId) return;
  const decider = await tx.db.person.findUnique({ where: { id: approval.deciderId }, select: { name: true } });
  const how =
    outcome.kind === "refused"
      ? `It did not run. ${outcome.rule.text}`
      : { result: "Done.", parked: "Started.", error: "It ran and failed.", unknown: "Outcome unknown." }[outcome.kind];
  await showOnCard(tx, approval, `Approved by ${decider?.name ?? approval.deciderId}. ${how}`);
  if (outcome.kind === "refused")
    await tx.db.approval.updateMany({ where: { id: callId }, data: { status: "refused" } });
  if (outcome.kind === "unknown") {
    // An edit makes no sound, and this needs their attention.
    const chats = await privateChats(tx.db, approval.deciderId);
    await post(tx, ...chats.map((to) => cardTo(to, unknownOutcomeCard(approval.tool))));
  }
}

/** Closes the pending approvals that match. A run that is still live hears that its call was not made. */
export async function closeApprovals(
  tx: Tx,
  where: Prisma.ApprovalWhereInput,
  status: "expired" | "cancelled",
  why: string,
): Promise<void> {
  const pending = await tx.db.approval.findMany({
    where: { ...where, status: "pending" },
    include: { run: { select: RUN_FIELDS } },
    orderBy: { run: { treeId: "asc" } },
    take: status === "expired" ? 50 : undefined,
  });
  for (const { run, ...approval } of pending) {
    const { id, tool } = approval;
    await lockTree(tx, run.treeId);
    const { count } = await tx.db.approval.updateMany({
      where: { id, status: "pending" },
      data: { status, decidedAt: tx.now },
    });
    if (count === 0) continue;
    const text = `${status === "expired" ? "Expired" : "Cancelled"}. ${why}`;
    await tellRun(
      tx,
      run.id,
      { kind: "outcome", callId: id, tool, text: `${text} The call was not made.`, isError: true },
      { awaited: true },
    );
    await showOnCard(tx, approval, text);
    await recordEvent(tx, runEvent(run, "approval_decided", { call: id, tool, status }));
  }
}

/** For runs that have ended. That includes a call that was approved but had not yet begun. */
export async function cancelApprovals(tx: Tx, runIds: string[], why: string): Promise<void> {
  const unbegun = await tx.db.call.findMany({
    where: { runId: { in: runIds }, status: "waiting" },
    select: { id: true },
  });
  const ids = unbegun.map(({ id }) => id);
  if (ids.length === 0) return;
  await tx.db.approval.updateMany({ where: { id: { in: ids }, status: "approved" }, data: { status: "pending" } });
  await closeApprovals(tx, { id: { in: ids } }, "cancelled", why);
}

export async function expireApprovals(store: Store): Promise<void> {
  const where = { expiresAt: { lte: store.now() } };
  if (!(await store.db.approval.findFirst({ where: { ...where, status: "pending" }, select: { id: true } }))) return;
  await store.transact((tx) => closeApprovals(tx, where, "expired", "Nobody decided within 24 hours."));
}

/** Outside calls whose run ended and whose worker never came back to say how they went. */
export async function sweepLostCalls(store: Store): Promise<void> {
  const before = msBefore(store.now(), ABANDONED_CALL_MS);
  const lost = await store.db.call.findMany({
    where: { status: "started", createdAt: { lt: before }, run: { endedAt: { not: null } } },
    include: { run: { select: RUN_FIELDS } },
  });
  for (const call of lost) await closeStrandedCall(store, call.run, call, { kind: "unknown", text: "" });
}

/** A run's end cannot undo an outside call that had begun, so its requester and approver still learn how it came out. */
export function closeStrandedCall(
  store: Store,
  run: Run,
  { id, tool }: Pick<Call, "id" | "tool">,
  outcome: Outcome,
): Promise<void> {
  const status = outcome.kind === "result" ? "done" : outcome.kind === "error" ? "failed" : "unknown";
  return store.transact(async (tx) => {
    await lockTree(tx, run.treeId);
    // A run that was only taken over settles the call itself.
    const { count } = await tx.db.call.updateMany({
      where: { id, status: "started", run: { endedAt: { not: null } } },
      data: { status },
    });
    if (count === 0) return;
    await showOutcome(tx, id, outcome);
    const card = status === "unknown" ? unknownOutcomeCard(tool) : unstoppedCard(tool, status);
    await post(tx, cardTo(addressOf(run.session), card));
    await recordEvent(tx, runEvent(run, "tool_ended", { call: id, tool, outcome: outcome.kind }));
  });
}
