import picomatch from "picomatch";

/** What an agent or a row allows: everything, or names and globs. */
export type Allowed = "*" | string[];

const isGlob = (pattern: string): boolean => /[*?]/.test(pattern);

/** Returns a function that finds what allows a tool: its own name, a glob, or nothing. */
export function coverOf(allowed: Allowed): (tool: string) => string | undefined {
  const patterns = [allowed].flat();
  const names = new Set(patterns);
  const globs = patterns.filter(isGlob).map((glob) => ({ glob, test: picomatch(glob) }));
  return (tool) => globs.find(({ test }) => test(tool))?.glob ?? (names.has(tool) ? tool : undefined);
}

export const adding = (allowed: Allowed, patterns: string[]): Allowed =>
  allowed === "*" ? "*" : [...new Set([...allowed, ...patterns])];

/**
 * Takes tools away and leaves every other pattern as written, even one that matches nothing yet. A glob cannot say
 * "all but these", so one that covers a removed tool gives way to the others that it covers: `spelledOut` names those.
 */
export function removing(
  allowed: Allowed,
  removed: string[],
  all: string[],
): { allowed: string[]; spelledOut: string[] } {
  const gone = new Set(removed);
  const spelledOut: string[] = [];
  const kept = [allowed].flat().flatMap((pattern) => {
    if (!isGlob(pattern)) return gone.has(pattern) ? [] : pattern;
    const covers = coverOf([pattern]);
    if (!removed.some(covers)) return pattern;
    const rest = all.filter((tool) => covers(tool) && !gone.has(tool));
    if (rest.length > 0) spelledOut.push(pattern);
    return rest;
  });
  return { allowed: [...new Set(kept)], spelledOut };
}
