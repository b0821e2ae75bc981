// Notes for a team. A note is its writer's alone until an owner approves it. `search.ts` finds those that fit a request.
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import { idIn, type Link, personLink } from "../authority/chain.ts";
import { type Note, Prisma } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { searchVector } from "./search.ts";

const MAX_UNREVIEWED = 500;

export const NoteText = z.strictObject({
  title: z.string().trim().min(1).max(200),
  body: z.string().trim().min(1).max(20_000),
});

/** All that an owner reviews. Only a skill has a description. */
const StoredText = z.object({ title: z.string(), body: z.string(), description: z.string().optional() });

type NoteText = z.output<typeof StoredText>;
/** Only an owner's saving of a skill, which is approved at once, gives `files` and `root`. */
type Edit = Partial<NoteText> & { expiresAt?: Date | null; files?: Record<string, string>; root?: Link | null };

/** A note before and after an operation. */
export interface NoteChange {
  before?: Note;
  note: Note;
  /** What an owner has just said of its latest text. */
  verdict?: "approved" | "denied";
}

/** What a review is of: the edit that waits beside an approved text, or else the note's only text. */
export const latestText = (note: Note): NoteText =>
  note.edit
    ? StoredText.parse(note.edit)
    : { title: note.title, body: note.body, description: note.description ?? undefined };

export const awaitsReview = (note: Note): boolean => note.status === "pending" || note.edit !== null;

/** Owners read a note to review it, and while it is shared. Once denied, it is its writer's alone. */
export const readableBy = (owner?: string): Prisma.NoteWhereInput => ({
  OR: [{ status: { not: "denied" } }, { root: null }, ...(owner ? [{ root: personLink(owner) }] : [])],
});

/** The notes whose latest text has this status. */
export function withStatus(status: Note["status"]): Prisma.NoteWhereInput {
  const edited = { edit: { not: Prisma.DbNull } };
  return status === "pending" ? { OR: [{ status }, edited] } : { status };
}

export async function getNote(db: Db, id: string, among?: Prisma.NoteWhereInput): Promise<Note> {
  const note = await db.note.findFirst({ where: { id, ...among } });
  if (!note) throw new Problem("missing", "There is no such note. It may have been deleted.");
  return note;
}

/** One caller's new notes go one at a time, so that a title stays theirs for one note. */
export const lockNotesOf = (tx: Tx, root: Link): Promise<void> => lock(tx, `notes:${root}`);

export async function lockNote(tx: Tx, id: string): Promise<Note> {
  await tx.db.$executeRaw`SELECT FROM notes WHERE id = ${id} FOR UPDATE`;
  return getNote(tx.db, id);
}

const AUDITED = ["status", "expiresAt", "agents", "writer"];

const audited = (note: Note): object => ({
  ...latestText(note),
  files: note.files,
  writer: note.root,
  agents: note.agentId ? undefined : note.agents,
  status: awaitsReview(note) ? "pending" : note.status,
  expiresAt: note.expiresAt,
});

/** Without `note`, it was deleted. */
export function noteEvent(
  type: string,
  { before, note, verdict }: NoteChange | { before: Note; note?: undefined; verdict?: undefined },
  person?: string,
): AuditEvent {
  const { id, agentId, revision, status, title } = note ?? before;
  const changes = changesOf(before && audited(before), note && audited(note), AUDITED);
  // A skill is known only by its name, which is a model's own text until an owner has shared it.
  const skill = !agentId && [status, before?.status].includes("approved") ? title : undefined;
  return { type, person, detail: { note: id, skill, agent: agentId, revision, verdict, changes } };
}

async function index(tx: Tx, note: Note): Promise<void> {
  // A skill is found by its name, never by a search.
  if (note.agentId) await tx.db.$executeRaw`UPDATE notes SET search = ${searchVector(note)} WHERE id = ${note.id}`;
}

/** Adds a note, or edits the one with this title that the same caller has with this agent. */
export async function writeNote(
  tx: Tx,
  { root, agentId }: { root: Link; agentId: string },
  text: NoteText & Edit,
): Promise<NoteChange> {
  await lockNotesOf(tx, root);
  const by = idIn(root, "person");
  const same = await tx.db.note.findFirst({ where: { root, agentId, title: text.title } });
  if (same) {
    // Writing an expired note again renews it, which takes a new review.
    const expired = same.expiresAt !== null && same.expiresAt <= tx.now && text.expiresAt === undefined;
    return editNote(tx, same.id, expired ? { ...text, expiresAt: null } : text, { by, renew: expired });
  }

  if ((await tx.db.agent.count({ where: { id: agentId } })) === 0)
    throw new Problem("invalid", `agent: there is no agent "${agentId}".`);
  return addNote(tx, root, { ...text, agentId });
}

/** With an `agentId` it is that agent's note, and without one a skill. Either waits for a review. */
export async function addNote(
  tx: Tx,
  root: Link | null,
  fields: NoteText & Edit & { agentId?: string; agents?: string[] },
): Promise<NoteChange> {
  const [unreviewed] = await tx.db.$queryRaw<{ full: boolean }[]>`
    SELECT count(*) >= ${MAX_UNREVIEWED} AS full FROM notes WHERE root = ${root} AND status = 'pending'`;
  if (unreviewed?.full)
    throw new Problem(
      "too-large",
      `One caller can have ${MAX_UNREVIEWED} notes that wait for a review. An owner must review some first.`,
    );
  const note = await tx.db.note.create({
    data: { ...fields, id: newId(), root, createdAt: tx.now, updatedAt: tx.now },
  });
  await index(tx, note);
  await recordEvent(tx, noteEvent("note_written", { note }, idIn(root ?? "", "person")));
  return { note };
}

/** Any change to the text makes a new revision, which is not shared until it is approved. An approved text stays meanwhile. */
export async function editNote(
  tx: Tx,
  id: string,
  edit: Edit,
  { by, renew = false }: { by?: string; renew?: boolean },
): Promise<NoteChange> {
  const before = await lockNote(tx, id);
  const latest = latestText(before);
  const { title = latest.title, body = latest.body, description = latest.description, expiresAt, files, root } = edit;
  const rewritten = title !== latest.title || body !== latest.body || description !== latest.description;
  const revised = renew || rewritten || (files !== undefined && !isDeepStrictEqual(files, before.files ?? {}));
  if (!revised && expiresAt === undefined && (root === undefined || root === before.root))
    return { before, note: before };
  const besideApproved = before.status === "approved" && !renew;
  const text = besideApproved
    ? { edit: { title, body, description } }
    : { title, body, description, edit: Prisma.DbNull, status: "pending" as const, reviewerId: null };
  const note = await tx.db.note.update({
    where: { id },
    data: { expiresAt, files, root, updatedAt: tx.now, ...(revised && { ...text, revision: before.revision + 1 }) },
  });
  if (revised) await index(tx, note);
  await recordEvent(tx, noteEvent("note_edited", { before, note }, by));
  return { before, note };
}

interface Review {
  approved: boolean;
  /** The revision that the owner was shown. */
  revision?: number;
  expiresAt?: Date | null;
}

export async function reviewNote(tx: Tx, id: string, review: Review, ownerId?: string): Promise<NoteChange> {
  const before = await lockNote(tx, id);
  if (review.revision !== undefined && review.revision !== before.revision)
    throw new Problem("conflict", "The note has been edited since this text was shown. Review the new text.");
  const status = review.approved ? "approved" : "denied";
  // Denying an edit drops the edit, and leaves the approved text shared.
  const outcome = review.approved || !before.edit ? ({ ...latestText(before), status } as const) : {};
  const note = await tx.db.note.update({
    where: { id },
    data: { ...outcome, edit: Prisma.DbNull, reviewerId: ownerId, expiresAt: review.expiresAt, updatedAt: tx.now },
  });
  if (before.edit) await index(tx, note);
  await recordEvent(tx, noteEvent("note_reviewed", { before, note, verdict: status }, ownerId));
  return { before, note, verdict: status };
}

/** Takes back a writer's edit of an approved note, if one waits. */
export async function withdrawEdit(tx: Tx, id: string, writer: Link): Promise<Note | undefined> {
  const before = await lockNote(tx, id);
  if (before.root !== writer || !before.edit) return undefined;
  const note = await tx.db.note.update({ where: { id }, data: { edit: Prisma.DbNull } });
  await recordEvent(tx, noteEvent("note_edited", { before, note }, idIn(writer, "person")));
  return note;
}

/** With `writer`, only that caller's own note, and only while the team does not yet rely on it. */
export async function deleteNote(tx: Tx, id: string, { by, writer }: { by?: string; writer?: Link }): Promise<Note> {
  const note = await lockNote(tx, id);
  if (writer && note.root !== writer) throw new Problem("forbidden", "Only its writer can withdraw a note.");
  if (writer && note.status === "approved")
    throw new Problem("conflict", "That note has been approved, so only an owner can delete it.");
  await tx.db.note.delete({ where: { id } });
  await recordEvent(tx, noteEvent("note_deleted", { before: note }, by));
  return note;
}
