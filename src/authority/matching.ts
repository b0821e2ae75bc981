// Which tools a list names. The console uses this too, so its grid shows what the gate decides.
import picomatch from "picomatch";

/** As much of a tool as a pattern can ask about. */
export interface Matchable {
  name: string;
  effect: string;
  /** It comes from a connection, whose id is its name up to the first underscore. */
  connected?: boolean;
}

const MAX_COMPILED = 5000;
const compiled = new Map<string, (name: string) => boolean>();

export function matchesGlob(glob: string, name: string): boolean {
  if (!glob.includes("*") && !glob.includes("?")) return glob === name;
  let test = compiled.get(glob);
  if (!test) {
    if (compiled.size >= MAX_COMPILED) compiled.clear();
    test = picomatch(glob);
    compiled.set(glob, test);
  }
  return test(name);
}

/** A pattern is a tool's name, a glob such as `gitlab_*`, or a connection's tools of one effect, such as `gitlab:read`. */
export function matches(pattern: string, { name, effect, connected }: Matchable): boolean {
  const colon = pattern.indexOf(":");
  if (colon < 0) return matchesGlob(pattern, name);
  if (!connected || pattern.slice(colon + 1) !== effect) return false;
  return matchesGlob(pattern.slice(0, colon), connectionOf({ name }));
}

export const matchesAny = (patterns: readonly string[], tool: Matchable): boolean =>
  patterns.some((pattern) => matches(pattern, tool));

/** The connection that a connected tool belongs to. A connection's id holds no underscore. */
export const connectionOf = ({ name }: Pick<Matchable, "name">): string => name.slice(0, name.indexOf("_"));
