// The approvals table: a row for each call that was held, refused for want of a tap, or let through by a pre-approval.

import { idsIn } from "../../authority/chain.ts";
import type { Approval, CallStatus, Prisma } from "../../db/generated/client.ts";
import type { Db, Tx } from "../../db/store.ts";
import { newId } from "../../input/ids.ts";
import { type Chooser, speaksFor, whoIsNext } from "../../policy/deciders.ts";
import type { Allowed, Held, Judged } from "../../runs/calls/gate.ts";
import { identicalCalls } from "../../runs/calls/repeats.ts";
import type { Run } from "../../runs/run.ts";
import { toColumn } from "../../text/json.ts";
import { DAY_MS, msAfter } from "../../time/time.ts";

export interface HeldCall extends Approval {
  callStatus: CallStatus;
  /** Of whoever denied it, or else of those who have agreed. */
  deciderNames: string[];
}

/** In the order of `ids`, in one statement. Prisma stores a list that was never set as NULL. */
export const readCalls = (db: Db, ids: string[]): Promise<HeldCall[]> => db.$queryRaw`
  SELECT held.*, coalesce(agreed, '{}') AS agreed, calls.status AS "callStatus", ARRAY(
    SELECT name FROM people
    WHERE id = ANY(CASE held.status WHEN 'denied' THEN ARRAY["deciderId"] ELSE agreed END)
    ORDER BY array_position(agreed, id)) AS "deciderNames"
  FROM unnest(${ids}::text[]) WITH ORDINALITY wanted(id, place) JOIN approvals held USING (id) JOIN calls USING (id)
  ORDER BY place`;

/** Whether a call waits for this person's word just now. */
export const waitsForThem = (by: Chooser, { status, waitsFor, chain: [root = ""] }: Approval): boolean =>
  status === "pending" && whoIsNext(waitsFor).some((decider) => speaksFor(by, decider, root));

function rowOf(tx: Tx, run: Run, call: Judged, batchId: string): Prisma.ApprovalCreateManyInput {
  const { id, name: tool, fingerprint, rule, args, about } = call;
  const { id: runId, sessionId, agentId, chain } = run;
  const what = { tool, args: toColumn(args ?? {}), fingerprint, rule, about: about && toColumn(about) };
  const times = { createdAt: tx.now, expiresAt: msAfter(tx.now, DAY_MS) };
  return { id, runId, sessionId, agentId, chain, batchId, ...what, ...times };
}

/** Stores calls as one batch. */
export async function recordHeld(tx: Tx, run: Run, calls: Held[]): Promise<HeldCall[]> {
  const batchId = newId();
  const identical = await identicalCalls(
    tx.db,
    calls.map(({ fingerprint }) => fingerprint),
  );
  // The card warns of anyone's such call, however old, and of one that is on its way just now.
  const lost = identical.filter(({ status }) => status === "started" || status === "unknown");
  await tx.db.approval.createMany({
    data: calls.map((call) => {
      const lostBefore = lost.some(({ fingerprint }) => fingerprint === call.fingerprint) || undefined;
      const row = rowOf(tx, run, { ...call, about: { ...call.about, lostBefore } }, batchId);
      return { ...row, deciders: call.deciders, waitsFor: call.deciders };
    }),
  });
  return readCalls(
    tx.db,
    calls.map(({ id }) => id),
  );
}

export async function recordRefused(tx: Tx, run: Run, call: Judged): Promise<void> {
  await tx.db.approval.createMany({ data: { ...rowOf(tx, run, call, call.id), status: "refused", decidedAt: tx.now } });
}

/** A call that also had a tap has its row already. */
export async function recordPreapproved(tx: Tx, run: Run, call: Allowed): Promise<void> {
  const preapprovals = call.preapprovals?.map(({ id }) => id) ?? [];
  const agreed = idsIn(call.preapprovals?.map(({ giver }) => giver.link) ?? [], "person");
  const decided = { status: "approved" as const, deciderId: agreed[0], decidedAt: tx.now };
  await tx.db.approval.upsert({
    where: { id: call.id },
    create: { ...rowOf(tx, run, call, call.id), ...decided, preapprovals, agreed },
    update: { preapprovals: { push: preapprovals }, agreed: { push: agreed } },
  });
}
