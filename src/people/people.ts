import { createOwnAgent, GRIFFIN } from "../agents/personal.ts";
import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import { personLink } from "../authority/chain.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { endLogins } from "../logins/logins.ts";
import { PERSON_PARTS, type Person, type PersonPatch, toPerson } from "./person.ts";

const AUDITED = ["role", "department", "timezone", "telegramId", "slackId", "agent"];

export const personEvent = (type: string, id: string, before?: object, after?: object, by?: string): AuditEvent => ({
  type,
  person: by,
  detail: { id, changes: changesOf(before, after, AUDITED) },
});

export async function getPerson(db: Db, id: string): Promise<Person> {
  const row = await db.person.findUnique({ where: { id }, include: PERSON_PARTS });
  if (!row) throw new Problem("missing", `There is no person "${id}".`);
  return toPerson(row);
}

/** The terminal and the API token act as this person: griffin's while they are an owner, or else the earliest to have joined. */
export async function firstOwner(db: Db): Promise<{ id: string; name: string } | undefined> {
  const [owner] = await db.$queryRaw<{ id: string; name: string }[]>`
    SELECT id, name FROM people WHERE role = 'owner'
    ORDER BY id IS DISTINCT FROM (SELECT "personId" FROM agents WHERE agents.id = ${GRIFFIN}), "createdAt" LIMIT 1`;
  return owner;
}

export const firstOwnerId = async (db: Db): Promise<string | undefined> => (await firstOwner(db))?.id;

/** Whoever has the terminal or the API token of an empty install is its owner. The owner's invitation later adds their messenger. */
export async function firstOwnerOrNew(tx: Tx, builtIns: string[]): Promise<string> {
  await lockTeam(tx);
  const existing = await firstOwnerId(tx.db);
  if (existing) return existing;
  const id = (await tx.db.person.count({ where: { id: "admin" } })) ? `admin-${newId().slice(0, 6)}` : "admin";
  await savePerson(tx, { id, name: "Admin", role: "owner" }, builtIns);
  return id;
}

/** Creates the person with their agent, or changes the fields given on the one with this id. */
export async function savePerson(
  tx: Tx,
  person: Person,
  builtIns: string[],
  by?: string,
): Promise<{ person: Person; created: boolean }> {
  await lockTeam(tx);
  const { id, name, role } = person;
  if (await tx.db.person.count({ where: { id } }))
    return { person: await changePerson(tx, id, person, by), created: false };

  const isFirstOwner = role === "owner" && !(await firstOwnerId(tx.db));
  await tx.db.person.createMany({ data: { id, name, role } });
  await disownPastWork(tx, id);
  await createOwnAgent(tx, { id, name, isFirstOwner }, builtIns, by);
  const added = await apply(tx, id, person);
  await recordEvent(tx, personEvent("person_added", id, undefined, added, by));
  return { person: added, created: true };
}

/** A removed person's runs stay for the owners to see. Someone new with the same id must not take them for their own. */
async function disownPastWork(tx: Tx, id: string): Promise<void> {
  const root = personLink(id);
  await tx.db.$executeRaw`
    WITH runs AS (UPDATE runs SET root = 'former:' || root WHERE root = ${root}),
      usage AS (UPDATE usage SET root = 'former:' || root WHERE root = ${root}),
      decisions AS (UPDATE decisions SET root = 'former:' || root WHERE root = ${root})
    UPDATE approvals SET deciders = array_remove(deciders, ${root}), agreed = array_remove(agreed, ${id})
    WHERE ${root} = ANY(deciders) OR ${id} = ANY(agreed)`;
}

export async function changePerson(tx: Tx, id: string, patch: PersonPatch, by?: string): Promise<Person> {
  await lockTeam(tx);
  const current = await getPerson(tx.db, id);
  if (patch.role === "member") await keepAnOwner(tx, current);
  const person = await apply(tx, id, patch, by);
  await recordEvent(tx, personEvent("person_changed", id, current, person, by));
  return person;
}

/** Refuses to go on if this person is the only owner. */
export async function keepAnOwner(tx: Tx, person: Person): Promise<void> {
  if (person.role === "owner" && (await tx.db.person.count({ where: { role: "owner" } })) === 1) {
    throw new Problem("conflict", `${person.id} is the only owner. Make someone else an owner first.`);
  }
}

async function apply(tx: Tx, id: string, patch: PersonPatch, by?: string): Promise<Person> {
  const { name, role, department, jobDescription, timezone, telegramId, slackId } = patch;
  if (department && !(await tx.db.department.count({ where: { id: department } }))) {
    throw new Problem("invalid", `department: there is no department "${department}"`);
  }
  if (telegramId !== undefined)
    await setIdentity(tx, id, "telegram", telegramId === null ? null : String(telegramId), by);
  if (slackId !== undefined) await setIdentity(tx, id, "slack", slackId, by);
  const data = { name, role, departmentId: department, jobDescription, timezone };
  return toPerson(await tx.db.person.update({ where: { id }, data, include: PERSON_PARTS }));
}

/** A person has at most one identity on each channel, and an identity has one person. */
export async function setIdentity(
  tx: Tx,
  personId: string,
  channel: string,
  userId: string | null,
  by?: string,
): Promise<void> {
  const holder = userId && (await tx.db.identity.findUnique({ where: { channel_userId: { channel, userId } } }));
  if (holder && holder.personId === personId) return;
  if (holder) throw new Problem("conflict", `${channel}Id: ${userId} already belongs to ${holder.personId}`);
  const { count } = await tx.db.identity.deleteMany({ where: { personId, channel } });
  if (count > 0) {
    // Whoever had the old account may have used it to sign in to the console, or to get a code that lets them back in.
    await tx.db.signIn.deleteMany({ where: { personId } });
    await tx.db.invitation.deleteMany({ where: { issuerId: personId } });
    await endLogins(tx, { personId }, "account_replaced", by);
  }
  if (userId) await tx.db.identity.createMany({ data: { personId, channel, userId } });
}
