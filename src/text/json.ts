/**
 * JSON that keeps every digit. `JSON.parse` turns the order 1234567890123456789 into 1234567890123456800, so a tool's
 * arguments and results are read with `parseJson` and written with `printJson`.
 *
 * Inside an SDK that calls `JSON.parse` and `JSON.stringify` itself, such a number travels as a marked string:
 * `markNumbers` prepares the text that the SDK will read, and `unmarkNumbers` mends the text that it wrote.
 */

/** Random, so that no text from outside can pass for a number. */
export const MARK = `number:${crypto.getRandomValues(new Uint32Array(4)).join("")}:`;
const MARKED = new RegExp(`"${MARK}([\\d.eE+-]+)"`, "g");
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;
/** A double holds any 15 digits, unless the exponent is out of its range. */
const MANY_DIGITS = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** A number as it was written, since a double would change it. */
export class ExactNumber {
  readonly literal: string;

  constructor(literal: string) {
    this.literal = literal;
  }

  toJSON(): string {
    return MARK + this.literal;
  }
}

export const isIntegerLiteral = (literal: string): boolean => /^-?\d+$/.test(literal);

export function fitsDouble(literal: string): boolean {
  if (!MANY_DIGITS.test(literal)) return true;
  return isIntegerLiteral(literal) ? Number.isSafeInteger(Number(literal)) : String(Number(literal)) === literal;
}

function mark(json: string, isPlain: (literal: string) => boolean): string {
  let inString = false;
  return json.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') inString = !inString;
    else if (!inString && !isPlain(token)) return `"${MARK}${token}"`;
    return token;
  });
}

export const markNumbers = (json: string): string => (MANY_DIGITS.test(json) ? mark(json, fitsDouble) : json);

export const unmarkNumbers = (json: string): string => json.replace(MARKED, "$1");

/** Like `JSON.parse`, but a number is an `ExactNumber` unless `isPlain`: by default, unless it fits a double. */
export function parseJson(json: string, isPlain?: (literal: string) => boolean): unknown {
  // First as it is, since marking could make broken text valid.
  const plain: unknown = JSON.parse(json);
  const marked = isPlain ? mark(json, isPlain) : markNumbers(json);
  if (marked === json) return plain;
  return JSON.parse(marked, (_key, value: unknown) =>
    typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value,
  );
}

export const printJson = (value: unknown, indent?: number): string =>
  unmarkNumbers(JSON.stringify(value ?? null, null, indent));

export type Json = Record<string, unknown>;

export const isObject = (value: unknown): value is Json =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
export const isNested = (value: unknown): value is object => isObject(value) || Array.isArray(value);
export const objectOf = (value: unknown): Json => (isObject(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** RFC 7386: objects merge, `null` removes, and anything else replaces. */
export function mergePatch(current: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const merged = new Map(Object.entries(objectOf(current)));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** A copy that prints the same whatever order its keys were written in. */
export function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return Object.fromEntries(entries.map(([key, item]) => [key, sortKeys(item)]));
}

export const hasExactNumber = (value: unknown): boolean => JSON.stringify(value ?? null).includes(MARK);

/** A copy for code that knows no `ExactNumber`. */
export function replaceExactNumbers(value: unknown, replace: (literal: string) => unknown): unknown {
  if (value instanceof ExactNumber) return replace(value.literal);
  if (Array.isArray(value)) return value.map((item) => replaceExactNumbers(item, replace));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, replaceExactNumbers(inner, replace)]));
}

/** An object for a JSON column. The database client would round its exact numbers, so with any it is stored as text. */
export const toColumn = (value: object): object | string => (hasExactNumber(value) ? printJson(value) : value);

export const fromColumn = (stored: unknown): unknown => (typeof stored === "string" ? parseJson(stored) : stored);
