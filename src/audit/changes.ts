import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { isObject, objectOf } from "../text/json.ts";

/** Not `z.json()`, whose schema refers to itself in a way that an OpenAPI document cannot follow. */
const Value = z.custom<z.core.util.JSONType>().optional();

export const FieldChange = z.object({
  field: z.string().describe("Such as `role`, or `callers.team.tools`."),
  before: Value,
  after: Value,
  hidden: z.literal(true).optional().describe("It changed, but holds a text or a secret."),
});
export type FieldChange = z.output<typeof FieldChange>;

/** A string or a comment in CEL. A backslash leaves it in doubt where a string ends, so all that follows goes too. */
const FREE_TEXT = /("{3}|'{3}|"|')(?:[^\\]*?\1|[\s\S]*)|\/\/[^\n]*/g;

/**
 * How a record differs from what it was, where either may be nothing. Only the fields in `shown` give their values, so a
 * field that is added to a record stays out of the audit until someone has judged it safe. The `id` is the event's subject.
 */
export function changesOf(before: object | undefined, after: object | undefined, shown: string[]): FieldChange[] {
  return fieldsOf(asJson(before), asJson(after)).flatMap(([field, was, is]): FieldChange[] => {
    if (field === "id") return [];
    if (shown.includes(field)) return differences(field, was, is);
    const isSame = isDeepStrictEqual(was, is) || (isEmpty(was) && isEmpty(is));
    return isSame ? [] : [{ field, hidden: true }];
  });
}

/** The changes of a record that is only a secret, when it is issued, replaced or ended. */
export const secretChanged = (field: string): FieldChange[] => [{ field, hidden: true }];

const asJson = (record: object = {}): unknown => JSON.parse(JSON.stringify(record));

const isEmpty = (value: unknown): boolean => ["null", '""', "[]", "{}"].includes(JSON.stringify(value ?? null));

function fieldsOf(before: unknown, after: unknown): [field: string, was: unknown, is: unknown][] {
  const [was, is] = [new Map(Object.entries(objectOf(before))), new Map(Object.entries(objectOf(after)))];
  return [...new Set([...was.keys(), ...is.keys()])].map((key) => [
    key,
    was.get(key) ?? undefined,
    is.get(key) ?? undefined,
  ]);
}

function differences(field: string, before: unknown, after: unknown): FieldChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  if ([before, after].every((value) => value === undefined || isObject(value)))
    return fieldsOf(before, after).flatMap(([key, was, is]) => differences(`${field}.${key}`, was, is));
  // A condition keeps its shape and its numbers, so that a loosened threshold shows.
  const show = (value: unknown): unknown =>
    /(^|\.)when$/.test(field) && typeof value === "string" ? value.replace(FREE_TEXT, '"…"') : value;
  return [FieldChange.parse({ field, before: show(before), after: show(after) })];
}
