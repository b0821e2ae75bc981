import type { Rule } from "../../authority/rule.ts";
import { type Authority, whyNotAllowed } from "../../authority/tools.ts";
import type { Db } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import type { Turn } from "../engine.ts";
import type { About, Tool } from "../tools/tool.ts";

export interface Resolution {
  /** In place of the model's arguments. */
  args?: unknown;
  about?: About;
  fault?: Rule;
}

/** Looks up the names in a call, if its tool takes any. Nothing is looked up for a call outside the run's authority. */
export async function resolveNames(
  db: Db,
  authority: Authority,
  tool: Tool,
  input: unknown,
  turn?: Turn,
): Promise<Resolution> {
  if (!tool.resolve || whyNotAllowed(authority, tool)) return {};
  const parsed = tool.args.safeParse(input);
  if (!parsed.success) return {};
  try {
    return await tool.resolve(parsed.data, db, turn);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { fault: { kind: "arguments", text: error.message } };
  }
}
