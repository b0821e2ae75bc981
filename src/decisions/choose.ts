// What can happen to an open decision of any kind: someone chooses, it expires or is cancelled, or it is shown again.

import type { Prisma, Decision as Row } from "../db/generated/client.ts";
import { lockCaller, lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import type { Address } from "../outbox/channel.ts";
import { type Chooser, speaksFor } from "../policy/deciders.ts";
import { cancelled, endRuns } from "../runs/end.ts";
import type { Decisions, Engine, Listeners } from "../runs/engine.ts";
import { recordPreapproved, recordRefused } from "./approving/held.ts";
import { cancelUnbegun, showCallOutcome } from "./approving/without-card.ts";
import type { Chosen, Closing, Decision, Kind } from "./kind.ts";
import { admission } from "./kinds/admission.ts";
import { allowance, askAfterRefusal } from "./kinds/allowance.ts";
import { approval, dropCalls, holdForApproval } from "./kinds/approval.ts";
import { alertOfBudget, budget } from "./kinds/budget.ts";
import { jobLogins } from "./kinds/job-logins.ts";
import { labels } from "./kinds/labels.ts";
import { proposal } from "./kinds/proposal.ts";
import { question } from "./kinds/question.ts";
import { review } from "./kinds/review.ts";
import { signIn } from "./kinds/sign-in.ts";
import { closeDecision, closeUnreadable, read, sendCopies, stillOpen, tooManyCards, tryRead } from "./lifecycle.ts";

export const KINDS: Kind[] = [
  approval,
  question,
  proposal,
  admission,
  review,
  budget,
  allowance,
  signIn,
  jobLogins,
  labels,
];

const EXPIRED_PER_SWEEP = 50;

/** Gives nothing if its kind is unknown, too. */
export function readAny(row: Row): Decision | undefined {
  const kind = KINDS.find(({ name }) => name === row.kind);
  return kind && tryRead(kind, row);
}

/** Whatever changes a decision takes this lock first. */
const lockFor = (tx: Tx, { root, runId }: Row): Promise<void> => (root && runId ? lockCaller(tx, root) : lockTeam(tx));

/** Throws a `Problem` unless the decision is open and theirs. It then stays open until the transaction ends. */
export async function openFor<Payload>(
  tx: Tx,
  kind: Kind<Payload>,
  id: string,
  by: Chooser,
): Promise<Decision<Payload>> {
  const seen = await tx.db.decision.findFirst({ where: { id, kind: kind.name } });
  if (!seen) throw new Problem("missing", `There is no such ${kind.name}.`);
  if (!speaksFor(by, seen.decider, seen.root)) throw new Problem("forbidden", "This is not yours to decide.");
  await lockFor(tx, seen);
  const row = await tx.db.decision.findUniqueOrThrow({ where: { id } });
  if (row.status !== "pending") throw new Problem("conflict", `Too late: this was already ${row.status}.`);
  if (row.expiresAt && row.expiresAt <= tx.now) throw new Problem("conflict", "Too late: this has expired.");
  return read(kind, row);
}

/** The first choice counts. */
export async function choose<Payload>(
  { tx, services, by, input, at }: Omit<Chosen<Payload>, "decision">,
  kind: Kind<Payload>,
  verb: string,
  id: string,
): Promise<Closing> {
  const decision = await openFor(tx, kind, id, by);
  const settled = await kind.choices[verb]?.settle({ tx, services, decision, by, input, at });
  if (settled === undefined) throw new Problem("invalid", "There is no such choice.");
  if (typeof settled === "string") return { status: "pending", outcome: settled };
  await closeDecision(tx, decision, settled, by.personId);
  return settled;
}

/** Closes the open decisions that match, since nobody will decide them. Returns the ones that it closed. */
export async function cancelDecisions(tx: Tx, where: Prisma.DecisionWhereInput, why: string): Promise<Row[]> {
  const rows = await tx.db.decision.findMany({
    where: { AND: [where, { status: "pending" }] },
    orderBy: { root: "asc" },
  });
  for (const row of rows) await lapse(tx, row, { status: "cancelled", outcome: `Cancelled. ${why}` });
  return rows;
}

/** One that fails holds up no other. */
export async function expireDecisions(engine: Listeners & Pick<Engine, "store" | "log">): Promise<void> {
  const { store, log } = engine;
  const where = { status: "pending", expiresAt: { lte: store.now() } };
  for (const row of await store.db.decision.findMany({ where, take: EXPIRED_PER_SWEEP }))
    await store
      .transact((tx) => expire(tx, engine, row))
      .catch((error: unknown) => log.warn({ error, decision: row.id }, "decision_not_expired"));
}

async function expire(tx: Tx, listeners: Listeners, row: Row): Promise<void> {
  // Only its kind could tell the run which calls are over, so the run would wait for ever.
  if (row.runId && !readAny(row))
    await endRuns(tx, listeners, { id: row.runId }, cancelled("A card that it waited for can no longer be read."));
  await lapse(tx, row, { status: "expired", outcome: "Expired. Nobody decided within 24 hours." });
}

/** Closes a decision that nobody made. */
async function lapse(tx: Tx, row: Row, closing: Closing): Promise<void> {
  const decision = readAny(row);
  await lockFor(tx, row);
  if (!decision) await closeUnreadable(tx, row.id, closing);
  else if (await closeDecision(tx, decision, closing)) await decision.kind.lapse?.(tx, decision, closing);
}

export const theirsToDecide = ({ link, isOwner }: Chooser, now: Date): Prisma.DecisionWhereInput => ({
  ...stillOpen(now),
  decider: { in: isOwner ? [link, "owners"] : [link] },
});

/** Sends fresh copies of the oldest cards of some kinds that wait for someone. Returns how many wait in all. */
export async function showWaiting(tx: Tx, kinds: Kind[], by: Chooser, to: Address, most: number): Promise<number> {
  const where = { kind: { in: kinds.map(({ name }) => name) }, ...theirsToDecide(by, tx.now) };
  const rows = await tx.db.decision.findMany({ where, orderBy: { createdAt: "asc" } });
  const waiting = rows.flatMap((row) => readAny(row) ?? []);
  for (const decision of waiting.slice(0, most)) await sendCopies(tx, decision, [to]);
  return waiting.length;
}

/** The action that a reply to one of Deputy's messages completes, if that is a card that takes replies. */
export async function actionOfReply(
  db: Db,
  { channel, chat }: Address,
  messageId: string,
): Promise<string | undefined> {
  const [row] = await db.$queryRaw<Row[]>`
    SELECT decisions.* FROM outbox JOIN decisions ON decisions.id = substring("cardKey" FROM '^decision:(.*)')
    WHERE channel = ${channel} AND chat = ${chat} AND ${messageId} = ANY("messageIds") ORDER BY outbox.id DESC LIMIT 1`;
  const choices = (row && readAny(row)?.kind.choices) ?? {};
  const verb = Object.keys(choices).find((name) => choices[name]?.takesReplies);
  return row && verb && `${verb}:${row.id}`;
}

export const DECISIONS: Decisions = {
  refusal: tooManyCards,
  hold: holdForApproval,
  supersede: (tx, held) =>
    dropCalls(tx, [held], "cancelled", "Cancelled, since an identical call that needs no approval takes its place."),
  alertOfBudget,
  recordPreapproved,
  async recordRefused(tx, run, call, jobId) {
    await recordRefused(tx, run, call);
    if (jobId) await askAfterRefusal(tx, jobId, call);
  },
  showOutcome: showCallOutcome,
  async cancel(tx, runIds, why) {
    await cancelDecisions(tx, { runId: { in: runIds } }, why);
    await cancelUnbegun(tx, runIds, why);
  },
};
