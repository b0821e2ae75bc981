import * as z from "zod";
import { Problem } from "../input/problem.ts";

export const MAX_LESSONS = 40;
/** Bytes follow tokens across scripts better than characters do. This many fill about half of the default budget. */
export const MAX_MEMORY_BYTES = 4000;

export const Lesson = z.object({
  id: z.string(),
  text: z.string(),
  /** `dictated` with `/remember`, word for word, or `learned` by a model from the person's own messages. */
  source: z.enum(["dictated", "learned"]),
  /** The version that first held it. */
  version: z.int(),
  createdAt: z.iso.datetime(),
});

/** What one version did. Kept as a difference, so that it can be reversed without touching later ones. */
export const LessonChange = z.object({
  kind: z.enum(["dictated", "learned", "forgot", "undid"]),
  added: z.array(Lesson),
  removed: z.array(Lesson),
  /** The version that it reverses. */
  undoes: z.int().optional(),
});

export type Lesson = z.output<typeof Lesson>;
export type LessonChange = z.output<typeof LessonChange>;

export const bytesIn = (lessons: Lesson[]): number => Buffer.byteLength(lessons.map(({ text }) => text).join(""));

/** Applies as much of a change as still makes a difference, and returns that part. */
export function applyChange(current: Lesson[], wanted: LessonChange): { lessons: Lesson[]; change: LessonChange } {
  const going = new Set(wanted.removed.map(({ id }) => id));
  const staying = new Set(wanted.added.map(({ text }) => text));
  const removed = current.filter(({ id, text }) => going.has(id) && !staying.has(text));
  const known = new Set(current.map(({ text }) => text));
  const added = wanted.added.filter(({ text }) => !known.has(text) && known.add(text));
  const lessons = [...current.filter((lesson) => !removed.includes(lesson)), ...added];
  if (lessons.length > MAX_LESSONS || bytesIn(lessons) > MAX_MEMORY_BYTES) {
    throw new Problem(
      "too-large",
      `That does not fit: memory holds ${MAX_LESSONS} lessons and ${MAX_MEMORY_BYTES} bytes, of which ${current.length} and ${bytesIn(current)} are in use. Shorten it, or forget a lesson with /memory.`,
    );
  }
  return { lessons, change: { ...wanted, added, removed } };
}
