import picomatch from "picomatch";
import * as z from "zod";

/** A tool's name, or a glob such as `gitlab_*`. Few stars, because each one multiplies the cost of a failed match. */
export const ToolPattern = z
  .string()
  .regex(/^[\w.:*?-]{1,128}$/, "expected a tool name, or a glob such as gitlab_*")
  .refine((pattern) => pattern.split("*").length <= 4, "expected at most three stars");

export const ToolPatterns = z.array(ToolPattern).max(2000);

const MAX_COMPILED = 5000;
const compiled = new Map<string, (name: string) => boolean>();

export function matches(pattern: string, name: string): boolean {
  if (!pattern.includes("*") && !pattern.includes("?")) return pattern === name;
  let test = compiled.get(pattern);
  if (!test) {
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    test = picomatch(pattern);
    compiled.set(pattern, test);
  }
  return test(name);
}

export const matchesAny = (patterns: readonly string[], name: string): boolean =>
  patterns.some((pattern) => matches(pattern, name));
