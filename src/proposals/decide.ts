import * as z from "zod";
import type { Decider } from "../approvals/decide.ts";
import { recordEvent } from "../audit/events.ts";
import { Rule } from "../authority/rule.ts";
import { addGrant, Change, describeChange } from "../company/grants.ts";
import { Problem } from "../config/problem.ts";
import { DAY_MS, HOUR_MS, msAfter } from "../config/time.ts";
import type { Proposal, ProposalStatus } from "../db/generated/client.ts";
import type { Store, Tx } from "../db/store.ts";
import { Card, concluded, notice } from "../outbox/card.ts";
import { usualChat } from "../outbox/chats.ts";
import { cardTo, post, redraw } from "../outbox/post.ts";
import { lockPeople } from "../people/people.ts";
import type { Toolbox } from "../runs/tool.ts";
import { proposalKey } from "./cards.ts";
import { remedyFor } from "./change.ts";

/** `hour` and `day` accept it for that long. `note` is for a proposal that has no change to accept. */
export const Decision = z.enum(["accept", "hour", "day", "decline", "note"]);
export type Decision = z.output<typeof Decision>;

const TERMS = {
  accept: { words: "", lastsMs: undefined },
  hour: { words: " for an hour", lastsMs: HOUR_MS },
  day: { words: " for a day", lastsMs: DAY_MS },
};

export const changeOf = ({ change }: Proposal): Change | null => Change.safeParse(change).data ?? null;

interface Ending {
  status: ProposalStatus;
  /** Shown on every copy of the card, and to the proposer. */
  outcome: string;
  deciderId?: string;
  grantEndsAt?: Date | null;
}

/** The first decision counts. A stale proposal is closed and returned as such: throwing would undo closing it. */
export async function decideProposal(
  tx: Tx,
  toolbox: Toolbox,
  id: string,
  decider: Decider,
  decision: Decision,
): Promise<Ending> {
  if (decider.role !== "owner") throw new Problem("forbidden", "This is not yours to decide.");
  // Changes to people, policies and grants take this lock too, so the target holds still from its check to the commit.
  await lockPeople(tx);
  const proposal = await tx.db.proposal.findUnique({ where: { id } });
  if (!proposal) throw new Problem("missing", "There is no such proposal.");
  if (proposal.status !== "pending") throw new Problem("conflict", `Too late: this was already ${proposal.status}.`);
  if (proposal.expiresAt <= tx.now) throw new Problem("conflict", "Too late: this has expired.");

  const ending: Ending =
    decision === "decline" || decision === "note"
      ? refrain(decider, decision)
      : await accept(tx, toolbox, proposal, decider, decision);
  await close(tx, proposal, { ...ending, deciderId: decider.id });
  return ending;
}

const refrain = ({ name }: Decider, decision: "decline" | "note"): Ending =>
  decision === "note"
    ? { status: "noted", outcome: `Read by ${name}. Nothing was changed.` }
    : { status: "declined", outcome: `Declined by ${name}.` };

async function accept(
  tx: Tx,
  toolbox: Toolbox,
  proposal: Proposal,
  decider: Decider,
  term: keyof typeof TERMS,
): Promise<Ending> {
  const { id, personId, agentId } = proposal;
  const change = changeOf(proposal);
  if (!change) throw new Problem("invalid", "decision: this proposal has no change to accept");
  await tx.db.$executeRaw`SELECT FROM agents WHERE id = ${agentId} FOR NO KEY UPDATE`;
  const now = await remedyFor(tx, toolbox, { ...proposal, rule: Rule.parse(proposal.rule) });
  if (now?.basis !== proposal.basis)
    return { status: "stale", outcome: "Stale: what it would change has changed since, so nothing was applied." };

  const { words, lastsMs } = TERMS[term];
  const expiresAt = lastsMs ? msAfter(tx.now, lastsMs) : null;
  await addGrant(tx, { id, personId, expiresAt }, change, decider.id);
  return { status: "accepted", outcome: `Accepted${words} by ${decider.name}.`, grantEndsAt: expiresAt };
}

/** The caller holds the lock on people, and has seen the proposal pending. */
async function close(tx: Tx, proposal: Proposal, { status, outcome, deciderId, grantEndsAt }: Ending): Promise<void> {
  const { id, personId, agentId, tool } = proposal;
  const change = changeOf(proposal);
  await tx.db.proposal.updateMany({ where: { id }, data: { status, deciderId, decidedAt: tx.now } });
  await redraw(tx, proposalKey(id), concluded(Card.parse(proposal.card), outcome));
  await recordEvent(tx, {
    type: `proposal_${status}`,
    person: deciderId,
    detail: { proposal: id, proposer: personId, agent: agentId, tool, ...change, until: grantEndsAt?.toISOString() },
  });

  const to = status === "cancelled" ? undefined : await usualChat(tx.db, personId);
  const subject = change ? `that you may ${describeChange(change)}` : `about ${tool ?? agentId}`;
  const next = status === "accepted" ? " Ask again to use it." : "";
  if (to) await post(tx, cardTo(to, notice(`Your proposal ${subject}: ${outcome}${next}`)));
}

export async function cancelProposals(tx: Tx, personId: string): Promise<void> {
  for (const proposal of await tx.db.proposal.findMany({ where: { personId, status: "pending" } }))
    await close(tx, proposal, { status: "cancelled", outcome: "Cancelled. Its proposer was removed." });
}

export async function expireProposals(store: Store): Promise<void> {
  const due = { where: { status: "pending" as const, expiresAt: { lte: store.now() } }, take: 50 };
  if (!(await store.db.proposal.findFirst({ where: due.where, select: { id: true } }))) return;
  await store.transact(async (tx) => {
    await lockPeople(tx);
    for (const proposal of await tx.db.proposal.findMany(due))
      await close(tx, proposal, { status: "expired", outcome: "Expired. Nobody decided within 24 hours." });
  });
}
