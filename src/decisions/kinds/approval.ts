// Calls that were held together are a batch, with a row each in the approvals table. Each of their deciders gets one
// card for them. A call runs once all have agreed to it, and one denial ends it.

import * as z from "zod";
import { recordEvent } from "../../audit/events.ts";
import type { Approval, Prisma } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import type { Button } from "../../outbox/card.ts";
import { privateChats } from "../../outbox/chats.ts";
import { cardTo, post, redraw } from "../../outbox/post.ts";
import { type Chooser, speaksFor, whoIsNext } from "../../policy/deciders.ts";
import { OUTSIDE, typedMarks } from "../../policy/marks.ts";
import { storePreapproval, usePreapprovals } from "../../preapprovals/preapprovals.ts";
import { type PreapprovalRecord, toPreapprovalRecord } from "../../preapprovals/record.ts";
import { audienceName, chatOf } from "../../runs/audience.ts";
import { endCall } from "../../runs/calls/end.ts";
import type { Held } from "../../runs/calls/gate.ts";
import { tellRun } from "../../runs/inbox.ts";
import { unknownOutcomeCard } from "../../runs/notices.ts";
import { getRun, type Run, runEvent } from "../../runs/run.ts";
import { scriptOf } from "../../runs/scripts/calls.ts";
import { clip } from "../../text/text.ts";
import { DAY_MS, HOUR_MS, msAfter } from "../../time/time.ts";
import { aboutOf, batchLines } from "../approving/card.ts";
import { callsCoveredBy, lockRootsOf } from "../approving/covered.ts";
import { type HeldCall, readCalls, recordHeld, waitsForThem } from "../approving/held.ts";
import { batchNotice, describeCalls, describeOutcomes } from "../approving/outcome.ts";
import { allowRest, scriptLines } from "../approving/script.ts";
import type { Choice, Chosen, Decision, Kind } from "../kind.ts";
import { closeDecision, findDecisions, openDecision, redrawDecision } from "../lifecycle.ts";
import { describeDecider } from "../lines.ts";

const MAX_REASON_CHARS = 2000;
const SINGLES_PER_TAP = 25;

const Payload = z.object({
  calls: z.array(z.string()),
  /** Which of the calls' deciders this card is for. */
  as: z.string(),
  /** For one call out of a batch: its place there, and the chat that asked for it. */
  single: z.object({ place: z.string(), chat: z.string() }).optional(),
});
type Payload = z.output<typeof Payload>;

type Verdict = { approved: true; preapproval?: string } | { approved: false; reason?: string };

const noticeKeyOf = (batchId: string): string => `notice:${batchId}`;

const settleAll = (verdictOf: (input?: string | number) => Verdict): Choice<Payload> => ({
  async settle({ tx, decision, by, input }) {
    const verdict = verdictOf(input);
    await decideCalls(tx, await readCalls(tx.db, decision.payload.calls), by, verdict);
    return verdict.approved ? "Approved." : "Denied.";
  },
});

export const approval: Kind<Payload> = {
  name: "approval",
  payload: Payload,

  async draw(db, { id, runId, payload }) {
    const calls = await readCalls(db, payload.calls);
    const confirming = payload.as === "requester";
    const all = calls.length > 1 ? " all" : "";
    const which = payload.single?.place ?? (all && `${calls.length} calls`);
    const begun = calls.some(({ waitsFor }) => !waitsFor.includes(payload.as));
    const [script, canAllow] = [scriptOf(calls[0]?.id ?? ""), !calls.some((call) => aboutOf(call).tapOnly)];
    const buttons: Button[][] = [
      [
        { label: `${confirming ? "Confirm" : "Approve"}${all}`, action: `approve:${id}`, style: "primary" },
        { label: `Deny${all}`, action: `deny:${id}`, style: "danger" },
      ],
      script && canAllow ? [{ label: "Approve the rest", action: `approve-rest:${id}` }] : [],
      canAllow ? [{ label: "Allow for an hour", action: `allow-hour:${id}` }] : [],
      [
        ...(all ? [{ label: "One by one", action: `one-by-one:${id}` }] : []),
        { label: "Deny with a reason", action: `deny-why:${id}` },
      ],
    ];
    return {
      title: `${confirming ? "Confirmation" : "Approval"} needed${which && `: ${which}`}`,
      lines: [
        ...(await batchLines(db, await getRun(db, runId ?? ""), calls)),
        ...(script ? await scriptLines(db, script, canAllow ? calls : []) : []),
      ],
      verbatim: true,
      buttons: buttons.filter((row) => row.length > 0),
      outcome: begun ? await describeOutcomes(db, calls) : undefined,
    };
  },

  choices: {
    approve: settleAll(() => ({ approved: true })),
    deny: settleAll(() => ({ approved: false })),
    "deny-why": {
      ...settleAll((reason) => ({ approved: false, reason: String(reason) })),
      prompt: "Why not? Your next message denies it, and goes to the agent as the reason.",
    },
    "approve-rest": { settle: approveTheRest },
    "allow-hour": { settle: allowForAnHour },
    "one-by-one": { settle: sendSingles },
  },

  async lapse(tx, { payload }, { status, outcome }) {
    const calls = (await readCalls(tx.db, payload.calls)).filter((call) => call.status === "pending");
    await endUnmade(tx, calls, status === "expired" ? "expired" : "cancelled", outcome);
  },
};

/** Approves a card's calls, for someone who is about to allow more like them. */
async function approveBeforeAllowing({ tx, decision, by }: Chosen<Payload>): Promise<HeldCall[]> {
  const calls = (await readCalls(tx.db, decision.payload.calls)).filter((call) => waitsForThem(by, call));
  if (calls.some((call) => aboutOf(call).tapOnly)) throw new Problem("forbidden", "Each such call needs its own tap.");
  await decideCalls(tx, calls, by, { approved: true });
  return calls;
}

async function approveTheRest(chosen: Chosen<Payload>): Promise<string> {
  const { tx, decision, by } = chosen;
  const calls = await approveBeforeAllowing(chosen);
  await allowRest(tx, await getRun(tx.db, decision.runId ?? ""), calls, by);
  return "Approved, with the rest of this script's. /preapprovals ends that sooner.";
}

async function allowForAnHour(chosen: Chosen<Payload>): Promise<string> {
  const { tx, decision, by } = chosen;
  const calls = await approveBeforeAllowing(chosen);
  const run = await getRun(tx.db, decision.runId ?? "");
  const bounds = {
    for: run.root,
    agent: run.agentId,
    audience: audienceName(run.session),
    expiresAt: msAfter(tx.now, HOUR_MS).toISOString(),
  };
  for (const [origin, alike] of groupBy(calls, (call) => aboutOf(call).origin))
    await givePreapproval(tx, { ...bounds, origin, tools: [...new Set(alike.map(({ tool }) => tool))] }, by);
  return "Approved, and allowed for an hour. /preapprovals ends that sooner.";
}

/** Stores a pre-approval, and lets through the waiting calls that it covers. Needs the lock on the team or on its subject. */
export async function givePreapproval(
  tx: Tx,
  record: PreapprovalRecord,
  by: Chooser,
): Promise<{ preapproval: PreapprovalRecord; created: boolean }> {
  const roots = await lockRootsOf(tx, record.for);
  const { row, created } = await storePreapproval(tx, record, by.personId ?? "");
  for (const [batchId, batch] of groupBy(await callsCoveredBy(tx, row.id, roots), (call) => call.batchId)) {
    const order = orderOf(await cardsOf(tx, batchId));
    const paid: HeldCall[] = [];
    for (const call of batch.toSorted((a, b) => order.indexOf(a.id) - order.indexOf(b.id)))
      if (await usePreapprovals(tx, [row])) paid.push(call);
    if (paid.length > 0) await decideCalls(tx, paid, by, { approved: true, preapproval: row.id });
  }
  const stored = await tx.db.preapproval.findUniqueOrThrow({ where: { id: row.id } });
  return { preapproval: toPreapprovalRecord(stored, tx.now), created };
}

/** The batch's own card stays, and goes on to decide whatever is left. */
async function sendSingles({ tx, decision, by, at }: Chosen<Payload>): Promise<string> {
  if (!at) throw new Problem("invalid", "Only a chat can be sent cards.");
  const { root, runId, key, decider, payload } = decision;
  const chat = `${at.channel}:${at.chat}`;
  const sent = (await cardsOf(tx, key)).flatMap((card) =>
    card.payload.single?.chat === chat && card.decider === decider && card.payload.as === payload.as
      ? card.payload.calls
      : [],
  );
  const left = (await readCalls(tx.db, payload.calls)).filter(
    (call) => waitsForThem(by, call) && !sent.includes(call.id),
  );
  for (const { id } of left.slice(0, SINGLES_PER_TAP)) {
    const single = { place: `${payload.calls.indexOf(id) + 1} of ${payload.calls.length}`, chat };
    await openDecision(tx, approval, {
      root,
      runId,
      key,
      decider,
      payload: { calls: [id], as: payload.as, single },
      chats: [at],
    });
  }
  return left.length > SINGLES_PER_TAP
    ? `The next ${SINGLES_PER_TAP} follow. Tap again for more.`
    : "Each has its own card below.";
}

/** Takes calls that all have the same deciders. */
export async function holdForApproval(tx: Tx, run: Run, calls: Held[]): Promise<void> {
  const held = await recordHeld(tx, run, calls);
  await askNext(tx, run, held, held);
}

/** Sends a card for the pending calls of a batch to each decider whose turn has come. */
async function askNext(tx: Tx, run: Run, pending: HeldCall[], batch: HeldCall[]): Promise<void> {
  const [first] = pending;
  if (!first) return;
  // A card that follows the requester's has its own 24 hours.
  if (first.agreed.length > 0) {
    const where = { id: { in: pending.map(({ id }) => id) } };
    await tx.db.approval.updateMany({ where, data: { expiresAt: msAfter(tx.now, DAY_MS) } });
  }
  const at = chatOf(run);
  const waitingKey = noticeKeyOf(first.batchId);
  for (const [place, as] of whoIsNext(first.waitsFor).entries()) {
    const noticed = place > 0 && (await tx.db.outbound.count({ where: { cardKey: waitingKey } })) > 0;
    const waiting = noticed || as === "requester" ? undefined : await batchNotice(tx.db, batch);
    const undelivered = `The approval card for ${describeCalls(pending)} could not be delivered to ${await describeDecider(tx.db, as)}. It stays open for 24 hours, and they can see it with /approvals.`;
    await openDecision(tx, approval, {
      root: run.root,
      runId: run.id,
      key: first.batchId,
      payload: { calls: pending.map(({ id }) => id), as },
      ...(as === "requester" ? { decider: run.root, chats: at && [at] } : { decider: as }),
      requester: { at, waiting, waitingKey, undelivered },
    });
  }
}

/**
 * Gives one person's word on those of a batch's calls that wait for it, in every capacity that they have.
 * An approval only wakes the run, whose gate judges the call again. Needs the lock on the root caller.
 */
async function decideCalls(tx: Tx, batch: HeldCall[], by: Chooser, verdict: Verdict): Promise<void> {
  const calls = batch.filter((call) => waitsForThem(by, call));
  const [first] = calls;
  if (!first) throw new Problem("conflict", "Too late: this was already decided.");
  const deciderId = by.personId;
  if (!verdict.approved) {
    const reason = verdict.reason && clip(verdict.reason, MAX_REASON_CHARS);
    const marks = reason && (by.isOwner || by.link === first.chain[0] ? typedMarks(reason) : [OUTSIDE]);
    const words = `Denied by ${by.name}${reason ? `: ${reason}` : "."}`;
    return endUnmade(tx, calls, "denied", words, { deciderId, reason, marks: marks || [] });
  }

  // The pending calls of a batch that wait for one person may differ in who else has agreed.
  const run = await getRun(tx.db, first.runId);
  const { preapproval } = verdict;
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
    for (const { id } of alike) await tellRun(tx, run.id, { kind: "approved", callId: id }, { awaited: true });
    await tx.db.call.updateMany({ where, data: { status: "approved" } });
  }
  await followUp(tx, calls);
}

/** The same for one call or one batch, named by itself and not by a card. Returns the calls' ids. */
export async function decideNamed(
  tx: Tx,
  where: Pick<Prisma.ApprovalWhereInput, "id" | "batchId">,
  by: Chooser,
  verdict: Verdict,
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
  const ids = orderOf(await cardsOf(tx, held.batchId)).filter((id) => named.some((call) => call.id === id));
  await decideCalls(tx, await readCalls(tx.db, ids), by, verdict);
  return ids;
}

/** Ends calls of one batch that will not be made. */
async function endUnmade(
  tx: Tx,
  calls: Approval[],
  status: "denied" | "expired" | "cancelled",
  words: string,
  { deciderId, reason, marks }: { deciderId?: string; reason?: string; marks?: string[] } = { reason: words },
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
  await followUp(tx, calls);
}

/** For runs that have ended with calls that were approved, but had not begun. */
export async function cancelApproved(tx: Tx, runIds: string[], why: string): Promise<void> {
  const calls = await tx.db.approval.findMany({ where: { runId: { in: runIds }, call: { status: "approved" } } });
  for (const batch of groupBy(calls, ({ batchId }) => batchId).values())
    await endUnmade(tx, batch, "cancelled", `Cancelled. ${why}`);
}

/** The approvers see that a call ran, never what it returned. */
export async function showCallOutcome(tx: Tx, id: string, refusal?: string): Promise<void> {
  const [held] = await readCalls(tx.db, [id]);
  if (!held) return;
  if (refusal) await tx.db.approval.update({ where: { id }, data: { status: "refused", reason: refusal } });
  // The cards are drawn once, when the last of the calls that were approved together has been made.
  if (!(await tx.db.approval.count({ where: { batchId: held.batchId, call: { status: "approved" } } })))
    await followUp(tx, await tx.db.approval.findMany({ where: { batchId: held.batchId, agreed: { isEmpty: false } } }));
  // An edit makes no sound, and this needs their attention.
  for (const personId of held.call.status === "unknown" ? held.agreed : [])
    await post(tx, ...(await privateChats(tx.db, personId)).map((to) => cardTo(to, unknownOutcomeCard(held.tool))));
}

const cardsOf = (tx: Tx, batchId: string): Promise<Decision<Payload>[]> =>
  findDecisions(tx.db, approval, { key: batchId });

/** A batch's calls in the order in which they were held, which its longest card has. */
const orderOf = (cards: Decision<Payload>[]): string[] =>
  cards.map(({ payload }) => payload.calls).toSorted((a, b) => b.length - a.length)[0] ?? [];

/** Brings up to date all that shows these calls of one batch, and asks the others once the requester has had their say. */
async function followUp(tx: Tx, changed: Approval[]): Promise<void> {
  const [first] = changed;
  const cards = first ? await cardsOf(tx, first.batchId) : [];
  if (!first || cards.length === 0) return;
  const batch = await readCalls(tx.db, orderOf(cards));
  for (const card of cards) {
    const { calls: ids, as, single } = card.payload;
    if (!changed.some(({ id }) => ids.includes(id))) continue;
    const calls = batch.filter(({ id }) => ids.includes(id));
    if (calls.some(({ waitsFor }) => waitsFor.includes(as))) {
      await redrawDecision(tx, card);
      continue;
    }
    const pending = calls.filter(({ status }) => status === "pending");
    const status = pending.length > 0 ? "approved" : (calls[0]?.status ?? "cancelled");
    const closing = { status, outcome: await describeOutcomes(tx.db, calls) };
    const last = calls[0]?.deciderId ?? calls[0]?.agreed.at(-1);
    if (!(await closeDecision(tx, card, closing, last))) await redrawDecision(tx, card, closing);
    else if (as === "requester" && !single) await askNext(tx, await getRun(tx.db, first.runId), pending, batch);
  }
  await redraw(tx, noticeKeyOf(first.batchId), await batchNotice(tx.db, batch));
}
