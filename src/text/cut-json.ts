import { fairShare } from "./fair-share.ts";
import { isObject, parseJson, printJson } from "./json.ts";
import { clip, withCommas } from "./text.ts";

/** Room for a mark of what was left out. */
const MARK_CHARS = 40;
/** With less than this for each of an object's values, some of its keys are left out. */
const LEAST_VALUE_CHARS = 20;

/**
 * A long JSON text as valid JSON of the same shape, within `maxBytes`: lists keep their first items, objects their keys.
 * `advice` says how to get the rest. Nothing, if the text is not a JSON object or list.
 */
export function cutJson(text: string, maxBytes: number, advice: string): string | undefined {
  if (!/^\s*[[{]/.test(text)) return undefined;
  try {
    const value = parseJson(text);
    const compact = sizeOf(value, maxBytes) <= maxBytes && printJson(value);
    if (compact && Buffer.byteLength(compact) <= maxBytes) return compact;
    const cut = `This shows only part of ${withCommas(Buffer.byteLength(text))} bytes, and … marks each gap. ${advice}`;
    for (let room = maxBytes - cut.length - MARK_CHARS; room > MARK_CHARS; ) {
      const json = printJson({ cut, part: shrink(value, room) });
      const bytes = Buffer.byteLength(json);
      if (bytes <= maxBytes) return json;
      room = Math.floor(room * (maxBytes / bytes) * 0.95);
    }
  } catch {
    // It is not JSON, or nests too deeply to have a shape.
  }
  return undefined;
}

/** To about `room` characters. */
function shrink(value: unknown, room: number): unknown {
  if (typeof value === "string") return clip(value, Math.max(room, LEAST_VALUE_CHARS));
  if (Array.isArray(value)) return shrinkList(value, room);
  if (!isObject(value)) return value;

  const entries = Object.entries(value);
  // So many keys are ids and not fields, and a few whole values say more than all the keys.
  const isMap = entries.reduce((sum, [key, inner]) => sum + key.length + leastSizeOf(inner), 0) > room;
  const first = isMap ? firstWithin(entries, room, ([key, inner]) => key.length + sizeOf(inner, room) + 4) : entries;
  const kept = first.map(([key, inner]) => ({ key, inner, size: sizeOf(inner, room) }));
  const keyChars = kept.reduce((sum, { key }) => sum + key.length + 4, 0);
  const share = fairShare(
    kept.map(({ size }) => size),
    room - keyChars,
  );
  const shown = kept.map(({ key, inner, size }) => [key, size <= share ? inner : shrink(inner, share)]);
  const rest = entries.length - kept.length;
  return Object.fromEntries(rest > 0 ? [...shown, ["…", `${withCommas(rest)} more keys`]] : shown);
}

function shrinkList(list: unknown[], room: number): unknown[] {
  const kept = firstWithin(list, room - MARK_CHARS, (item) => sizeOf(item, room) + 1);
  const shown = kept.length === 1 ? [shrink(kept[0], room - MARK_CHARS)] : kept;
  const rest = list.length - kept.length;
  return rest > 0 ? [...shown, `… ${withCommas(rest)} more of ${withCommas(list.length)} items`] : shown;
}

/** Its length when printed. Counting stops once it is past `most`, so a huge value costs no more than what is kept of it. */
function sizeOf(value: unknown, most: number): number {
  const parts: unknown = isObject(value) ? Object.entries(value).flat() : value;
  if (!Array.isArray(parts) || parts.length === 0) return printJson(value).length;
  let size = 1;
  for (let at = 0; at < parts.length && size <= most; at++) size += sizeOf(parts[at], most - size) + 1;
  return size;
}

const leastSizeOf = (value: unknown): number => Math.min(sizeOf(value, LEAST_VALUE_CHARS), LEAST_VALUE_CHARS);

/** At least one, if there is one. */
function firstWithin<T>(items: T[], room: number, measure: (item: T) => number): T[] {
  let left = room;
  const end = items.findIndex((item) => (left -= measure(item)) < 0);
  return end < 0 ? items : items.slice(0, Math.max(1, end));
}
