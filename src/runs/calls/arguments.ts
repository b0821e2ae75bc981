/**
 * Reads a call's arguments from the text that a model wrote. Models often quote a number or a list, so a value of a
 * type that its schema does not allow is converted where it can mean only one thing. Anything else is left for the
 * tool's own check to refuse.
 */
import {
  ExactNumber,
  fitsDouble,
  type Json,
  listOf,
  objectOf,
  parseJson,
  printJson,
  replaceExactNumbers,
  sortKeys,
} from "../../text/json.ts";
import { cleanText } from "../../text/text.ts";
import type { Tool } from "../tools/tool.ts";

export const MAX_NESTING = 64;
const MAX_WHOLE_DIGITS = 40;

export interface Arguments {
  /** What policies see, what a card shows and what the tool gets. */
  input: unknown;
  /** The same for two calls that differ only in spelling or in the order of their keys. */
  canonical: string;
}

/** Throws a `SyntaxError` if the text is not JSON, and a `RangeError` if it nests too deeply. */
export function parseArguments(json: string, tool?: Pick<Tool, "inputSchema" | "connected">): Arguments {
  const root = tool?.inputSchema ?? {};
  const converted = convert(parseAsWritten(json.trim() || "{}"), choicesOf(root, root), root, 0);
  // No built-in tool takes an id as a number, and a chart has no use for a twentieth digit.
  const input = tool?.connected ? converted : replaceExactNumbers(converted, Number);
  return { input, canonical: printJson(sortKeys(input)) };
}

/** Where text is wanted, the version 1.10 must not become "1.1". */
const parseAsWritten = (json: string): unknown => parseJson(json, (literal) => /^[1-9]\d{0,14}$/.test(literal));

/** `choices` are the schemas of which the value must fit one. */
function convert(given: unknown, choices: Json[], root: Json, depth: number): unknown {
  if (depth > MAX_NESTING) throw new RangeError();
  const value = allows(choices, given) ? given : retype(given, choices);
  if (typeof value === "string") return cleanText(value);
  if (value instanceof ExactNumber) return numberFrom(value.literal);
  if (typeof value !== "object" || value === null) return value;

  const fitting = choices.filter((choice) => allows([choice], value));
  const within = (schemaIn: (choice: Json) => unknown): Json[] =>
    [...new Set(fitting.map(schemaIn))].flatMap((schema) => choicesOf(schema, root));
  if (Array.isArray(value)) {
    const choicesAt = (index: number): Json[] =>
      within(({ prefixItems, items }) => listOf(prefixItems)[index] ?? items);
    const shared = fitting.some(({ prefixItems }) => prefixItems) ? undefined : choicesAt(0);
    return value.map((item, index) => convert(item, shared ?? choicesAt(index), root, depth + 1));
  }
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => {
      const fieldChoices = within((choice) => fieldOf(choice, key));
      return [cleanText(key), convert(inner, fieldChoices, root, depth + 1)];
    }),
  );
}

function retype(value: unknown, choices: Json[]): unknown {
  if (typeof value !== "string") return typeOf(value) === "number" && allows(choices, "") ? printJson(value) : value;
  try {
    const meant = parseAsWritten(value.replace(/^(True|False)$/, (word) => word.toLowerCase()));
    return allows(choices, meant) ? meant : value;
  } catch {
    return value;
  }
}

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (value instanceof ExactNumber) return "number";
  return Array.isArray(value) ? "array" : typeof value;
}

function allows(choices: Json[], value: unknown): boolean {
  const actual = typeOf(value);
  return choices.some((choice) => {
    const listed = "const" in choice ? [choice.const] : listOf(choice.enum);
    const types = choice.type === undefined ? listed.map(typeOf) : [choice.type].flat();
    return types.length === 0 || types.some((type) => (type === "integer" ? "number" : type) === actual);
  });
}

function fieldOf({ properties, patternProperties, additionalProperties }: Json, key: string): unknown {
  if (Object.hasOwn(objectOf(properties), key)) return objectOf(properties)[key];
  return patternProperties ? undefined : additionalProperties;
}

/** A schema's alternatives, with references followed and `allOf` merged. They allow at least what the schema does. */
function choicesOf(schema: unknown, root: Json, followed = new Set<string>()): Json[] {
  if (schema === false) return [];
  const { $ref, allOf, anyOf, oneOf, ...own } = objectOf(schema);
  const expand = (part: unknown): Json[] => choicesOf(part, root, followed);
  const parts = listOf(allOf).map(expand);
  if (typeof $ref === "string" && !followed.has($ref)) {
    followed.add($ref);
    parts.push(expand(objectOf(root.$defs)[$ref.replace("#/$defs/", "")]));
  }
  if (anyOf ?? oneOf) parts.push(listOf(anyOf ?? oneOf).flatMap(expand));
  const base = [...parts.filter((part) => part.length === 1).flat(), own].reduce(merge);
  return parts.find((part) => part.length > 1)?.map((choice) => merge(base, choice)) ?? [base];
}

const merge = (a: Json, b: Json): Json => ({
  ...a,
  ...b,
  properties: { ...objectOf(a.properties), ...objectOf(b.properties) },
});

/** A whole number has one spelling, so that neither `….0` nor `…e18` slips past a policy on an id. */
function numberFrom(literal: string): number | ExactNumber {
  const [, sign, whole = "", fraction = "", exponent = "0"] = /^(-?)(\d+)\.?(\d*)(?:e(.+))?$/i.exec(literal) ?? [];
  const point = whole.length + Number(exponent);
  const digits = whole + fraction;
  const isWhole = point > 0 && point <= MAX_WHOLE_DIGITS && !/[1-9]/.test(digits.slice(point));
  const spelling = isWhole ? String(BigInt(sign + digits.slice(0, point).padEnd(point, "0"))) : literal;
  return fitsDouble(spelling) ? Number(spelling) : new ExactNumber(spelling);
}
