import { hash } from "node:crypto";
import * as z from "zod";
import { connectionOf } from "../../authority/matching.ts";
import type { Rule } from "../../authority/rule.ts";
import { toolsWithin } from "../../authority/tools.ts";
import type { ToolSpec } from "../../models/model.ts";
import { estimateTokens } from "../../models/tokens.ts";
import { TOOL_CALL, TOOL_SEARCH } from "../../policy/check.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { printJson } from "../../text/json.ts";
import { clip } from "../../text/text.ts";
import { defineTool } from "./define-tool.ts";
import { findTools } from "./search.ts";
import { type ListedTool, result, type Tool } from "./tool.ts";
import { WRAPPER } from "./wrapper.ts";

/** Of connected tools. The built-in ones are small, and always listed. */
export const MAX_LISTED = 40;
const MAX_FOUND_CHARS = 12_000;

export const SEARCH_RULE: Rule = { kind: "allowed", name: "read", text: "It searches the run's own tools." };

const SearchArgs = z.strictObject({ query: z.string().min(1).max(500) });

export interface Offer {
  /** Every tool within the run's authority. */
  allowed: ListedTool[];
  /** There are others that a grant could add. */
  lacksSome: boolean;
  /** Present where there are too many to list. It searches `allowed`, so it needs no authority of its own. */
  search?: Tool;
}

export function offerFor(snapshot: Snapshot, tools: readonly ListedTool[]): Offer {
  const allowed = toolsWithin(snapshot, tools);
  const grantable = (some: readonly ListedTool[]): number => some.filter(({ scope }) => !scope).length;
  const lacksSome = grantable(allowed) < grantable(tools);
  const deferred = allowed.filter(({ connected }) => connected);
  if (deferred.length <= MAX_LISTED) return { allowed, lacksSome };
  const sources = [...new Set(deferred.map(connectionOf))].slice(0, 30);
  const search = defineTool({
    name: TOOL_SEARCH,
    description: `Find more tools by keywords. There are ${deferred.length}, from: ${sources.join(", ")}.`,
    effect: "read",
    args: SearchArgs,
    run: ({ query }) => result(describeFound(findTools(deferred, query))),
  });
  return { allowed, lacksSome, search };
}

/** The best ones come with their schemas, as far as there is room. */
function describeFound(found: ToolSpec[]): string {
  if (found.length === 0) return "No tool matches. Try other words.";
  let room = MAX_FOUND_CHARS;
  const each = found.map(({ name, description, inputSchema }, rank) => {
    const whole = `${name}: ${clip(description, 1000)}\nArguments: ${printJson(inputSchema)}`;
    if (rank > 0 && whole.length > room)
      return `${name}: ${clip(description, 150)}\nSearch for its name to see its arguments.`;
    room -= whole.length;
    return whole;
  });
  return `You can now call, through ${TOOL_CALL}:\n${each.join("\n\n")}`;
}

/** The tools whose schemas go into a request. No search changes them, so the cached prefix holds. */
export function listedTools({ allowed, search }: Offer): ToolSpec[] {
  return search ? [...allowed.filter(({ connected }) => !connected), search, WRAPPER] : allowed;
}

const measured = new WeakMap<ToolSpec, { tokens: number; digest: string }>();

/** Tools seldom change, so each is measured once. */
export function measure(tool: ToolSpec): { tokens: number; digest: string } {
  let known = measured.get(tool);
  if (!known) {
    const json = JSON.stringify([tool.name, tool.description, tool.inputSchema]);
    known = { tokens: estimateTokens(json), digest: hash("sha256", json, "base64url") };
    measured.set(tool, known);
  }
  return known;
}
