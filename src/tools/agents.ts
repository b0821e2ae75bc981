import * as z from "zod";
import { changeAgent, getAgent, saveAgent, toProfile } from "../agents/agents.ts";
import { type Edit, endGrants } from "../agents/grants.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { Profile } from "../agents/profile.ts";
import { handOffWarnings, toolWarnings } from "../agents/warnings.ts";
import { matches, matchesAny, matchesGlob } from "../authority/matching.ts";
import { ToolPattern, ToolPatterns } from "../authority/names.ts";
import type { ToolOutline } from "../authority/tools.ts";
import type { Db } from "../db/store.ts";
import { Id } from "../input/ids.ts";
import type { Engine } from "../runs/engine.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { result } from "../runs/tools/tool.ts";
import { Offset, pageFor } from "./paging.ts";
import { webSearch } from "./search/tool.ts";

const scope = "owner-in-private";
const agent = Id.optional().describe("Yourself by default");
const ToolChange = z.strictObject({ tools: ToolPatterns.min(1), agent });

const SHARED_AGENTS = { OR: [{ personId: null }, { id: GRIFFIN }] };

type Needs = Pick<Engine, "toolbox" | "models">;

async function editIn(
  { snapshot }: CallContext,
  { toolbox }: Needs,
): Promise<Edit & { known: readonly ToolOutline[] }> {
  return { by: snapshot.person?.id, known: await toolbox.list(snapshot.connectionsRevision) };
}

/** Gives a function that says what is kept as written in a saved profile, but cannot work just now. */
export async function readWarnings(
  db: Db,
  { models }: Pick<Engine, "models">,
  known: readonly ToolOutline[],
): Promise<(profile: Profile) => string[]> {
  const handOffs = handOffWarnings((await db.agent.findMany({ where: SHARED_AGENTS })).map(toProfile));
  // Agents have web_search from the start, whether or not a search service is set up.
  const tools = [webSearch, ...known];
  return (profile) =>
    [toolWarnings(profile, tools), handOffs.get(profile.id) ?? [], models.warningFor(profile) ?? []].flat();
}

/** A pattern cannot say "all but this one", so one that covers a removed tool gives way to the others that it covers today. */
function withoutTools(
  profile: Profile,
  removed: string[],
  known: readonly ToolOutline[],
): Pick<Profile, "tools" | "allTools"> {
  const isRemoved = (tool: ToolOutline): boolean => matchesAny(removed, tool);
  const patterns = (profile.allTools ? ["*"] : profile.tools).flatMap((pattern) => {
    const covered = known.filter((tool) => matches(pattern, tool));
    return covered.some(isRemoved) ? covered.filter((tool) => !isRemoved(tool)).map(({ name }) => name) : pattern;
  });
  // What matches no tool yet is removed by how it is written.
  const tools = [...new Set(patterns)].filter((pattern) => !removed.some((glob) => matchesGlob(glob, pattern)));
  return { allTools: false, tools };
}

export const listAgents = defineTool({
  name: "list_agents",
  description: "List the shared agents' tools and rows, or one's whole profile.",
  effect: "read",
  scope,
  args: z.strictObject({ id: Id.optional() }),
  async run({ id }, { db, run }) {
    if (id) return result(JSON.stringify(await getAgent(db, id)));
    const where = { OR: [SHARED_AGENTS, { id: run.agentId }] };
    const agents = await db.agent.findMany({ where, orderBy: { id: "asc" }, take: 500 });
    return result(agents.map((row) => JSON.stringify({ ...toProfile(row), instructions: undefined })).join("\n"));
  },
});

function fitsFilter(tool: ToolOutline, filter = ""): boolean {
  const lower = tool.name.toLowerCase();
  const words = filter.toLowerCase().match(/[\w*?:-]+/g) ?? [];
  return words.every(
    (word) => lower.includes(word) || (ToolPattern.safeParse(word).success && matches(word, { ...tool, name: lower })),
  );
}

export const agentToolsList = defineTool({
  name: "agent_tools_list",
  description: "List all tools, their effects, and whether an agent has each.",
  effect: "read",
  scope,
  args: z.strictObject({
    agent,
    filter: z.string().max(200).optional().describe("A glob, or words in the name"),
    enabled: z.boolean().optional(),
    offset: Offset,
  }),
  async run(args, context, { toolbox }: Needs) {
    const { db, run, snapshot } = context;
    const { tools, allTools } = await getAgent(db, args.agent ?? run.agentId);
    const all = await toolbox.list(snapshot.connectionsRevision);
    const lines = all.flatMap((tool) => {
      const on = Boolean(allTools) || matchesAny(tools, tool);
      const wanted = fitsFilter(tool, args.filter) && (args.enabled ?? on) === on;
      return wanted ? `${tool.name} (${tool.effect}): ${on ? "on" : "off"}` : [];
    });
    return result(pageFor(context, lines.join("\n") || "No tool matches.", args.offset));
  },
});

export const agentToolsEnable = defineTool({
  name: "agent_tools_enable",
  title: "Give an agent tools",
  description: "Give an agent more tools, by name, glob or <connection>:<effect>.",
  effect: "irreversible",
  scope,
  args: ToolChange,
  async run(args, context, needs: Needs) {
    const edit = await editIn(context, needs);
    return async (tx) => {
      const id = args.agent ?? context.run.agentId;
      const saved = await changeAgent(
        tx,
        id,
        ({ tools }) => ({ tools: [...new Set([...tools, ...args.tools])] }),
        edit,
      );
      const warningsOf = await readWarnings(tx.db, needs, edit.known);
      return result([`${id} now has ${args.tools.join(", ")}.`, ...warningsOf(saved)].join(" "));
    };
  },
});

export const agentToolsDisable = defineTool({
  name: "agent_tools_disable",
  title: "Take tools from an agent",
  description: "Take tools away from an agent, by name or glob.",
  effect: "irreversible",
  scope,
  args: ToolChange,
  async run(args, context, needs: Needs) {
    const edit = await editIn(context, needs);
    return async (tx) => {
      const id = args.agent ?? context.run.agentId;
      // A grant can give someone a tool that the agent itself lacks.
      const tool = { in: edit.known.filter((each) => matchesAny(args.tools, each)).map(({ name }) => name) };
      await endGrants(tx, { agentId: id, tool }, "grant_revoked", edit.by);
      await changeAgent(tx, id, (profile) => withoutTools(profile, args.tools, edit.known), edit);
      return result(`${id} no longer has ${args.tools.join(", ")}.`);
    };
  },
});

export const agentSave = defineTool({
  name: "agent_save",
  title: "Save an agent",
  description:
    "Create an agent, or replace one whole. A run gets the agent's tools, intersected with the row in callers of everyone in its chain. " +
    "Callers: team, team:<person>, department:<id>, scheduler, ops, peer:<user>, or the id of an agent that delegates to it. " +
    "A caller with no row cannot use it; owners always can.",
  effect: "irreversible",
  scope,
  args: z.strictObject({ profile: Profile }),
  async resolve(args, db) {
    const row = await db.agent.findUnique({ where: { id: args.profile.id } });
    return { args, about: row ? { replaces: toProfile({ ...row, personId: null }) } : {} };
  },
  async run({ profile }, context, needs: Needs) {
    const edit = await editIn(context, needs);
    return async (tx) => {
      const { agent: saved, created } = await saveAgent(tx, profile, edit);
      const warningsOf = await readWarnings(tx.db, needs, edit.known);
      return result([`${created ? "Created" : "Replaced"} ${saved.id}.`, ...warningsOf(saved)].join(" "));
    };
  },
});
