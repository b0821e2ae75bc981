import * as z from "zod";
import { agentLink, type Link, personLink, rootPerson } from "../authority/chain.ts";
import type { Rule } from "../authority/rule.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { firstOwnerId } from "../people/people.ts";
import { TOOL_SEARCH } from "../policy/check.ts";
import { type Explanation, explainCall, explainer, refusedBy, runObstacle } from "../policy/explain.ts";
import { OUTSIDE, STRANGER, typedMarks, voiceMark } from "../policy/marks.ts";
import type { Preapproval } from "../policy/preapproval.ts";
import type { Circumstances } from "../policy/verdict.ts";
import { readPreapprovals, subjectsOf } from "../preapprovals/preapprovals.ts";
import { readSnapshot, type Snapshot } from "../rules/snapshot.ts";
import type { Asking } from "../rules/snapshot-query.ts";
import { parseArguments } from "../runs/calls/arguments.ts";
import { readDoubts, type Setting } from "../runs/calls/circumstances.ts";
import { resolveNames } from "../runs/calls/resolve.ts";
import { childObstacle } from "../runs/children.ts";
import type { Engine } from "../runs/engine.ts";
import { offerFor, SEARCH_RULE } from "../runs/tools/offer.ts";
import type { Tool } from "../runs/tools/tool.ts";
import { printJson } from "../text/json.ts";

/** Not a valid id, so no row, policy or grant names them. */
const ANYONE = "<person>";

/** The tools that start a child, and whether it is on another agent. */
const HANDOFFS = new Map([
  ["delegate", true],
  ["ask_agent", true],
  ["spawn", false],
]);

/** Who would be asking which agent. */
export const Situation = z.strictObject({
  person: Id.optional(),
  caller: z
    .string()
    .max(80)
    .optional()
    .describe(
      "owner, team, team:<person>, department:<id>, scheduler, ops, peer:<user> or an agent's id. With person, scheduler means a job of theirs.",
    ),
  agent: Id,
  via: z.array(Id).max(8).optional().describe("The agents that hand the work on, from the first."),
  inGroup: z.boolean().optional().describe("They ask in a group, not in their private chat."),
  heard: z
    .array(z.string().max(64))
    .max(50)
    .optional()
    .describe("The others whose words the session holds: people's ids, or `stranger`."),
  outsideText: z.boolean().optional().describe("The session holds outside text, such as a page."),
  typed: z.string().max(10_000).optional().describe("What they typed, for the addresses in it."),
  job: Id.optional().describe("With the caller scheduler, the job whose pre-approvals count."),
});

export type Situation = z.output<typeof Situation>;

type Parts = Pick<Engine, "store" | "toolbox">;

interface Imagined {
  snapshot: Snapshot;
  tools: readonly Tool[];
  depth: number;
  setting: Setting;
  /** Why the work would never reach the agent. */
  obstacle?: Rule;
}

/** What would happen to one call. Nothing runs, and nothing is recorded. */
export async function whatIf(parts: Parts, situation: Situation, name: string, args?: unknown): Promise<Explanation> {
  const imagined = await imagine(parts, situation);
  const { snapshot, tools, obstacle } = imagined;
  if (obstacle) return refusedBy(obstacle);
  if (name === TOOL_SEARCH && offerFor(snapshot, tools).search)
    return { verdict: "allow", rule: SEARCH_RULE, dependsOn: [] };
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) return refusedBy({ kind: "unknown-tool", text: `There is no tool named ${name}.` });
  const { policies } = snapshot;
  if (args === undefined)
    return afterTheGate(
      parts,
      imagined,
      name,
      explainer(snapshot, policies)(tool, await circumstancesOf(parts, imagined, tool)),
    );

  // Conditions see converted values, and the ids that names stand for, as they do at the gate.
  const { input } = parseArguments(printJson(args), tool);
  const { args: resolved = input, fault } = await resolveNames(parts.store.db, snapshot, tool, input);
  const gate = explainCall(snapshot, policies, tool, resolved, await circumstancesOf(parts, imagined, tool, resolved));
  if (fault && gate.verdict !== "refuse") return refusedBy(fault);
  const target = HANDOFFS.get(name) ? z.object({ agent: Id }).safeParse(args).data?.agent : undefined;
  return afterTheGate(parts, imagined, name, gate, target);
}

/** The same for every tool, without arguments. */
export async function whatIfEach(parts: Parts, situation: Situation): Promise<(ToolOutline & Explanation)[]> {
  const imagined = await imagine(parts, situation);
  const { snapshot, tools, obstacle } = imagined;
  const explain = explainer(snapshot, snapshot.policies);
  return Promise.all(
    tools.map(async (tool) => ({
      name: tool.name,
      effect: tool.effect,
      ...(obstacle
        ? refusedBy(obstacle)
        : await afterTheGate(parts, imagined, tool.name, explain(tool, await circumstancesOf(parts, imagined, tool)))),
    })),
  );
}

async function circumstancesOf(
  { store }: Parts,
  { snapshot, setting }: Imagined,
  tool: Tool,
  args?: unknown,
): Promise<Circumstances> {
  const { doubts } = await readDoubts(store, snapshot, setting, tool, args);
  const preapprovals = await setting.preapprovals();
  const known = args === undefined ? preapprovals.filter(({ when }) => !when) : preapprovals;
  return { audience: setting.audience, doubts, preapprovals: known };
}

/** A hand-off that the gate lets through still needs room for a child, and a row on the agent that it names. */
async function afterTheGate(
  { store }: Parts,
  { snapshot, depth }: Imagined,
  name: string,
  gate: Explanation,
  agentId?: string,
): Promise<Explanation> {
  if (gate.verdict !== "allow" || !HANDOFFS.has(name)) return gate;
  const obstacle = await childObstacle({ db: store.db, now: store.now() }, snapshot, { depth, children: 0, agentId });
  return obstacle ? refusedBy(obstacle) : gate;
}

async function imagine(parts: Parts, situation: Situation): Promise<Imagined> {
  const { store, toolbox } = parts;
  const { agent, via = [], inGroup } = situation;
  const { chain, standIn } = await rootOf(parts, situation);

  async function snapshotAt(agentId: string, depth: number): Promise<Snapshot> {
    const onward = [...chain, ...via.slice(0, depth).map(agentLink)];
    const asking = { agentId, chain: onward, toolLimits: [], direct: depth === 0 && !inGroup, standIn };
    const snapshot = await readSnapshot(store.db, asking, store.now());
    if (!snapshot)
      throw new Problem("invalid", `${agentId === agent ? "agent" : "via"}: there is no agent "${agentId}"`);
    const [root] = snapshot.chain;
    if (root?.kind === "removed")
      throw new Problem("invalid", `${situation.person ? "person" : "caller"}: there is no ${root.link}`);
    return snapshot;
  }

  const hops = await Promise.all(via.map(snapshotAt));
  const snapshot = await snapshotAt(agent, via.length);
  const tools = await toolbox.list(snapshot.connectionsRevision, snapshot.logins);
  const handoffs = tools.filter(({ name }) => HANDOFFS.get(name));
  let obstacle: Rule | undefined;
  for (const [depth, hop] of hops.entries()) {
    const ways = handoffs.map((tool) => explainer(hop, hop.policies)(tool));
    obstacle ??= ways.every(({ verdict }) => verdict === "refuse")
      ? ways[0]?.rule
      : await childObstacle({ db: store.db, now: store.now() }, hop, {
          depth,
          children: 0,
          agentId: via[depth + 1] ?? agent,
        });
  }
  const subjects = subjectsOf(chain, { departmentId: rootPerson(snapshot.chain)?.departmentId, jobId: situation.job });
  const setting = settingIn(situation, chain, await readPreapprovals(store.db, { subjects }, store.now()));
  obstacle ??= runObstacle(snapshot, snapshot.policies);
  return { snapshot, tools, depth: via.length, setting, obstacle };
}

function settingIn(
  { heard = [], inGroup, outsideText, typed = "" }: Situation,
  chain: Link[],
  preapprovals: Preapproval[],
): Setting {
  const voices = heard.map((who) => voiceMark(who === STRANGER ? who : personLink(who)));
  const marks = new Set([...voices, ...(outsideText ? [OUTSIDE] : []), ...typedMarks(typed)]);
  const shared = inGroup === true || heard.length > 0;
  return {
    audience: shared ? "group" : (chain[0] ?? ""),
    shared,
    treeId: "",
    preapprovals: async () => preapprovals,
    marks: async () => marks,
  };
}

/** Turns the name of a row into a chain that would use it. */
async function rootOf({ store }: Parts, { person, caller }: Situation): Promise<Pick<Asking, "chain" | "standIn">> {
  if (person && caller === "scheduler") return { chain: [personLink(person), caller] };
  if (person && !caller) return { chain: [personLink(person)] };
  if (person || !caller) throw new Problem("invalid", "person: expected either person or caller");

  const [kind, id] = caller.split(":");
  if (caller === "scheduler" || caller === "ops" || (kind === "peer" && id)) return { chain: [caller] };
  if (kind === "team" && id) return { chain: [personLink(id)] };
  if (caller === "owner") return { chain: [personLink((await firstOwnerId(store.db)) ?? caller)] };
  if (caller !== "team" && kind !== "department") return { chain: [agentLink(caller)] };
  if (kind === "department" && !(await store.db.department.count({ where: { id: id ?? "" } })))
    throw new Problem("invalid", `caller: there is no ${caller}`);
  return { chain: [personLink(ANYONE)], standIn: { departmentId: id ?? null } };
}
