// What a profile says that cannot work just now. It is saved all the same, and each cause gets one line.
import { matches, matchesAny } from "../authority/matching.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { groupBy } from "../db/group-by.ts";
import { someOf } from "../text/text.ts";
import { GRIFFIN } from "./personal.ts";
import type { Profile } from "./profile.ts";

const MAX_NAMED = 20;
const HANDOFF_TOOLS = ["delegate", "ask_agent"].map((name) => ({ name, effect: "write" }));
/** A word that could be an agent's id. After "a" or "an" it is a noun, as in "an assistant". */
const NAME = /(?<![\w-])(?<!\ban? )[a-z\d][a-z\d-]*(?![\w-])/g;

const BY_EFFECT = /:(read|write|irreversible)$/;

const quoted = (names: string[]): string =>
  someOf(
    names.map((name) => `"${name}"`),
    MAX_NAMED,
  );

const prefixOf = (pattern: string): string | undefined => /^([a-z\d-]+)[_:]/.exec(pattern)?.[1];

/** Names that match no tool are kept, since their connection may come later. */
export function toolWarnings(profile: Profile, known: readonly ToolOutline[]): string[] {
  const inRows = Object.values(profile.callers).flatMap(({ tools }) => (tools === "*" ? [] : tools));
  return patternWarnings([...new Set([...profile.tools, ...inRows])], known);
}

export function patternWarnings(patterns: string[], known: readonly ToolOutline[]): string[] {
  // A connection need not have a tool of every effect.
  const isEffect = (pattern: string): boolean =>
    BY_EFFECT.test(pattern) && known.some(({ name, connected }) => connected && prefixOf(name) === prefixOf(pattern));
  const unknown = patterns.filter((pattern) => !isEffect(pattern) && !known.some((tool) => matches(pattern, tool)));
  const lines: string[] = [];
  const strays: string[] = [];
  for (const [prefix, alike] of groupBy(unknown, (pattern) => prefixOf(pattern) ?? "")) {
    // One plain name is as likely a slip of the pen as a connection that is missing.
    const namesConnection =
      prefix && !known.some(({ name }) => prefixOf(name) === prefix) && (alike.length > 1 || /[*:]/.test(alike.join()));
    if (namesConnection) lines.push(`No tool matches ${quoted(alike)}: connect ${prefix}.`);
    else strays.push(...alike);
  }
  return strays.length > 0 ? [...lines, `No tool matches ${quoted(strays)}.`] : lines;
}

/** Whether an agent has a row that may apply to those whom this row's name stands for. */
function admits({ callers }: Profile, caller: string): boolean {
  if (caller === "owner" || Object.hasOwn(callers, caller)) return true;
  const wider = caller.startsWith("team:") ? /^(team$|department:)/ : /^team$/;
  return /^(team|department):/.test(caller) && Object.keys(callers).some((name) => wider.test(name));
}

/** The hand-offs that agents' instructions ask for and a missing row would refuse, by the id of the agent at either end. */
export function handOffWarnings(agents: Profile[]): Map<string, string[]> {
  // Anyone else's own agent calls with its person's row.
  const shared = new Map(agents.filter(({ id, person }) => !person || id === GRIFFIN).map((each) => [each.id, each]));
  const warnings = new Map<string, string[]>();
  for (const from of shared.values()) {
    if (!from.allTools && !HANDOFF_TOOLS.some((tool) => matchesAny(from.tools, tool))) continue;
    const callers = Object.entries(from.callers)
      .filter(([, { tools }]) => tools === "*" || HANDOFF_TOOLS.some((tool) => matchesAny(tools, tool)))
      .map(([name]) => name);
    for (const name of new Set(from.instructions.toLowerCase().match(NAME))) {
      const to = shared.get(name);
      if (!to || to === from) continue;
      const missing = [from.id, ...callers].filter((caller) => caller !== name && !admits(to, caller));
      if (missing.length === 0) continue;
      const text = `${from.id} is told of ${name}, which has no row for ${quoted(missing)}, so that hand-off is refused.`;
      for (const id of [from.id, name]) warnings.set(id, [...(warnings.get(id) ?? []), text]);
    }
  }
  return warnings;
}

/** Each warning once, after the agents that share it. */
export function warnOnce(profiles: Profile[], warningsOf: (profile: Profile) => string[]): string[] {
  const all = profiles.flatMap((profile) => warningsOf(profile).map((text) => ({ id: profile.id, text })));
  return [...groupBy(all, ({ text }) => text)].map(([text, alike]) => `${someOf(alike.map(({ id }) => id))}: ${text}`);
}
