import { GRIFFIN } from "../agents/personal.ts";
import { closeApprovals } from "../approvals/outcome.ts";
import { recordEvent } from "../audit/events.ts";
import { agentLink, idsIn, type Link, personLink } from "../authority/chain.ts";
import { endGrants } from "../company/grants.ts";
import { deletePolicies, dropApprover } from "../company/policies.ts";
import { Problem } from "../config/problem.ts";
import type { Prisma } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
import { notice } from "../outbox/card.ts";
import { usualChat } from "../outbox/chats.ts";
import { cardTo, post } from "../outbox/post.ts";
import { getPerson, keepAnOwner, lockPeople } from "../people/people.ts";
import { cancelProposals } from "../proposals/decide.ts";
import { cancelRuns } from "./cancel.ts";

export async function removeAgent(tx: Tx, id: string, by?: string): Promise<void> {
  await lockPeople(tx);
  const agent = await tx.db.agent.findUnique({ where: { id }, select: { personId: true } });
  if (!agent) throw new Problem("missing", `There is no agent "${id}".`);
  if (agent.personId)
    throw new Problem("conflict", `${id} is the agent of ${agent.personId}, and goes only when they do.`);
  await deleteAgent(tx, id, by);
}

async function deleteAgent(tx: Tx, id: string, by?: string): Promise<void> {
  await tx.db.agent.deleteMany({ where: { id } });
  // Its policies go with it, so the next agent of this name must not inherit its rows or its conversations.
  await dropRows(tx, id);
  await tx.db.session.updateMany({ where: { agentId: id, current: true }, data: { current: false } });
  await endGrants(tx, { OR: [{ agentId: id }, { via: { has: id } }, { rows: { has: id } }] }, "grant_revoked", by);
  await deletePolicies(tx, { scope: agentLink(id) }, by);
  // Runs on the agent itself find it gone, and say so. A parked one is ended now, so that its cards do not linger.
  await cancelRuns(tx, { agentId: id, status: "waiting" }, `The agent ${id} was deleted.`, { tell: true });
  await pauseJobs(tx, { OR: [{ agentId: id }, { chain: { has: agentLink(id) } }] }, `The agent ${id} was deleted.`);
  await recordEvent(tx, { type: "agent_deleted", person: by, detail: { agent: id } });
}

export async function removePerson(tx: Tx, id: string, by?: string): Promise<void> {
  await lockPeople(tx);
  const person = await getPerson(tx.db, id);
  await keepAnOwner(tx, person);
  await forgetCaller(tx, personLink(id), `team:${id}`);
  await closeApprovals(tx, { approverId: id }, "cancelled", "Its approver was removed.");
  await pauseJobs(tx, { deliverTo: id }, `The recipient ${id} was removed.`);
  await cancelProposals(tx, id);
  await endGrants(tx, { personId: id }, "grant_revoked", by);
  if (person.agent && person.agent !== GRIFFIN) await deleteAgent(tx, person.agent, by);
  await deletePolicies(tx, { scope: personLink(id) }, by);
  await dropApprover(tx, id);
  await tx.db.awaitedReply.deleteMany({ where: { personId: id } });
  // In the terminal and the console the outbox is the history, and the chat bears the person's id.
  await tx.db.outbound.deleteMany({ where: { channel: { in: ["terminal", "console"] }, chat: id } });
  await tx.db.person.delete({ where: { id } });
  await recordEvent(tx, { type: "person_removed", person: by, detail: { id } });
}

/** Stops a root caller's work and deletes what was theirs, so that whoever is given the name next inherits nothing. */
export async function forgetCaller(tx: Tx, root: Link, rowName: string): Promise<void> {
  // Sessions before runs, as a new message locks them.
  await tx.db.session.updateMany({ where: { root }, data: { current: false, summary: null } });
  await cancelRuns(tx, { root }, "Its caller was removed.");
  await dropRows(tx, rowName);
  await tx.db.entry.deleteMany({ where: { session: { root } } });
  await tx.db.run.updateMany({ where: { root }, data: { result: null, inbox: [] } });
  await tx.db.file.deleteMany({ where: { root } });
  await tx.db.note.deleteMany({ where: { root, status: { not: "approved" } } });
  await tx.db.note.updateMany({ where: { root }, data: { root: null } });
  await tx.db.job.deleteMany({ where: { root } });
}

async function dropRows(tx: Tx, caller: string): Promise<void> {
  await tx.db.$executeRaw`UPDATE agents SET callers = callers - ${caller} WHERE callers ? ${caller}`;
}

/** Jobs that can no longer work are kept, for their creators to mend or delete. */
async function pauseJobs(tx: Tx, where: Prisma.JobWhereInput, pausedWhy: string): Promise<void> {
  const paused = await tx.db.job.updateManyAndReturn({
    where: { ...where, nextAt: { not: null } },
    data: { nextAt: null, pausedWhy },
    select: { root: true },
  });
  for (const personId of idsIn([...new Set(paused.map(({ root }) => root))], "person")) {
    const to = await usualChat(tx.db, personId);
    if (to) await post(tx, cardTo(to, notice(`${pausedWhy} Your jobs that depend on that are paused: see /jobs.`)));
  }
}
