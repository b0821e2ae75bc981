// What agreeing, denying and lapsing do to held calls and to the run that waits for them. Their cards are redrawn apart.

import { recordEvent } from "../../audit/events.ts";
import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { type Chooser, speaksFor } from "../../policy/deciders.ts";
import { OUTSIDE, typedMarks } from "../../policy/marks.ts";
import { endCall } from "../../runs/calls/end.ts";
import { type News, tellRun } from "../../runs/inbox.ts";
import { getRun, type Run, runEvent } from "../../runs/run.ts";
import { clip } from "../../text/text.ts";

const MAX_REASON_CHARS = 2000;

/** One person's word on held calls. */
export type Vote = { approved: true; preapproval?: string } | { approved: false; reason?: string };

/** Gives one person's word on calls of one batch that wait for it, in every capacity that they have. */
export async function castVote(tx: Tx, calls: Approval[], by: Chooser, vote: Vote): Promise<void> {
  const [first] = calls;
  if (!first) throw new Problem("conflict", "Too late: this was already decided.");
  if (vote.approved) return agree(tx, await getRun(tx.db, first.runId), calls, by, vote.preapproval);
  const reason = vote.reason && clip(vote.reason, MAX_REASON_CHARS);
  const marks = reason && (by.isOwner || by.link === first.chain[0] ? typedMarks(reason) : [OUTSIDE]);
  const words = `Denied by ${by.name}${reason ? `: ${reason}` : "."}`;
  await endUnmade(tx, calls, "denied", words, { deciderId: by.personId, reason, marks: marks || [] });
}

/** The last agreement only wakes the run, whose gate judges the call again. */
async function agree(tx: Tx, run: Run, calls: Approval[], by: Chooser, preapproval?: string): Promise<void> {
  const deciderId = by.personId;
  // The pending calls of a batch that wait for one person may differ in who else has agreed.
  for (const alike of groupBy(calls, ({ waitsFor }) => waitsFor.join()).values()) {
    const where = { id: { in: alike.map(({ id }) => id) } };
    const waitsFor = alike[0]?.waitsFor.filter((decider) => !speaksFor(by, decider, run.root)) ?? [];
    const status = waitsFor.length > 0 ? "pending" : "approved";
    const decided = status === "approved" && { deciderId, decidedAt: tx.now };
    await tx.db.approval.updateMany({
      where,
      data: {
        status,
        waitsFor,
        agreed: { push: deciderId ?? [] },
        preapprovals: { push: preapproval ?? [] },
        ...decided,
      },
    });
    await recordEvent(
      tx,
      ...alike.map(({ id, tool }) =>
        runEvent(run, "approval_decided", { call: id, tool, status, by: deciderId, preapproval }),
      ),
    );
    if (status === "pending") continue;
    const news = alike.map(({ id }): News => ({ kind: "approved", callId: id }));
    await tellRun(tx, run.id, news, { awaited: true });
    await tx.db.call.updateMany({ where, data: { status: "approved" } });
  }
}

/** Ends calls of one batch that will not be made. */
export async function endUnmade(
  tx: Tx,
  calls: Approval[],
  status: "denied" | "expired" | "cancelled",
  words: string,
  { deciderId, reason, marks }: { deciderId?: string; reason?: string; marks?: string[] },
): Promise<void> {
  const [first] = calls;
  if (!first) return;
  const run = await getRun(tx.db, first.runId);
  await tx.db.approval.updateMany({
    where: { id: { in: calls.map(({ id }) => id) } },
    data: { status, reason, deciderId, waitsFor: [], decidedAt: tx.now },
  });
  for (const { id } of calls)
    await endCall(tx, id, { status, marks, text: status === "denied" ? words : `${words} The call was not made.` });
  await recordEvent(
    tx,
    ...calls.map(({ id, tool }) => runEvent(run, "approval_decided", { call: id, tool, status, by: deciderId })),
  );
}
