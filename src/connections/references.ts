/** Following `$ref`s within one document or schema. Nothing is ever fetched. */
import { unescape } from "node:querystring";
import { isObject, type Json, listOf, objectOf } from "../text/json.ts";

const MAX_REFERENCE_HOPS = 20;

/** What a `$ref` names inside `root`. References to files and URLs name nothing. */
export function lookUp(root: unknown, ref: string): unknown {
  if (ref !== "#" && !ref.startsWith("#/")) return undefined;
  return unescape(ref)
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce(
      (node, step) => (node instanceof Object ? Object.getOwnPropertyDescriptor(node, step)?.value : undefined),
      root,
    );
}

/** Follows references within the document. Throws on one that leads anywhere else. */
export function resolve(document: Json, value: unknown, hops = 0): Json {
  const { $ref, ...siblings } = objectOf(value);
  if (typeof $ref !== "string") return siblings;
  const target = hops < MAX_REFERENCE_HOPS && lookUp(document, $ref);
  if (!isObject(target)) throw new Error(`${$ref} is not in the document`);
  return { ...resolve(document, target, hops + 1), ...siblings };
}

/** A schema and all that it is composed of, as far as they are in the document. */
export function variantsOf(document: Json, schema: unknown, seen = new Set<unknown>()): Json[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const { $ref, ...own } = schema;
  const target = typeof $ref === "string" ? lookUp(document, $ref) : undefined;
  const parts = [own.allOf, own.anyOf, own.oneOf].flatMap(listOf);
  return [own, ...[target, ...parts].flatMap((part) => variantsOf(document, part, seen))];
}
