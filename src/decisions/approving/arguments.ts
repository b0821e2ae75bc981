// A call's arguments as a person reads them. Nothing is left out, and no value can pass for another.

import { isDeepStrictEqual } from "node:util";
import { code, field, type Line } from "../../outbox/card.ts";
import { revealed } from "../../text/invisible.ts";
import { isNested, isObject, printJson } from "../../text/json.ts";

const MAX_INLINE_CHARS = 120;
/** What lies deeper stays JSON, so that labels never outweigh values. */
const MAX_LABEL_CHARS = 60;

/** Words that could not be taken for a number, a list, a further argument or nothing at all. */
const PLAIN_WORDS =
  /^(?!(true|false|null)$)(?![-+.\d]+$)(?!.*(: |, | {2}))[\p{L}\p{N}#@/+][^"[\]{}\\\s]*( [^"[\]{}\\\s]+)*$/u;

/** Each value by its path, such as `labels` or `lines[0].amount`. */
export type Labelled = Map<string, unknown>;

function partsOf(label: string, value: unknown): [string, unknown][] {
  if (label.length > MAX_LABEL_CHARS) return [];
  if (Array.isArray(value)) return value.some(isNested) ? value.map((item, at) => [`${label}[${at}]`, item]) : [];
  const keyOf = (key: string): string => (/^[\w$-]+$/.test(key) ? key : revealed(printJson(key)));
  return Object.entries(isObject(value) ? value : {}).map(([key, item]) => [
    `${label && `${label}.`}${keyOf(key)}`,
    item,
  ]);
}

export function labelled(args: unknown): Labelled {
  const leaves = ([label, value]: [string, unknown]): [string, unknown][] => {
    const parts = partsOf(label, value);
    return parts.length > 0 ? parts.flatMap(leaves) : [[label, value]];
  };
  return new Map(partsOf("", args).flatMap(leaves));
}

/** Undefined for a value that needs a block of its own. */
function inline(value: unknown): string | undefined {
  const json = printJson(value);
  if (json.length > MAX_INLINE_CHARS || (typeof value === "string" && /[\r\n]/.test(value))) return undefined;
  if (Array.isArray(value)) return `[${value.map((item) => inline(item) ?? revealed(printJson(item))).join(", ")}]`;
  return revealed(typeof value === "string" && PLAIN_WORDS.test(value) && revealed(value) === value ? value : json);
}

/** One labelled line each. */
export function argumentLines(args: Labelled): Line[] {
  return [...args].flatMap(([label, value]) => {
    const short = inline(value);
    if (short !== undefined) return field(label, short);
    const isText = typeof value === "string";
    return [field(label, isText ? "this text" : "this JSON"), code(revealed(isText ? value : printJson(value)))];
  });
}

/** The short ones on one line, which the long ones follow. */
export function numberedLines(number: number, args: Labelled): Line[] {
  const short = [...args].flatMap(([label, value]) =>
    inline(value) === undefined ? [] : `${label}: ${inline(value)}`,
  );
  const long = [...args].filter(([, value]) => inline(value) === undefined);
  return [`${number}. ${short.join(", ")}`.trim(), ...argumentLines(new Map(long))];
}

export const sharedBy = ([first, ...others]: Labelled[]): Labelled =>
  new Map(
    [...(first ?? [])].filter(([label, value]) => others.every((each) => isDeepStrictEqual(each.get(label), value))),
  );

export const without = (args: Labelled, shown: Labelled): Labelled =>
  new Map([...args].filter(([label]) => !shown.has(label)));

/** What replacing one record with another does. */
export function changeLines(before: Labelled, after: Labelled): Line[] {
  const shown = (value: unknown): string =>
    inline(value) ?? (Array.isArray(value) ? revealed(printJson(value)) : "a long text");
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((label) => {
    const [was, now] = [before.get(label), after.get(label)];
    if (isDeepStrictEqual(was, now)) return [];
    if (was === undefined) return field(label, `added, as ${shown(now)}`);
    if (now === undefined) return field(label, `removed, and was ${shown(was)}`);
    if (!Array.isArray(was) || !Array.isArray(now)) return field(label, `${shown(was)} → ${shown(now)}`);
    const only = (list: unknown[], other: Set<unknown>, verb: string): string[] => {
      const items = list.filter((item) => !other.has(item));
      return items.length > 0 ? [`${verb} ${shown(items)}`] : [];
    };
    return field(
      label,
      [...only(now, new Set(was), "gains"), ...only(was, new Set(now), "loses")].join(" and ") || "reordered",
    );
  });
}
