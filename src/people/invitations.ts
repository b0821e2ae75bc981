import { hash, randomBytes } from "node:crypto";
import { changesOf } from "../audit/changes.ts";
import { recordEvent } from "../audit/events.ts";
import type { Invitation as Row } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { OWN_CHANNELS } from "../outbox/channel.ts";
import { clip } from "../text/text.ts";
import { HOUR_MS, msAfter } from "../time/time.ts";
import { firstOwnerId, getPerson, personEvent, savePerson, setIdentity } from "./people.ts";
import type { Person } from "./person.ts";

/** `owner` is the first owner's, printed at start. `link` adds a second messenger to the person who asked for it. */
export type Invitation = { kind: "owner" } | { kind: "member" | "link"; issuerId: string };

export const INVITATION_HOURS = { owner: 24, member: 72, link: 1 };

export interface Newcomer {
  channel: string;
  userId: string;
  name: string;
}

const digest = (code: string): string => hash("sha256", code.trim().toLowerCase());

/** The start of the code's hash ties an invitation's events together. */
function audit(tx: Tx, type: string, { id, kind, issuerId, expiresAt }: Row, person?: string | null): Promise<void> {
  const terms = { kind, issuer: issuerId, expiresAt };
  const [before, after] = type === "invitation_issued" ? [undefined, terms] : [terms, undefined];
  const changes = changesOf(before, after, Object.keys(terms));
  return recordEvent(tx, { type, person, detail: { invitation: id.slice(0, 20), changes } });
}

/** Returns the one-use code, which is stored only as a hash. */
export async function invite(tx: Tx, invitation: Invitation): Promise<string> {
  const code = randomBytes(16).toString("hex");
  const expiresAt = msAfter(tx.now, INVITATION_HOURS[invitation.kind] * HOUR_MS);
  const row = await tx.db.invitation.create({ data: { ...invitation, id: digest(code), expiresAt } });
  await audit(tx, "invitation_issued", row, row.issuerId);
  return code;
}

/** An owner who has only ever used the terminal still needs the owner's invitation. */
export async function hasOwnerOnMessenger(db: Db): Promise<boolean> {
  return (await db.identity.count({ where: { channel: { notIn: OWN_CHANNELS }, person: { role: "owner" } } })) > 0;
}

export async function kindOfInvitation(db: Db, code: string): Promise<string | undefined> {
  return (await db.invitation.findUnique({ where: { id: digest(code) } }))?.kind;
}

export async function revokeInvitation(tx: Tx, code: string): Promise<void> {
  const [row] = await tx.db.$queryRaw<Row[]>`DELETE FROM invitations WHERE id = ${digest(code)} RETURNING *`;
  if (row) await audit(tx, "invitation_revoked", row);
}

export async function redeem(tx: Tx, code: string, newcomer: Newcomer, builtIns: string[]): Promise<Person> {
  await lockTeam(tx);
  const id = digest(code);
  const invitation = await tx.db.invitation.findUnique({ where: { id }, include: { issuer: true } });
  const lapsed =
    !invitation ||
    invitation.expiresAt <= tx.now ||
    (invitation.kind === "owner" && (await hasOwnerOnMessenger(tx.db))) ||
    (invitation.kind === "member" && invitation.issuer?.role !== "owner");
  if (lapsed)
    throw new Problem("missing", "That invitation is not valid: it was used, or it expired. Ask for a new one.");
  await tx.db.invitation.delete({ where: { id } });

  const { kind, issuerId } = invitation;
  const knownId = kind === "link" ? issuerId : kind === "owner" ? await firstOwnerId(tx.db) : undefined;
  if (knownId && (await tx.db.identity.count({ where: { personId: knownId, channel: newcomer.channel } })))
    throw new Problem(
      "conflict",
      "That code is for linking another messenger. Its person already has an account here.",
    );
  const person = knownId
    ? await linkAccount(tx, await getPerson(tx.db, knownId), newcomer, knownId)
    : await enrol(tx, newcomer, kind === "owner" ? "owner" : "member", builtIns, issuerId ?? undefined);
  await audit(tx, "invitation_used", invitation, person.id);
  return person;
}

async function linkAccount(tx: Tx, before: Person, { channel, userId }: Newcomer, by?: string): Promise<Person> {
  await setIdentity(tx, before.id, channel, userId);
  const person = await getPerson(tx.db, before.id);
  await recordEvent(tx, personEvent("identity_linked", person.id, before, person, by));
  return person;
}

/** Makes a person of someone who is known only by a channel's id and a name. */
export async function enrol(
  tx: Tx,
  newcomer: Newcomer,
  role: Person["role"],
  builtIns: string[],
  by?: string,
): Promise<Person> {
  await lockTeam(tx);
  const name = clip(newcomer.name.replace(/\s+/g, " ").trim(), 200) || "Someone";
  const slug =
    name
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]+/)?.[0]
      .slice(0, 24) ?? "person";
  // Never the bare name: a row or a policy may already wait for "alice", and anyone can call themselves Alice.
  const id = `${slug}-${newId().slice(0, 6)}`;
  const { person, created } = await savePerson(tx, { id, name, role }, builtIns, by);
  if (!created) throw new Error("a generated id was taken");
  return linkAccount(tx, person, newcomer, by);
}
