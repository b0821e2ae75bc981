import { Environment, type ParseResult } from "@marcbachmann/cel-js";

const MAX_COMPILED = 5000;
const compiled = new Map<string, ParseResult>();
let environment: Environment | undefined;

function cel(): Environment {
  environment ??= new Environment({ limits: { maxAstNodes: 500, maxDepth: 32 } }).registerVariable("args", "map");
  return environment;
}

/** What is wrong with a condition and where, if anything. */
export function conditionFault(source: string): string | undefined {
  const { error, type } = cel().check(source);
  if (error) return `${error.summary}${error.range ? ` at character ${error.range.start + 1}` : ""}`;
  return type === "bool" || type === "dyn"
    ? undefined
    : `expected a condition that is true or false, but this is ${type}`;
}

/** Policies only restrict, so a condition that cannot be evaluated counts as met. */
export function conditionHolds(source: string, args: unknown): boolean {
  try {
    let evaluate = compiled.get(source);
    if (!evaluate) {
      if (compiled.size >= MAX_COMPILED) compiled.clear();
      evaluate = cel().parse(source);
      compiled.set(source, evaluate);
    }
    return evaluate({ args }) !== false;
  } catch {
    return true;
  }
}
