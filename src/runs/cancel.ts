import { cancelApprovals } from "../approvals/outcome.ts";
import { cancelQuestions } from "../approvals/questions.ts";
import { recordEvent } from "../audit/events.ts";
import type { Prisma } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
import { type Card, notice } from "../outbox/card.ts";
import { addressOf, cardTo, post } from "../outbox/post.ts";
import type { Ending } from "./engine.ts";
import { tellRun } from "./inbox.ts";
import { LIVE, lockTree, RUN_FIELDS, type Run, runEvent } from "./run.ts";
import { cutResult } from "./transcript.ts";

export const failureCard = (reason: string): Card => notice(`I could not finish: ${reason}`);

/**
 * Cancels the live runs that match, with their children, cards and questions. Returns how many matched.
 * Pass `tell` unless the requester did it themselves, so that their message does not go without a word.
 */
export async function cancelRuns(
  tx: Tx,
  where: Prisma.RunWhereInput,
  reason: string,
  { tell = false } = {},
): Promise<number> {
  const live = { AND: [where, { status: { in: LIVE } }] };
  const trees = await tx.db.run.findMany({ where: live, select: { treeId: true }, orderBy: { treeId: "asc" } });
  if (trees.length === 0) return 0;
  for (const treeId of new Set(trees.map((run) => run.treeId))) await lockTree(tx, treeId);

  const cancelled = await tx.db.run.updateManyAndReturn({
    where: live,
    data: { status: "cancelled", result: reason, inbox: [], endedAt: tx.now },
    select: { id: true },
  });
  const runIds = cancelled.map(({ id }) => id);
  const runs = await tx.db.run.findMany({ where: { id: { in: runIds } }, select: RUN_FIELDS });
  await recordEvent(tx, ...runs.map((run) => runEvent(run, "run_ended", { status: "cancelled" })));
  for (const run of runs) await reportToParent(tx, run, { status: "cancelled", text: reason });
  await withdraw(tx, runIds, reason);
  const told = tell ? runs.filter(({ kind }) => kind === "chat") : [];
  await post(tx, ...told.map(({ session }) => cardTo(addressOf(session), failureCard(reason))));
  tx.announce({ topic: "cancelled", runIds });
  return runs.length;
}

/** Ends whatever these runs, which have ended, were waiting for. */
export async function withdraw(tx: Tx, runIds: string[], reason: string): Promise<void> {
  await cancelApprovals(tx, runIds, reason);
  await cancelQuestions(tx, runIds, reason);
  await cancelRuns(tx, { parentId: { in: runIds } }, reason);
}

/** Belongs in the transaction that ends the child. A run ends once, so its parent hears once. */
export async function reportToParent(tx: Tx, child: Run, { status, text }: Ending): Promise<void> {
  const { id, agentId, parentId, callId } = child;
  if (!parentId || !callId) return;
  await tx.db.run.updateMany({ where: { id }, data: { detachAt: null, deadline: null } });
  const call = await tx.db.call.findUnique({ where: { id: callId } });
  const how = { done: "answered", failed: "failed", cancelled: "was cancelled" }[status];
  const report = cutResult(`${agentId} (subtask ${id}) ${how}:\n${text}`);
  await tellRun(
    tx,
    parentId,
    { kind: "outcome", callId, tool: call?.tool ?? "delegate", text: report, isError: status !== "done" },
    { awaited: true },
  );
}
