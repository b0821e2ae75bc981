import { hash } from "node:crypto";
import { type Caller, describeCaller, type Link } from "../authority/chain.ts";
import { matchesAny } from "../authority/names.ts";
import { personBehind, rowFor, rowNames } from "../authority/rows.ts";
import type { Rule } from "../authority/rule.ts";
import { outsideAuthority, type ToolOutline } from "../authority/tools.ts";
import type { Change } from "../company/grants.ts";
import { Problem } from "../config/problem.ts";
import type { Tx } from "../db/store.ts";
import { describePolicy } from "../policy/describe.ts";
import { LoweredLimits } from "../policy/limits.ts";
import type { Policy } from "../policy/policy.ts";
import { readStanding, type Standing } from "../runs/standing.ts";
import type { Toolbox } from "../runs/tool.ts";

/** A rule, and whose way it stood in. */
export interface Setback {
  personId: string;
  agentId: string;
  chain: Link[];
  /** None where a message was refused. */
  tool: string | null;
  rule: Rule;
}

/** What would get past a rule, as things stand. */
export interface Remedy {
  /** None where no grant can help. */
  change: Change | null;
  /** The change and all that follows from it, or why there is none. */
  words: string[];
  chain: Caller[];
  /** Two remedies with the same basis do the same thing to the same target. */
  basis: string;
}

type Found = Pick<Remedy, "change" | "words"> & { target: unknown };

const NO_GRANT: Partial<Record<Rule["kind"], string>> = {
  irreversible: "An irreversible call always needs an owner's approval, and no grant lifts that.",
  scope: "Where a tool works is fixed, and no grant changes that.",
  limit: "This limit is built in, and nothing raises it.",
  "tool-limit": "The agent chose this limit for its subagent, and no grant changes that.",
};

const nothingFor = ({ kind, name, text }: Rule, tool: string | null): Found => ({
  change: null,
  words: [NO_GRANT[kind] ?? "No grant would change this."],
  target: [kind, name, text, tool],
});

/** Returns nothing if the rule is no longer in the way. */
export async function remedyFor(tx: Tx, toolbox: Toolbox, setback: Setback): Promise<Remedy | undefined> {
  const { personId, agentId, chain, rule } = setback;
  const standing = await readStanding(tx.db, { agentId, chain, toolLimits: [], direct: true }, tx.now);
  if (!standing?.person || standing.chain.some(({ kind }) => kind === "removed")) return undefined;
  const tool = setback.tool ? (await toolbox.outline(tx.db)).find(({ name }) => name === setback.tool) : undefined;
  const who = `${standing.person.name} (${personId})`;

  async function find(now: Standing): Promise<Found | undefined> {
    switch (rule.kind) {
      case "no-row":
        return addRows(tx, now, who);
      case "row":
      case "agent-tools":
        return tool && grantTool(tx, now, tool, who);
      case "policy": {
        const policy = now.policies.find(({ id }) => id === rule.name);
        return policy && exempt(tx, policy, setback, who, tool);
      }
      case "limit": {
        const policy = lowering(now, rule.name);
        return policy ? exempt(tx, policy, setback, who) : nothingFor(rule, setback.tool);
      }
      default:
        return nothingFor(rule, setback.tool);
    }
  }

  const found = await find(standing);
  if (!found) return undefined;
  const { change, words, target } = found;
  const basis = hash("sha256", JSON.stringify([personId, change, target]), "base64url");
  return { change, words, chain: standing.chain, basis };
}

/** What of an agent bears on this chain. Someone else's row may change without making a proposal stale. */
async function agentAsSeenBy(tx: Tx, { agent, chain }: Standing): Promise<unknown> {
  const born = await tx.db.agent.findUnique({ where: { id: agent.id }, select: { createdAt: true } });
  return [born, agent.tools, agent.allTools, chain.map((caller) => rowFor(agent.callers, caller))];
}

async function addRows(tx: Tx, standing: Standing, who: string): Promise<Found | undefined> {
  const { agent, chain } = standing;
  const lacking = chain.filter((caller) => !rowFor(agent.callers, caller));
  const rows = [...new Set(lacking.flatMap((caller) => rowNames(caller)[0] ?? []))];
  if (rows.length === 0) return undefined;
  const shared = lacking.filter((caller) => !personBehind(caller)).map(describeCaller);
  return {
    change: { kind: "rows", agent: agent.id, rows },
    words: [
      `Let ${who} talk to ${agent.id}, by giving it the empty row ${rows.map((row) => `"${row}"`).join(" and ")}. An empty row has no tools.`,
      ...shared.map((id) => `The row "${id}" also serves everyone else who has a row on ${agent.id} and asks ${id}.`),
    ],
    target: await agentAsSeenBy(tx, standing),
  };
}

/** One grant that passes every row in the way, so that accepting it is not followed by the next refusal. */
async function grantTool(tx: Tx, standing: Standing, tool: ToolOutline, who: string): Promise<Found | undefined> {
  const { agent, chain, person } = standing;
  const { name } = tool;
  if (!person || !outsideAuthority(standing, tool)) return undefined;
  const beyondAgent = !agent.allTools && !matchesAny(agent.tools, name);
  const via = chain.flatMap((caller) => {
    const tools = rowFor(agent.callers, caller)?.tools ?? [];
    const passes = tools === "*" || matchesAny(tools, name) || personBehind(caller)?.id === person.id;
    return caller.kind === "agent" && !passes ? caller.id : [];
  });
  const grants = [...standing.grants, { personId: person.id, tool: name, beyondAgent, via }];
  const remaining = outsideAuthority({ ...standing, grants }, tool);
  if (remaining) return nothingFor(remaining, name);
  return {
    change: { kind: "tool", agent: agent.id, tool: name, beyondAgent, via },
    words: [
      `Grant ${name} to ${who} on the agent ${agent.id}. Nobody else gains it.`,
      ...(beyondAgent ? [`${agent.id} does not have ${name} now, and would have it only in work for them.`] : []),
      ...via.map((id) => `That includes work that they ask ${id} to hand on, though its row lacks ${name}.`),
      tool.effect === "irreversible"
        ? `${name} is irreversible, so each call still needs an owner's approval.`
        : `Its effect is ${tool.effect}, so it runs without an approval unless a policy asks for one.`,
    ],
    target: [tool.effect, await agentAsSeenBy(tx, standing)],
  };
}

/** The policy that set a limit where it now is. */
function lowering({ policies, limits }: Standing, limit?: string): Policy | undefined {
  const name = LoweredLimits.keyof().safeParse(limit).data;
  return name && policies.find((policy) => "limits" in policy && policy.limits[name] === limits[name]);
}

async function exempt(tx: Tx, policy: Policy, { personId }: Setback, who: string, tool?: ToolOutline): Promise<Found> {
  if (policy.addedBy === personId)
    throw new Problem("conflict", `You added ${policy.id} yourself. /restrict lets you remove it.`);
  return {
    change: { kind: "exemption", policy: policy.id },
    words: [
      `Exempt ${who} from the whole of the policy ${policy.id} (${policy.scope}). It still binds everyone else.`,
      describePolicy(policy),
      ...(tool?.effect === "irreversible"
        ? [`${tool.name} is irreversible, so each call still needs an owner's approval.`]
        : []),
    ],
    target: await tx.db.policy.findUnique({ where: { id: policy.id }, select: { revision: true } }),
  };
}
