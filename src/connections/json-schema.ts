import { hasExactNumber, isObject, type Json, listOf, objectOf, printJson, replaceExactNumbers } from "../text/json.ts";
import { clip } from "../text/text.ts";
import { lookUp } from "./references.ts";

export const stringOf = (value: unknown): string | undefined =>
  typeof value === "string" || typeof value === "number" ? String(value) : undefined;

const MAX_SCHEMA_CHARS = 32_000;
/** Shared equally among a connection's tools. */
const MAX_CONNECTION_CHARS = 24_000_000;
/** Tried in turn until the schema fits. */
const LEVELS = [
  { depth: 24, proseChars: 1000 },
  ...[24, 8, 5, 3, 2].map((depth) => ({ depth, proseChars: 120 })),
  ...[2, 1].map((depth) => ({ depth, proseChars: 0 })),
];

const TYPES = new Set<unknown>(["string", "number", "integer", "boolean", "object", "array", "null"]);
const isString = (value: unknown): value is string => typeof value === "string";
const isCount = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= 0;
const isNames = (value: unknown): boolean => Array.isArray(value) && value.every(isString);
const each = (keywords: string, isValid: (value: unknown) => boolean): [string, typeof isValid][] =>
  keywords.split(" ").map((keyword) => [keyword, isValid]);

/** One malformed keyword makes a provider refuse the whole request, so only well-formed ones are copied. */
const PLAIN = new Map([
  ...each("const default", () => true),
  ...each("format pattern x-mcp-header", isString),
  ...each("minimum maximum exclusiveMinimum exclusiveMaximum", Number.isFinite),
  ...each("minLength maxLength minItems maxItems minProperties maxProperties", isCount),
  ...each("multipleOf", (value) => typeof value === "number" && value > 0),
  ...each("uniqueItems", (value) => typeof value === "boolean"),
  ...each("enum", (value) => listOf(value).length > 0),
  ...each("required", isNames),
  ...each("dependentRequired", (value) => isObject(value) && Object.values(value).every(isNames)),
]);
const ONE = new Set(["items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"]);
const MANY = new Set(["allOf", "anyOf", "oneOf", "prefixItems"]);
const NAMED = new Set(["properties", "patternProperties", "dependentSchemas"]);

/** Says in 2020-12 what OpenAPI 3.0, Swagger and the older drafts say in their own ways. */
function modernise(node: Json): Json {
  const next = { ...node };
  const nullable = node.nullable === true || node["x-nullable"] === true;
  if (nullable && (node.oneOf ?? node.anyOf ?? node.allOf)) {
    return { anyOf: [{ ...node, nullable: false, "x-nullable": false }, { type: "null" }] };
  }
  const stated = node.type === "file" ? "string" : node.type;
  const intOrString = node.format === "int-or-string" || node["x-kubernetes-int-or-string"] === true;
  const types = (intOrString ? ["integer", "string"] : [stated].flat()).filter((type) => TYPES.has(type));
  if (nullable && types.length > 0) types.push("null");
  next.type = types.length > 1 ? [...new Set(types)] : types[0];
  if (nullable && Array.isArray(node.enum)) next.enum = [...new Set([...node.enum, null])];
  if (Array.isArray(node.required)) next.required = [...new Set(node.required)];
  if (node.exclusiveMinimum === true) next.exclusiveMinimum = node.minimum;
  if (node.exclusiveMaximum === true) next.exclusiveMaximum = node.maximum;
  if (Array.isArray(node.items)) Object.assign(next, { prefixItems: node.items, items: node.additionalItems });
  // The discriminator tells the alternatives apart, so their schemas need not.
  if (node.discriminator && node.oneOf && !node.anyOf) Object.assign(next, { anyOf: node.oneOf, oneOf: undefined });
  // OpenAI refuses an array that does not say what it holds.
  if (types.includes("array")) next.items ??= {};
  return next;
}

/** Neither the validator nor a provider can hold a long number. A bound is rounded, and a value is given in words. */
function withoutExactNumbers(node: Json): Json {
  const next = { ...node };
  for (const [keyword, value] of Object.entries(node)) {
    if (!PLAIN.has(keyword) || !hasExactNumber(value)) continue;
    const isBound = /^(exclusiveM|m)(in|ax)/.test(keyword);
    next[keyword] = isBound ? replaceExactNumbers(value, Number) : undefined;
    if (!isBound) next.description = `${keyword}: ${printJson(value)}. ${stringOf(next.description) ?? ""}`.trim();
  }
  return next;
}

/** With parts left open, "exactly one" and "not" would refuse what the full schema allows. */
function loosen({ oneOf, not: _not, if: _if, then: _then, else: _else, ...rest }: Json): Json {
  return oneOf ? { anyOf: oneOf, ...rest } : rest;
}

/** The field may say so itself, or refer to a schema that does, which OpenAPI 3.0 often wraps in `allOf`. */
function isReadOnly(field: Json, root: unknown): boolean {
  const { $ref = objectOf(listOf(field.allOf)[0]).$ref } = field;
  return Boolean(field.readOnly ?? (isString($ref) && objectOf(lookUp(root, $ref)).readOnly));
}

/** Undefined as soon as it outgrows the limit, so a schema that expands without end costs no more than one that fits. */
function copyWithin(
  schema: Json,
  root: unknown,
  level: (typeof LEVELS)[number],
  maxChars: number,
): Portable | undefined {
  const recursive = new Map<string, string>();
  let chars = 0;
  let gaps = 0;

  function leaveOpen(): Json {
    gaps += 1;
    return {};
  }

  function follow(ref: string, siblings: Json, depth: number, trail: string[]): Json {
    if (trail.includes(ref)) {
      if (!recursive.has(ref)) recursive.set(ref, `d${recursive.size}`);
      return { $ref: `#/$defs/${recursive.get(ref)}` };
    }
    const target = lookUp(root, ref);
    if (!isObject(target) || trail.length > 50) return leaveOpen();
    const extendsIt = siblings.properties !== undefined || siblings.required !== undefined;
    return copy(extendsIt ? { allOf: [target, siblings] } : { ...target, ...siblings }, depth, [...trail, ref]);
  }

  function copy({ $ref, ...source }: Json, depth: number, trail: string[]): Json {
    chars += 20;
    if (chars > maxChars || depth > level.depth) return leaveOpen();
    if (isString($ref)) return follow($ref, source, depth, trail);
    const gapsBefore = gaps;
    const inner = (node: unknown): unknown => (node === false ? node : copy(objectOf(node), depth + 1, trail));
    const copied: Json = {};
    for (const [keyword, value] of Object.entries(withoutExactNumbers(modernise(source)))) {
      if (value === undefined || chars > maxChars) continue;
      if (keyword === "type") copied.type = value;
      else if (ONE.has(keyword)) copied[keyword] = inner(value);
      else if (MANY.has(keyword) && listOf(value).length > 0) copied[keyword] = listOf(value).map(inner);
      else if (NAMED.has(keyword)) {
        const entries = Object.entries(objectOf(value));
        chars += entries.reduce((sum, [name]) => sum + name.length, 0);
        copied[keyword] = Object.fromEntries(entries.map(([name, node]) => [name, inner(node)]));
      } else if (keyword === "description" && isString(value) && level.proseChars > 0) {
        copied.description = clip(value, level.proseChars);
        chars += 16 + Math.min(value.length, level.proseChars);
      } else if (PLAIN.get(keyword)?.(value)) {
        copied[keyword] = value;
        chars += keyword.length + JSON.stringify(value).length;
      }
    }
    // A field that only the server writes is not asked of the caller.
    if (Array.isArray(copied.required)) {
      const fields = objectOf(source.properties);
      copied.required = copied.required.filter((name) => !isReadOnly(objectOf(fields[name]), root));
    }
    return gaps > gapsBefore ? loosen(copied) : copied;
  }

  const top = copy(schema, 0, []);
  const $defs: Json = {};
  // A Map's iterator also visits what these copies add to it.
  for (const [ref, name] of recursive) $defs[name] = copy(objectOf(lookUp(root, ref)), 1, [ref]);
  if (chars > maxChars) return undefined;
  return { schema: { ...top, type: "object", ...(recursive.size > 0 && { $defs }) }, whole: gaps === 0 };
}

interface Portable {
  schema: Json;
  /** False if parts were too large or out of reach, and now accept anything. */
  whole: boolean;
}

/** A self-contained 2020-12 copy of bounded size. References into `root` are inlined, but for recursive ones. */
export function portableSchema(schema: Json, root: unknown, toolCount: number): Portable {
  const maxChars = Math.min(MAX_SCHEMA_CHARS, MAX_CONNECTION_CHARS / toolCount);
  for (const level of LEVELS) {
    const copied = copyWithin(schema, root, level, maxChars);
    if (copied) return copied;
  }
  return { schema: { type: "object" }, whole: false };
}

export function partlyChecked(names: string[]): string[] {
  if (names.length === 0) return [];
  const which = clip(names.join(", "), 300);
  return [`These tools' schemas are too large or refer to other documents, so only part is checked: ${which}`];
}
