import { type Caller, rootPerson } from "./chain.ts";
import { type Matchable, matchesAny } from "./matching.ts";
import { type AgentRows, missingRow, personBehind, rowFor } from "./rows.ts";
import type { Rule } from "./rule.ts";

export type Effect = "read" | "write" | "irreversible";

/** Tools that exist only where someone is speaking to the agent directly, in a private chat. */
export type Scope = "owner-in-private" | "person-in-private";

/** As much of a tool as decides who may call it. */
export interface ToolOutline extends Matchable {
  effect: Effect;
  scope?: Scope;
  /** It is called with the root person's own login. */
  personal?: boolean;
  /** Though irreversible, it uses nobody's powers but the requester's, so they confirm it in place of the owners. */
  ownPower?: boolean;
  /** It writes a job, whose text is its argument `prompt`. */
  schedules?: boolean;
  /** It reaches the address in this argument. A tool that only checks a host may go anywhere on one that was named. */
  reaches?: { argument: string; namedHostWillDo?: boolean };
}

/** A tool that an accepted proposal added to one person's row on one agent. */
export interface ToolGrant {
  personId: string;
  tool: string;
  /** In runs that this person started, it counts among the agent's own tools. */
  beyondAgent?: boolean;
  /** In runs that this person started, it counts as in the rows of these agents. */
  via?: string[];
}

/** Everything that decides which tools a run has. */
export interface Authority {
  agent: AgentRows;
  chain: Caller[];
  /** One list for each `spawn` above this run that set one. A tool must be in all of them. */
  toolLimits: string[][];
  /** The run answers a message in a private chat, and has no parent. */
  direct: boolean;
  grants: ToolGrant[];
}

/** Why the run may not use this tool, if so. Every test can only take a tool away, so a longer chain never has more. */
export function whyNotAllowed(authority: Authority, tool: ToolOutline): Rule | undefined {
  const { agent, chain, toolLimits } = authority;
  const { name } = tool;
  const grants = authority.grants.filter((grant) => grant.tool === name);
  const roots = grants.filter(({ personId }) => personId === rootPerson(chain)?.id);
  if (!agent.allTools && !matchesAny(agent.tools, tool) && !roots.some(({ beyondAgent }) => beyondAgent)) {
    return { kind: "agent-tools", name: agent.id, text: `${name} is not one of the tools of the agent ${agent.id}.` };
  }
  if (tool.scope && !inScope(authority, tool.scope)) {
    const whose = tool.scope === "owner-in-private" ? "an owner's" : "a person's own";
    return { kind: "scope", name: tool.scope, text: `${name} works only in ${whose} private chat.` };
  }
  for (const caller of chain) {
    const row = rowFor(agent, caller);
    if (!row) return missingRow(agent, [caller]);
    if (row.tools === "*" || matchesAny(row.tools, tool)) continue;
    const personId = personBehind(caller)?.id;
    if (grants.some((grant) => grant.personId === personId)) continue;
    if (caller.kind === "agent" && roots.some(({ via }) => via?.includes(caller.id))) continue;
    return {
      kind: "row",
      name: row.name,
      text: `The row "${row.name}" of the agent ${agent.id} does not include ${name}.`,
    };
  }
  if (!toolLimits.every((limit) => matchesAny(limit, tool))) {
    return { kind: "tool-limit", text: `${name} is outside the tool limit that this subagent was started with.` };
  }
  return undefined;
}

function inScope({ chain, direct }: Authority, scope: Scope): boolean {
  const person = direct && chain.length === 1 ? rootPerson(chain) : undefined;
  return person !== undefined && (scope === "person-in-private" || person.role === "owner");
}

export function toolsWithin<T extends ToolOutline>(authority: Authority, tools: readonly T[]): T[] {
  return tools.filter((tool) => !whyNotAllowed(authority, tool));
}
