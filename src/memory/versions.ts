// A person's lessons. Each change is a version that can be undone, and `learning.ts` works one out from their own words.
import * as z from "zod";
import { recordEvent } from "../audit/events.ts";
import type { Memory } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { applyChange, Lesson, LessonChange } from "./lessons.ts";
import { dropOwnWords } from "./own-words.ts";

const MAX_VERSIONS = 100;

export const Version = LessonChange.extend({
  id: z.string(),
  version: z.int(),
  undone: z.boolean(),
  createdAt: z.iso.datetime(),
});

export type Version = z.output<typeof Version>;

const toVersion = ({ id, version, undone, change, createdAt }: Memory): Version => ({
  id,
  version,
  ...LessonChange.parse(change),
  undone,
  createdAt: createdAt.toISOString(),
});

/** The lessons in force, and the latest versions, newest first. */
export async function readMemory(
  db: Db,
  personId: string,
  take = MAX_VERSIONS,
): Promise<{ lessons: Lesson[]; versions: Version[] }> {
  const rows = await db.memory.findMany({ where: { personId }, orderBy: { version: "desc" }, take });
  return { lessons: Lesson.array().parse(rows[0]?.lessons ?? []), versions: rows.map(toVersion) };
}

/** One change to a person's memory at a time, until the transaction ends. */
export async function lockMemory(tx: Tx, personId: string): Promise<void> {
  await lock(tx, `memory:${personId}`);
}

/** Applies a change to the lessons as they are now. Returns the new version, unless it made no difference. */
async function addVersion(
  tx: Tx,
  personId: string,
  plan: (version: number, current: Lesson[]) => LessonChange,
): Promise<Version | undefined> {
  await lockMemory(tx, personId);
  const current = await readMemory(tx.db, personId, 1);
  const version = (current.versions[0]?.version ?? 0) + 1;
  const { lessons, change } = applyChange(current.lessons, plan(version, current.lessons));
  const { kind, added, removed } = change;
  if (added.length + removed.length === 0) return undefined;

  const row = await tx.db.memory.create({
    data: { id: newId(), personId, version, lessons, change, createdAt: tx.now },
  });
  await tx.db.memory.deleteMany({ where: { personId, version: { lte: version - MAX_VERSIONS } } });
  // What the person takes away must not be learned again from something that they said before.
  if (kind !== "learned" && removed.length > 0) await dropOwnWords(tx, personId);
  const detail = { version, kind, added: added.length, removed: removed.length };
  await recordEvent(tx, { type: "memory_changed", person: personId, detail });
  return toVersion(row);
}

export function addLessons(
  tx: Tx,
  personId: string,
  { source, texts, replacing = [] }: { source: Lesson["source"]; texts: string[]; replacing?: Lesson[] },
): Promise<Version | undefined> {
  return addVersion(tx, personId, (version) => ({
    kind: source,
    added: texts.map((text) => ({ id: newId(), text, source, version, createdAt: tx.now.toISOString() })),
    removed: replacing,
  }));
}

export async function forgetLesson(tx: Tx, personId: string, id: string): Promise<Version> {
  const version = await addVersion(tx, personId, (_, current) => ({
    kind: "forgot",
    added: [],
    removed: current.filter((lesson) => lesson.id === id),
  }));
  if (!version) throw new Problem("missing", "That lesson is not in your memory.");
  return version;
}

/** Reverses one version and leaves later ones standing. Returns both it and the version that reverses it. */
export async function undoVersion(tx: Tx, personId: string, id: string): Promise<{ undone: Version; by: Version }> {
  await lockMemory(tx, personId);
  const row = await tx.db.memory.findFirst({ where: { personId, id } });
  if (!row) throw new Problem("missing", `That is not one of the last ${MAX_VERSIONS} changes to your memory.`);
  if (row.undone) throw new Problem("conflict", "That change has already been undone.");
  const undone = toVersion(await tx.db.memory.update({ where: { id }, data: { undone: true } }));
  const by = await addVersion(tx, personId, () => ({
    kind: "undid",
    undoes: undone.version,
    added: undone.removed,
    removed: undone.added,
  }));
  if (!by) throw new Problem("conflict", "Later changes have left nothing of that one to undo. See /memory.");
  return { undone, by };
}
