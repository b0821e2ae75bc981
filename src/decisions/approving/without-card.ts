// What reaches held calls other than through their card: a route that names them, the end of their run, and their outcome.

import type { Approval, Prisma } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { privateChats } from "../../outbox/chats.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { type Chooser, speaksFor, whoIsNext } from "../../policy/deciders.ts";
import { requesterChat } from "../../runs/calls/end.ts";
import { unknownOutcomeCard } from "../../runs/notices.ts";
import { getRun } from "../../runs/run.ts";
import { batchOrder, decideCalls, dropCalls, followUp } from "../kinds/approval.ts";
import { readCalls, waitsForThem } from "./held.ts";
import type { Vote } from "./votes.ts";

/** Decides one call or one batch, as its card would. Returns the calls' ids. */
export async function decideNamed(
  tx: Tx,
  where: Pick<Prisma.ApprovalWhereInput, "id" | "batchId">,
  by: Chooser,
  vote: Vote,
): Promise<string[]> {
  const named = await tx.db.approval.findMany({ where });
  const held = named.find((call) => waitsForThem(by, call)) ?? named[0];
  const [root] = held?.chain ?? [];
  if (!held || !root) throw new Problem("missing", "There is no such approval.");
  const asked = held.status === "pending" ? whoIsNext(held.waitsFor) : held.deciders;
  if (!asked.some((decider) => speaksFor(by, decider, root)))
    throw new Problem("forbidden", "This is not yours to decide.");
  if (held.status !== "pending") throw new Problem("conflict", `Too late: this was already ${held.status}.`);
  if (held.expiresAt <= tx.now) throw new Problem("conflict", "Too late: this has expired.");
  await lockCaller(tx, root);
  const ids = (await batchOrder(tx, held.batchId)).filter((id) => named.some((call) => call.id === id));
  await decideCalls(tx, await readCalls(tx.db, ids), by, vote);
  return ids;
}

/** For runs that have ended with calls that were approved but had not begun, or whose card could not be read. */
export async function cancelUnbegun(tx: Tx, runIds: string[], why: string): Promise<void> {
  const calls = await tx.db.approval.findMany({
    where: { runId: { in: runIds }, OR: [{ call: { status: "approved" } }, { status: "pending" }] },
  });
  for (const batch of groupBy(calls, ({ batchId }) => batchId).values())
    await dropCalls(tx, batch, "cancelled", `Cancelled. ${why}`);
}

/** The approvers see that a call ran, never what it returned. */
export async function showCallOutcome(tx: Tx, id: string, refusal?: string): Promise<void> {
  const [held] = await tx.db.$queryRaw<
    (Pick<Approval, "batchId" | "runId" | "agreed" | "tool"> & { status: string; isLast: boolean })[]
  >`
    SELECT "batchId", held."runId", agreed, held.tool, calls.status::text, NOT EXISTS (
      SELECT FROM approvals JOIN calls USING (id) WHERE "batchId" = held."batchId" AND calls.status = 'approved') AS "isLast"
    FROM approvals held JOIN calls USING (id) WHERE id = ${id}`;
  if (!held) return;
  if (refusal) await tx.db.approval.update({ where: { id }, data: { status: "refused", reason: refusal } });
  // The cards are drawn once, when the last of the calls that were approved together has been made.
  if (held.isLast)
    await followUp(tx, await tx.db.approval.findMany({ where: { batchId: held.batchId, agreed: { isEmpty: false } } }));
  if (held.status !== "unknown") return;
  // An edit makes no sound, and this needs their attention. The requester has been told.
  const told = await requesterChat(tx.db, await getRun(tx.db, held.runId));
  for (const personId of new Set(held.agreed))
    for (const to of await privateChats(tx.db, personId))
      if (to.person !== told?.person || to.channel !== told?.channel)
        await post(tx, cardTo(to, unknownOutcomeCard(held.tool)));
}
