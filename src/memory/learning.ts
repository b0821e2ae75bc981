import { jsonrepair } from "jsonrepair";
import { z } from "zod";
import { cleanText, clip } from "../config/text.ts";
import { bytesIn, type Lesson, MAX_LESSONS, MAX_MEMORY_BYTES } from "./lessons.ts";

const MAX_ANSWER_CHARS = 20_000;
const MAX_NEW_LESSONS = 10;
const MAX_LEARNED_CHARS = 300;

export const LEARNING_INSTRUCTIONS = `You keep an assistant's lasting lessons about one person: preferences, corrections and facts about them.
You are given the current lessons, numbered, and the person's latest messages, oldest first.
Add only what they ask to have remembered or what will clearly matter again. Leave out one-off requests, passwords and keys.
Write each lesson as one short sentence, in their language. Remove a lesson only if they corrected it or asked to forget it.
Answer with JSON alone: {"add": ["a new lesson"], "remove": [the numbers of lessons that no longer hold]}. Either list may be empty.`;

/** All that the learning call is told. */
export function learningInput(lessons: Lesson[], messages: string[]): string {
  const room = `${MAX_LESSONS - lessons.length} more lessons, ${MAX_MEMORY_BYTES - bytesIn(lessons)} more bytes`;
  const numbered = lessons.map(({ text }, index) => `${index + 1}. ${text}`).join("\n") || "(none)";
  return `# Current lessons (room for ${room})\n${numbered}\n\n# Their messages\n${messages.join("\n---\n")}`;
}

const Text = z.union([
  z.string(),
  z.object({ text: z.string() }).transform(({ text }) => text),
  z.object({ lesson: z.string() }).transform(({ lesson }) => lesson),
]);
const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> => z.preprocess((value) => [value ?? []].flat(), z.array(item));

const Answer = z.union([
  z.array(Text).transform((add) => ({ add, remove: [] })),
  Text.transform((text) => ({ add: [text], remove: [] })),
  z
    .object({
      add: listOf(Text).optional(),
      lessons: listOf(Text).optional(),
      remove: listOf(Text.or(z.number())).optional(),
    })
    .refine((answer) => Object.keys(answer).length > 0)
    .transform(({ add = [], lessons = [], remove = [] }) => ({ add: [...add, ...lessons], remove })),
]);

const JSON_START = /^\s*(?:\{|\[\s*["'{\]])|\{\s*["']?\w+["']?\s*:/m;
const BULLET = /^(?:[-*•]|\d+[.)])\s+/;
const NOTHING =
  /^\W*(?:none|n\/a|ok(?:ay)?)\W*$|^\W*(?:there (?:is|are) )?(?:nothing (?:new|to|worth)|nothing\W*$|no (?:new|changes?|lessons?)\b)/i;

/**
 * What the model wants changed, or nothing if that cannot be told. Whatever form the answer takes, it can only remove
 * a lesson by naming it, so one that is vague or partial loses nothing.
 */
export function readLearning(answer: string, lessons: Lesson[]): { texts: string[]; replacing: Lesson[] } | undefined {
  const text = answer
    .slice(0, MAX_ANSWER_CHARS)
    .replace(/^.*<\/think>/s, "")
    .replaceAll(/```\w*/g, "")
    .trim();
  if (!text) return undefined;
  const start = text.search(JSON_START);
  const read = start < 0 ? { add: fromProse(text), remove: [] } : fromJson(text.slice(start));
  if (!read) return undefined;
  const named = new Set(read.remove.map(String));
  const known = new Set(lessons.map(({ text }) => text));
  return {
    texts: read.add
      .map((added) =>
        known.has(added) ? added : clip(cleanText(added).replaceAll(/\s+/g, " ").trim(), MAX_LEARNED_CHARS),
      )
      .filter((added) => added && !NOTHING.test(added))
      .toSorted((a, b) => Number(known.has(a)) - Number(known.has(b)))
      .slice(0, MAX_NEW_LESSONS),
    replacing: lessons.filter(({ text }, index) => named.has(String(index + 1)) || named.has(text)),
  };
}

function fromJson(text: string): z.output<typeof Answer> | undefined {
  const end = Math.max(text.lastIndexOf("}"), text.lastIndexOf("]")) + 1;
  try {
    return Answer.parse(JSON.parse(jsonrepair(text.slice(0, end || undefined))));
  } catch {
    return undefined;
  }
}

function fromProse(text: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  const bullets = lines.filter((line) => BULLET.test(line)).map((line) => line.replace(BULLET, ""));
  return bullets.length > 0 ? bullets : lines.filter((line) => !/^#|:$/.test(line));
}
