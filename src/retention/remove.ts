import { agentEvent, getAgent, toProfile } from "../agents/agents.ts";
import { endGrants } from "../agents/grants.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { recordEvent } from "../audit/events.ts";
import { agentLink, type Link, personLink } from "../authority/chain.ts";
import { type Agent, Prisma } from "../db/generated/client.ts";
import { lockCaller, lockTeam } from "../db/locks.ts";
import type { Tx } from "../db/store.ts";
import { cancelDecisions } from "../decisions/choose.ts";
import { Problem } from "../input/problem.ts";
import { jobEvent } from "../jobs/audit.ts";
import { noteEvent } from "../knowledge/notes.ts";
import { endLogins } from "../logins/logins.ts";
import { pauseJobs } from "../outbox/pause-jobs.ts";
import { getPerson, keepAnOwner, personEvent } from "../people/people.ts";
import { endPreapprovals, subjectsOfJobs } from "../preapprovals/preapprovals.ts";
import { listRestrictions } from "../rules/own-agent.ts";
import { deletePolicies, dropApprover, storePolicy } from "../rules/policies.ts";
import { cancelled, endRuns } from "../runs/end.ts";
import type { Listeners } from "../runs/engine.ts";

export async function removeAgent(tx: Tx, listeners: Listeners, id: string, by?: string): Promise<void> {
  await lockTeam(tx);
  const agent = await tx.db.agent.findUnique({ where: { id }, select: { personId: true } });
  if (!agent) throw new Problem("missing", `There is no agent "${id}".`);
  if (agent.personId)
    throw new Problem("conflict", `${id} is the agent of ${agent.personId}, and goes only when they do.`);
  await deleteAgent(tx, listeners, id, by);
}

async function deleteAgent(tx: Tx, listeners: Listeners, id: string, by?: string): Promise<void> {
  const before = await getAgent(tx.db, id);
  await deleteNotes(tx, { agentId: id }, by);
  await tx.db.agent.deleteMany({ where: { id } });
  // Its policies go with it, so the next agent of this name must not inherit its rows, skills or its conversations.
  await dropRows(tx, id, by);
  await takeSkills(tx, id, by);
  await tx.db.session.updateMany({ where: { agentId: id, current: true }, data: { current: false } });
  await endGrants(tx, { OR: [{ agentId: id }, { via: { has: id } }, { rows: { has: id } }] }, "grant_revoked", by);
  await deletePolicies(tx, { scope: agentLink(id) }, by);
  const jobs = await subjectsOfJobs(tx.db, { agentId: id });
  await endPreapprovals(tx, { OR: [{ agentId: id }, { subject: { in: jobs } }] }, "agent deleted", by);
  // Runs on the agent itself find it gone, and say so. A parked one is ended now, so that its cards do not linger.
  await endRuns(tx, listeners, { agentId: id, status: "waiting" }, cancelled(`The agent ${id} was deleted.`));
  await pauseJobs(tx, { OR: [{ agentId: id }, { chain: { has: agentLink(id) } }] }, `The agent ${id} was deleted.`, by);
  await recordEvent(tx, agentEvent(id, before, undefined, by));
}

export async function removePerson(tx: Tx, listeners: Listeners, id: string, by?: string): Promise<void> {
  await lockTeam(tx);
  const person = await getPerson(tx.db, id);
  await keepAnOwner(tx, person);
  await forgetCaller(tx, listeners, personLink(id), `team:${id}`, by);
  // A call that waits for its requester first has no card of theirs yet.
  const ahead = await tx.db.approval.findMany({ where: { status: "pending", waitsFor: { has: personLink(id) } } });
  const theirs = [{ decider: personLink(id) }, { key: { in: ahead.map(({ batchId }) => batchId) } }];
  await cancelDecisions(tx, { OR: theirs }, "Its approver was removed.");
  await pauseJobs(tx, { audience: personLink(id) }, `The recipient ${id} was removed.`, by);
  await endLogins(tx, { personId: id }, "person_removed", by);
  await endGrants(tx, { personId: id }, "grant_revoked", by);
  if (person.agent && person.agent !== GRIFFIN) await deleteAgent(tx, listeners, person.agent, by);
  await deletePolicies(tx, { scope: personLink(id) }, by);
  await dropApprover(tx, id, by);
  // Those on griffin are left. They bind everyone who uses it, so they become the owners'.
  for (const left of await listRestrictions(tx.db, id))
    await storePolicy(tx, { ...left, addedBy: undefined }, by, left);
  await endPreapprovals(tx, { giverId: id }, "giver removed", by);
  await tx.db.awaitedReply.deleteMany({ where: { personId: id } });
  await tx.db.outbound.deleteMany({ where: { personId: id } });
  await tx.db.person.delete({ where: { id } });
  await recordEvent(tx, personEvent("person_removed", id, person, undefined, by));
}

/** Stops a root caller's work and deletes what was theirs, so that whoever is given the name next inherits nothing. */
export async function forgetCaller(
  tx: Tx,
  listeners: Listeners,
  root: Link,
  rowName: string,
  by?: string,
): Promise<void> {
  await endConversations(tx, listeners, root, "Its caller was removed.");
  await cancelDecisions(tx, { root }, "Its requester was removed.");
  await eraseWords(tx, root);
  await dropRows(tx, rowName, by);
  await eraseTranscripts(tx, root);
  await tx.db.file.deleteMany({ where: { root } });
  await deleteNotes(tx, { root, status: { not: "approved" } }, by);
  await disownNotes(tx, root, by);
  const jobs = await tx.db.job.findMany({ where: { root } });
  await endPreapprovals(tx, { subject: { in: [root, ...jobs.map(({ id }) => `job:${id}`)] } }, "caller removed", by);
  await tx.db.job.deleteMany({ where: { root } });
  await recordEvent(tx, ...jobs.map((before) => jobEvent("job_deleted", { before }, by)));
}

/** Erases what a person said and was answered. Their lessons, files, notes, jobs and decisions stay. */
export async function eraseHistory(tx: Tx, listeners: Listeners, personId: string): Promise<void> {
  const root = personLink(personId);
  await endConversations(tx, listeners, root, "Its caller erased their history.");
  await eraseTranscripts(tx, root);
  await tx.db.remark.deleteMany({ where: { personId } });
  // The terminal and the console keep their chats here. Cards stay, since some still wait for a tap.
  await tx.db.$executeRaw`
    DELETE FROM outbox WHERE message->>'kind' <> 'card' AND (
      ("personId" = ${personId} AND status <> 'pending') OR "runId" IN (SELECT id FROM runs WHERE root = ${root}))`;
  await recordEvent(tx, { type: "history_erased", person: personId, detail: {} });
}

async function endConversations(tx: Tx, listeners: Listeners, root: Link, why: string): Promise<void> {
  await lockCaller(tx, root);
  // Sessions before runs, as a new message locks them.
  await tx.db.session.updateMany({ where: { root }, data: { current: false, summary: null } });
  await endRuns(tx, listeners, { root }, cancelled(why, { silent: true }));
}

async function eraseTranscripts(tx: Tx, root: Link): Promise<void> {
  await tx.db.entry.deleteMany({ where: { session: { root } } });
  await tx.db.pastMessage.deleteMany({ where: { session: { root } } });
  await tx.db.script.deleteMany({ where: { run: { root } } });
  await tx.db.longResult.deleteMany({ where: { run: { root } } });
  await tx.db.mark.deleteMany({ where: { session: { root } } });
  await tx.db.run.updateMany({ where: { root }, data: { result: null, inbox: [] } });
}

/**
 * What a caller asked and was answered goes with them: their questions, reasons and arguments, on cards too.
 * The arguments of a call that was approved stay, as the record of what was done in the team's name.
 */
async function eraseWords(tx: Tx, root: Link): Promise<void> {
  const erased = { kind: "card", card: { lines: [], outcome: "Cancelled. Its requester was removed." } };
  await tx.db.$executeRaw`
    WITH theirs AS (SELECT id FROM runs WHERE root = ${root}),
    unapproved AS (
      UPDATE approvals SET args = '{}', about = '{}' WHERE "runId" IN (SELECT id FROM theirs) AND status <> 'approved'),
    gone AS (DELETE FROM decisions WHERE root = ${root} RETURNING 'decision:' || id AS key),
    cards AS (SELECT id FROM outbox WHERE "cardKey" IN (SELECT key FROM gone)),
    answers AS (DELETE FROM outbox WHERE "runId" IN (SELECT id FROM theirs))
    UPDATE outbox SET message = ${JSON.stringify(erased)}::jsonb, fallback = NULL
    WHERE coalesce("editOf", id) IN (SELECT id FROM cards)`;
  // A notice to a group does not say whom it was about, so all that were sent go, but for cards that may yet be redrawn.
  await tx.db.$executeRaw`
    DELETE FROM outbox WHERE status <> 'pending'
      AND (channel, chat) IN (SELECT channel, chat FROM sessions WHERE root = ${root} AND audience = 'group')
      AND ("cardKey" IS NULL OR "cardKey" LIKE 'job:%' AND NOT EXISTS (
        SELECT FROM jobs WHERE jobs.id = split_part("cardKey", ':', 2) AND root <> ${root}))`;
}

async function deleteNotes(tx: Tx, where: Prisma.NoteWhereInput, by?: string): Promise<void> {
  const notes = await tx.db.note.findMany({ where });
  await tx.db.note.deleteMany({ where });
  await recordEvent(tx, ...notes.map((before) => noteEvent("note_deleted", { before }, by)));
}

async function disownNotes(tx: Tx, root: Link, by?: string): Promise<void> {
  const notes = await tx.db.note.findMany({ where: { root } });
  await tx.db.note.updateMany({ where: { root }, data: { root: null, edit: Prisma.DbNull } });
  await recordEvent(
    tx,
    ...notes.map((before) => noteEvent("note_edited", { before, note: { ...before, root: null, edit: null } }, by)),
  );
}

async function takeSkills(tx: Tx, agentId: string, by?: string): Promise<void> {
  const skills = await tx.db.note.findMany({ where: { agentId: null, agents: { has: agentId } } });
  await tx.db.$executeRaw`
    UPDATE notes SET agents = array_remove(agents, ${agentId}) WHERE "agentId" IS NULL AND ${agentId} = ANY(agents)`;
  const events = skills.map((before) => {
    const note = { ...before, agents: before.agents.filter((other) => other !== agentId) };
    return noteEvent("skill_given", { before, note }, by);
  });
  await recordEvent(tx, ...events);
}

async function dropRows(tx: Tx, caller: string, by?: string): Promise<void> {
  const rows = await tx.db.$queryRaw<Agent[]>`SELECT * FROM agents WHERE callers ? ${caller}`;
  await tx.db.$executeRaw`UPDATE agents SET callers = callers - ${caller} WHERE callers ? ${caller}`;
  const events = rows.map(toProfile).map((before) => {
    const { [caller]: _, ...callers } = before.callers;
    return agentEvent(before.id, before, { ...before, callers }, by);
  });
  await recordEvent(tx, ...events);
}
