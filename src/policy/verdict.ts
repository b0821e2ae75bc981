import type { z } from "zod";
import { type Caller, isUnattended, personLink, rootLink, rootPerson } from "../authority/chain.ts";
import { matchesAny } from "../authority/matching.ts";
import type { Rule } from "../authority/rule.ts";
import { type Authority, type ToolOutline, whyNotAllowed } from "../authority/tools.ts";
import { isMadeUp } from "../input/ids.ts";
import { PLAIN_WORDS } from "../input/plain-words.ts";
import { describeIssues } from "../input/problem.ts";
import { meeting } from "./condition.ts";
import { type Chooser, type Decider, speaksFor } from "./deciders.ts";
import { type Doubt, describeDoubt, originOf } from "./doubts.ts";
import type { Policy, ToolPolicy } from "./policy.ts";
import { covering, type Preapproval } from "./preapproval.ts";

/** Whose taps a call needs, and why beyond its rule. */
interface Taps {
  /** All of them must agree. */
  deciders: Decider[];
  doubts: Doubt[];
}

export type Verdict =
  /** `preapprovals` stand in for taps, and must each be used up once before the call is made. */
  | { kind: "allow"; rule: Rule; args: unknown; preapprovals?: Preapproval[] }
  | ({ kind: "hold"; rule: Rule; args: unknown } & Taps)
  /** `args` is there if they were valid, and `unattended` if the call would otherwise have been held. */
  | { kind: "refuse"; rule: Rule; args?: unknown; unattended?: Taps };

export interface Gated extends ToolOutline {
  args: z.ZodType;
}

/** What bears on one call beyond the rules. */
export interface Circumstances {
  /** As pre-approvals name it. */
  audience?: string;
  preapprovals?: Preapproval[];
  /** Who has approved this very call. */
  agreed?: Chooser[];
  doubts?: Doubt[];
  /** An identical call was made within a day, and nobody knows how it came out. */
  repeatsLost?: boolean;
}

/** The one decision on a tool call: authority, then arguments, then policies, then the tool's effect. Never throws. */
export function decide(
  authority: Authority,
  policies: Policy[],
  tool: Gated,
  input: unknown,
  circumstances?: Circumstances,
): Verdict {
  try {
    const beyond = whyNotAllowed(authority, tool);
    if (beyond) return { kind: "refuse", rule: beyond };

    const parsed = tool.args.safeParse(input, PLAIN_WORDS);
    if (!parsed.success) {
      const text = `The arguments for ${tool.name} are not valid: ${describeIssues(parsed.error)}`;
      return { kind: "refuse", rule: { kind: "arguments", text } };
    }
    const args = parsed.data;
    return weigh(authority, meeting(policiesOn(policies, tool), args), tool, args, circumstances);
  } catch {
    return { kind: "refuse", rule: { kind: "error", text: `Deciding on ${tool.name} failed, so it was refused.` } };
  }
}

/** The policies that name a tool, whatever their conditions. */
export function policiesOn(policies: Policy[], tool: ToolOutline): ToolPolicy[] {
  return policies.filter((policy): policy is ToolPolicy => "tools" in policy && matchesAny(policy.tools, tool));
}

/** The verdict on a call within authority, given the policies whose conditions it meets. */
export function weigh(
  authority: Authority,
  binding: ToolPolicy[],
  tool: ToolOutline,
  args: unknown,
  circumstances: Circumstances = {},
): Verdict {
  const { chain } = authority;
  const denial = binding.find(({ effect }) => effect === "deny");
  if (denial) return { kind: "refuse", rule: policyRule(denial, `forbids this call of ${tool.name}`), args };
  if (tool.personal && !rootPerson(chain)) {
    const text = `${tool.name} is called with a person's own login, so peers and the ops room cannot use it.`;
    return { kind: "refuse", rule: { kind: "scope", name: "personal", text }, args };
  }

  const held = holdOn(chain, binding, tool, circumstances);
  const { preapprovals, ...taps } = tapsLeft(authority, tool, args, held?.deciders ?? [], circumstances);
  if (taps.deciders.length === 0) {
    const [given] = preapprovals;
    const rule: Rule = given
      ? {
          kind: "allowed",
          name: `preapproved:${given.id}`,
          text: `${given.giver.name} approved it ahead${isMadeUp(given.id) ? "" : `, with ${given.id}`}.`,
        }
      : { kind: "allowed", name: tool.effect, text: `Nothing restricts ${tool.name}.` };
    return { kind: "allow", rule, args, ...(given && { preapprovals }) };
  }

  const doubts = taps.doubts.map((doubt) => describeDoubt(doubt, tool.name));
  const confirms = preapprovals.some(({ confirm }) => confirm)
    ? [`A pre-approval lets its requester confirm it instead.`]
    : [];
  const text = [...(held ? [held.rule.text] : []), ...confirms, ...doubts].join(" ");
  const rule: Rule = { ...(held?.rule ?? { kind: "confirm", name: taps.doubts[0]?.kind }), text };
  if (!isUnattended(chain)) return { kind: "hold", rule, args, ...taps };
  const why = `${text} Jobs and the ops room run unattended and cannot wait for a tap.`;
  return {
    kind: "refuse",
    rule: { kind: "unattended", name: rule.name ?? rule.kind, text: why },
    args,
    unattended: taps,
  };
}

/** What a peer or the ops room would confirm goes to the owners. */
const confirmerOf = (chain: Caller[]): Decider => (rootPerson(chain) ? "requester" : "owners");

/** Borrowed powers take an owner's tap, and a person's own powers take their own. A policy's approver is asked as well. */
function holdOn(
  chain: Caller[],
  binding: ToolPolicy[],
  tool: ToolOutline,
  { repeatsLost }: Circumstances,
): { rule: Rule; deciders: Decider[] } | undefined {
  const { name } = tool;
  const irreversible = tool.effect === "irreversible";
  const whosePower = tool.personal || tool.ownPower ? confirmerOf(chain) : "owners";
  const needs = whosePower === "owners" ? "an owner's approval" : "its requester's confirmation";
  const [asking] = binding;
  if (!asking) {
    const text = irreversible
      ? `${name} is irreversible, so it needs ${needs}.`
      : `The same call of ${name} was made before with outcome unknown, so making it again needs ${needs}.`;
    return irreversible || repeatsLost
      ? { rule: { kind: irreversible ? "irreversible" : "repeat", text }, deciders: [whosePower] }
      : undefined;
  }

  // A member can write a policy on their own agent, and its reason must not hide the tool's effect from the approver.
  const rule = policyRule(
    asking,
    `needs an approval for this call of ${name}${irreversible ? ", which is irreversible" : ""}`,
  );
  // No member approves their own request, and only the owners' hold on an irreversible call displaces an approver.
  if (irreversible && whosePower === "owners") return { rule, deciders: ["owners"] };
  const requester = rootPerson(chain);
  const approvers = binding.map(({ approver }) =>
    approver && !(requester?.role === "member" && requester.id === approver) ? personLink(approver) : "owners",
  );
  const confirms = whosePower === "requester" && (irreversible || repeatsLost);
  return { rule, deciders: [...new Set([...(confirms ? [whosePower] : []), ...approvers])] };
}

/** Takes away the taps that were given, on this call or ahead of it, and adds the requester's where there is a doubt. */
function tapsLeft(
  { chain, agent }: Authority,
  tool: ToolOutline,
  args: unknown,
  needed: Decider[],
  { audience, preapprovals = [], agreed = [], doubts = [], repeatsLost }: Circumstances,
): Taps & { preapprovals: Preapproval[] } {
  const root = rootLink(chain);
  const confirmer = confirmerOf(chain);
  const hasAgreed = (decider: Decider): boolean => agreed.some((person) => speaksFor(person, decider, root));
  const linked = doubts.some((doubt) => doubt.kind === "address" && doubt.linked);
  const call = { tool, args, agentId: agent.id, audience, origin: originOf(tool, args), linked };
  const canConfirm = confirmer === "requester" && !isUnattended(chain);
  const usable = repeatsLost || tool.scope === "owner-in-private" ? [] : covering(preapprovals, call);

  const used = new Set<Preapproval>();
  function standIn(decider: Decider, fits: (preapproval: Preapproval) => boolean): Preapproval | undefined {
    const found = [...used, ...usable].find((each) => speaksFor(each.giver, decider, root) && fits(each));
    if (found) used.add(found);
    return found;
  }
  const deciders = needed.flatMap((decider) => {
    if (hasAgreed(decider)) return [];
    const given = standIn(decider, ({ confirm }) => !confirm || (canConfirm && decider !== "requester"));
    if (!given?.confirm) return given ? [] : decider;
    return hasAgreed("requester") || standIn("requester", ({ confirm }) => !confirm) ? [] : "requester";
  });

  const open = doubts.filter((doubt) => {
    // Another approver will read the card, which says whose words were read.
    if (doubt.kind === "words" && deciders.some((decider) => decider !== "requester")) return false;
    // Only what was allowed in this very chat answers for who speaks and reads there. A job has only the one.
    const answers = (each: Preapproval): boolean =>
      doubt.kind === "address" ? !tool.schedules : each.audience !== null || isUnattended(chain);
    return !standIn(confirmer, (each) => !each.confirm && answers(each));
  });
  return {
    deciders: [...new Set([...(open.length > 0 ? [confirmer] : []), ...deciders])],
    doubts: open,
    preapprovals: [...used],
  };
}

function policyRule({ id, addedBy, reason, unevaluated }: ToolPolicy & { unevaluated?: true }, does: string): Rule {
  const doubt = unevaluated
    ? " (its condition could not be evaluated on these arguments, which counts as a match)"
    : "";
  // Deputy makes up the id of a restriction that someone puts on their own agent.
  const subject = addedBy ? "A personal restriction" : `The policy ${id}`;
  return { kind: "policy", name: id, text: `${subject} ${does}${doubt}: ${reason}` };
}

/** The rule in the way when a call that may be made turns into another, as a redirect turns one address into the next. */
export function whyNotOnward(
  authority: Authority,
  policies: Policy[],
  tool: ToolOutline,
  from: unknown,
  to: unknown,
): Rule | undefined {
  const named = policiesOn(policies, tool);
  const settled = new Set(meeting(named, from).map(({ id }) => id));
  const fresh = meeting(named, to).filter(({ id }) => !settled.has(id));
  return fresh.length > 0 ? weigh(authority, fresh, tool, to).rule : undefined;
}
