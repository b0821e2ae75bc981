import { matches, matchesAny } from "../authority/matching.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { Problem } from "../input/problem.ts";
import { type Json, objectOf } from "../text/json.ts";
import { someOf } from "../text/text.ts";
import { argumentsRead } from "./condition.ts";

export type KnownTool = ToolOutline & { inputSchema: Json };

type NamesTools = object & { tools?: string[]; when?: string | null };

/**
 * Refuses the slips that would leave a rule matching nothing, or everything. Any other pattern that matches nothing is
 * kept, since a rule may be written before its connection is made. So are those that `stored` has already.
 */
export function checkAgainstTools(rule: NamesTools, known: KnownTool[], stored: NamesTools = {}): void {
  for (const pattern of rule.tools ?? []) if (!stored.tools?.includes(pattern)) checkPattern(pattern, known);
  checkArguments(rule, known);
}

function checkPattern(pattern: string, known: KnownTool[]): void {
  if (/:(?!(read|write|irreversible)$)/.test(pattern))
    throw new Problem("invalid", `tools: expected read, write or irreversible after the colon in "${pattern}"`);
  const [, connection] = /^([a-z\d-]+)_[^*?:]*$/.exec(pattern) ?? [];
  if (!connection || known.some(({ name }) => name === pattern)) return;
  // A personal login may list tools that others' do not.
  if (known.some(({ name, connected, personal }) => connected && !personal && name.startsWith(`${connection}_`)))
    throw new Problem("invalid", `tools: ${connection} has no tool "${pattern}"`);
}

/**
 * Refuses a condition on an argument that none of its tools has, which is most likely misspelt. It passes while a
 * pattern matches no tool yet, or a tool takes arguments that it does not list.
 */
function checkArguments(rule: NamesTools, known: KnownTool[]): void {
  const { tools: patterns = [], when } = rule;
  if (!when || patterns.some((pattern) => !known.some((tool) => matches(pattern, tool)))) return;
  const schemas = known.filter((tool) => matchesAny(patterns, tool)).map(({ inputSchema }) => inputSchema);
  if (schemas.some((schema) => !schema.properties || schema.additionalProperties || schema.patternProperties)) return;
  const names = new Set(schemas.flatMap(({ properties }) => Object.keys(objectOf(properties))));
  const unknown = argumentsRead(when).find((name) => !names.has(name));
  if (unknown) throw new Problem("invalid", `when: ${someOf(patterns)} has no argument "${unknown}"`);
}
