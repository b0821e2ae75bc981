import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { argumentsOf, offeredSchema } from "../../src/connections/arguments.ts";
import { portableSchema } from "../../src/connections/json-schema.ts";
import { parseInput } from "../../src/input/problem.ts";
import type { Json } from "../../src/text/json.ts";

const portable = (schema: Json) => portableSchema(schema, schema, 1);
const check = (schema: Json, args: unknown) => parseInput(argumentsOf(portable(schema).schema), args);
const text = { type: "string" };

it("adds no default, drops no key and converts no value", () => {
  const schema = { properties: { force: { type: "boolean", default: true }, n: { type: "number" } } };
  expect(check(schema, { extra: 1 })).toStrictEqual({ extra: 1 });
  expect(() => check(schema, { n: "1" })).toThrow("n: must be number");
  expect(() => check(schema, [])).toThrow(/^expected an object$/);
});

it.each<[Json, unknown, unknown]>([
  [{ ...text, nullable: true, enum: ["a"] }, null, "b"],
  [{ nullable: true, oneOf: [text, { type: "integer" }] }, null, true],
  [{ oneOf: [{ required: ["a"] }, { required: ["a"] }], discriminator: { propertyName: "a" } }, { a: 1 }, {}],
  [{ type: "number", minimum: 0, exclusiveMinimum: true }, 1, 0],
  [{ type: "number", multipleOf: 0.01 }, 0.07, 0.005],
  [{ type: "array", items: [text, { type: "number" }] }, ["a", 1], [1, 1]],
  [{ ...text, required: true, pattern: "^a\\_$" }, "a_", "b"],
  [{ ...text, format: "date" }, "2026-10-26", "Monday"],
  [{ required: ["id", "name"], properties: { id: { readOnly: true } } }, { name: "x" }, {}],
])("understands %j, and offers it as valid 2020-12", (v, good, bad) => {
  const schema = { properties: { v } };
  expect(check(schema, { v: good })).toEqual({ v: good });
  expect(() => check(schema, { v: bad })).toThrow(/^v/);
  expect(new Ajv2020().validateSchema(offeredSchema(portable(schema).schema))).toBe(true);
});

it("does not ask for a field that is read-only by reference", () => {
  const id = { $ref: "#/$defs/id" };
  const properties = { id, owner: { allOf: [id] }, name: text };
  const schema = { properties, required: Object.keys(properties), $defs: { id: { ...text, readOnly: true } } };
  expect(portable(schema).schema.required).toEqual(["name"]);
});

it("checks a recursive schema to any depth", () => {
  const node = { $ref: "#/definitions/node" };
  const schema = { properties: { top: node }, definitions: { node: { properties: { name: text, next: node } } } };
  expect(() => check(schema, { top: { next: { next: { name: 1 } } } })).toThrow("top.next.next.name: must be string");
});

it("cuts a schema that doubles at every level, and still takes what is valid", () => {
  const level = (n: number) => ({ $ref: `#/$defs/${n}` });
  const $defs = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [n, { oneOf: [level(n + 1), level(n + 1)] }]));
  const schema = { properties: { v: level(0), n: text }, $defs };
  expect(portable(schema).whole).toBe(false);
  expect(JSON.stringify(portable(schema).schema).length).toBeLessThan(32_000);
  expect(check(schema, { v: 1 })).toEqual({ v: 1 });
  expect(() => check(schema, { n: 1 })).toThrow("n: must be string");
});

it("offers alternatives merged, and checks them apart", () => {
  const schema = { oneOf: ["id", "name"].map((key) => ({ properties: { [key]: text }, required: [key] })) };
  expect(offeredSchema(portable(schema).schema)).toEqual({ type: "object", properties: { id: text, name: text } });
  expect(() => check(schema, { id: "1", name: "x" })).toThrow("exactly one");
});

it("gives up on a pattern that backtracks without end", () => {
  const schema = { properties: { v: { pattern: "^(a+)+$" } } };
  expect(() => check(schema, { v: `${"a".repeat(60)}!` })).toThrow("could not be checked");
});
