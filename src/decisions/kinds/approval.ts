// Calls that were held together are a batch, with a row each in the approvals table. Each of their deciders gets one
// card for them. A call runs once all have agreed to it, and one denial ends it.

import * as z from "zod";
import type { Link } from "../../authority/chain.ts";
import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import type { Db, Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import type { Button, Line } from "../../outbox/card.ts";
import { redraw } from "../../outbox/post.ts";
import { type Chooser, whoIsNext } from "../../policy/deciders.ts";
import { type InForce, readPreapprovals, storePreapproval, usePreapprovals } from "../../preapprovals/preapprovals.ts";
import { type PreapprovalRecord, toPreapprovalRecord } from "../../preapprovals/record.ts";
import { audienceName, chatOf } from "../../runs/audience.ts";
import type { Held } from "../../runs/calls/gate.ts";
import { getRun, type Run } from "../../runs/run.ts";
import { scriptOf } from "../../runs/scripts/calls.ts";
import { DAY_MS, HOUR_MS, msAfter } from "../../time/time.ts";
import { aboutOf, batchLines } from "../approving/card.ts";
import { callsCoveredBy, lockRootsOf, preapprovalsFor, toolsByOrigin } from "../approving/covered.ts";
import { type HeldCall, readCalls, recordHeld, waitsForThem } from "../approving/held.ts";
import { batchNotice, describeCalls, describeOutcomes } from "../approving/outcome.ts";
import { boundsOfRest, scriptLines } from "../approving/script.ts";
import { castVote, endUnmade, type Vote } from "../approving/votes.ts";
import type { Choice, Chosen, Decision, Kind } from "../kind.ts";
import { closeDecision, findDecisions, openDecision, redrawDecision } from "../lifecycle.ts";
import { describeDecider } from "../lines.ts";

const SINGLES_PER_TAP = 25;

const Payload = z.object({
  calls: z.array(z.string()),
  /** Which of the calls' deciders this card is for. */
  as: z.string(),
  /** For one call out of a batch: its place there, and the chat that asked for it. */
  single: z.object({ place: z.string(), chat: z.string() }).optional(),
});
type Payload = z.output<typeof Payload>;

const noticeKeyOf = (batchId: string): string => `notice:${batchId}`;

const voting = (voteOf: (input?: string | number) => Vote): Choice<Payload> => ({
  async settle({ tx, decision, by, input }) {
    const vote = voteOf(input);
    await decideCalls(tx, await readCalls(tx.db, decision.payload.calls), by, vote);
    return vote.approved ? "Approved." : "Denied.";
  },
});

export const approval: Kind<Payload> = {
  name: "approval",
  payload: Payload,

  async draw(db, { id, runId, payload }, closing) {
    const calls = await readCalls(db, payload.calls);
    const confirming = payload.as === "requester";
    const all = calls.length > 1 ? " all" : "";
    const which = payload.single?.place ?? (all && `${calls.length} calls`);
    const begun = calls.some(({ waitsFor }) => !waitsFor.includes(payload.as));
    const offers = await offersOn(db, id, calls);
    const buttons: Button[][] = [
      [
        { label: `${confirming ? "Confirm" : "Approve"}${all}`, action: `approve:${id}`, style: "primary" },
        { label: `Deny${all}`, action: `deny:${id}`, style: "danger" },
      ],
      ...offers.buttons.map((button) => [button]),
      [
        ...(all ? [{ label: "One by one", action: `one-by-one:${id}` }] : []),
        { label: "Deny with a reason", action: `deny-why:${id}` },
      ],
    ];
    return {
      title: `${confirming ? "Confirmation" : "Approval"} needed${which && `: ${which}`}`,
      lines: [...(await batchLines(db, await getRun(db, runId ?? ""), calls)), ...offers.lines],
      verbatim: true,
      buttons,
      outcome: begun && !closing ? describeOutcomes(calls) : undefined,
    };
  },

  choices: {
    approve: voting(() => ({ approved: true })),
    deny: voting(() => ({ approved: false })),
    "deny-why": {
      ...voting((reason) => ({ approved: false, reason: String(reason) })),
      prompt: "Why not? Your next message denies it, and goes to the agent as the reason.",
    },
    "approve-rest": { settle: approveTheRest },
    "allow-hour": { settle: allowForAnHour },
    "one-by-one": { settle: sendSingles },
  },

  async lapse(tx, { payload }, { status, outcome }) {
    const calls = (await readCalls(tx.db, payload.calls)).filter((call) => call.status === "pending");
    await dropCalls(tx, calls, status === "expired" ? "expired" : "cancelled", outcome);
  },
};

/** The buttons that allow more calls like a card's, and the lines on the script that those come from. */
export async function offersOn(db: Db, id: string, calls: Approval[]): Promise<{ lines: Line[]; buttons: Button[] }> {
  const [script, canAllow] = [scriptOf(calls[0]?.id ?? ""), !calls.some((call) => aboutOf(call).tapOnly)];
  const rest = script ? [{ label: "Approve the rest", action: `approve-rest:${id}` }] : [];
  return {
    lines: script ? await scriptLines(db, script, canAllow ? calls : []) : [],
    buttons: canAllow ? [...rest, { label: "Allow for an hour", action: `allow-hour:${id}` }] : [],
  };
}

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
  const bounds = boundsOfRest(tx, await getRun(tx.db, decision.runId ?? ""), calls);
  for (const like of toolsByOrigin(calls)) await givePreapproval(tx, { ...bounds, ...like }, by);
  return "Approved, with the rest of this script's calls. /preapprovals ends that sooner.";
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
  for (const like of toolsByOrigin(calls)) await givePreapproval(tx, { ...bounds, ...like }, by);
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
  for (const given of await readPreapprovals(tx.db, { id: row.id }, tx.now)) await letThrough(tx, given, roots);
  const stored = await tx.db.preapproval.findUniqueOrThrow({ where: { id: row.id } });
  return { preapproval: toPreapprovalRecord(stored, tx.now), created };
}

/** Has a pre-approval stand in for its giver's tap on the waiting calls of these callers, while it has uses left. */
async function letThrough(tx: Tx, given: InForce, roots: Link[]): Promise<void> {
  for (const [batchId, covered] of groupBy(await callsCoveredBy(tx, given, roots), (call) => call.batchId)) {
    const ids = (await batchOrder(tx, batchId)).filter((id) => covered.some((call) => call.id === id));
    const paid: Approval[] = [];
    // Read again: confirming an earlier batch applies pre-approvals too, and may have decided these.
    for (const call of await readCalls(tx.db, ids))
      if (waitsForThem(given.giver, call) && (await usePreapprovals(tx, [given]))) paid.push(call);
    if (paid.length > 0) await decideCalls(tx, paid, given.giver, { approved: true, preapproval: given.id });
  }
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
  const deciders = whoIsNext([...new Set(pending.flatMap(({ waitsFor }) => waitsFor))]);
  for (const [place, as] of deciders.entries()) {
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

/** Takes one person's word on those of a batch's calls that wait for it. Needs the lock on the root caller. */
export async function decideCalls(tx: Tx, batch: Approval[], by: Chooser, vote: Vote): Promise<void> {
  const calls = batch.filter((call) => waitsForThem(by, call));
  await castVote(tx, calls, by, vote);
  await followUp(tx, calls);
}

/** For calls of one batch that nobody has denied, and that will not be made. */
export async function dropCalls(
  tx: Tx,
  calls: Approval[],
  status: "expired" | "cancelled",
  why: string,
): Promise<void> {
  await endUnmade(tx, calls, status, why, { reason: why });
  await followUp(tx, calls);
}

const cardsOf = (tx: Tx, batchId: string): Promise<Decision<Payload>[]> =>
  findDecisions(tx.db, approval, { key: batchId });

/** A batch's calls in the order in which they were held, which its longest card has. */
const orderOf = (cards: Decision<Payload>[]): string[] =>
  cards.map(({ payload }) => payload.calls).toSorted((a, b) => b.length - a.length)[0] ?? [];

export const batchOrder = async (tx: Tx, batchId: string): Promise<string[]> => orderOf(await cardsOf(tx, batchId));

/** Brings up to date all that shows these calls of one batch, and asks the others once the requester has had their say. */
export async function followUp(tx: Tx, changed: Approval[]): Promise<void> {
  const [first] = changed;
  const cards = first ? await cardsOf(tx, first.batchId) : [];
  if (!first || cards.length === 0) return;
  const batch = await readCalls(tx.db, orderOf(cards));
  let confirmed = false;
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
    const closing = { status, outcome: describeOutcomes(calls) };
    const last = calls[0]?.deciderId ?? calls[0]?.agreed.at(-1);
    const closed = card.status === "pending" && (await closeDecision(tx, card, closing, last));
    if (!closed) await redrawDecision(tx, card, closing);
    else if (as === "requester" && !single) confirmed = pending.length > 0;
  }
  await redraw(tx, noticeKeyOf(first.batchId), await batchNotice(tx.db, batch));
  if (confirmed) await askTheOthers(tx, first, orderOf(cards));
}

/** Someone who has given a pre-approval while the calls waited for their requester is spared the card. */
async function askTheOthers(tx: Tx, { id, runId }: Approval, order: string[]): Promise<void> {
  const run = await getRun(tx.db, runId);
  for (const given of await preapprovalsFor(tx, run, id)) await letThrough(tx, given, [run.root]);
  const batch = await readCalls(tx.db, order);
  await askNext(
    tx,
    run,
    batch.filter(({ status }) => status === "pending"),
    batch,
  );
}
