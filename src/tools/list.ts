import type { Tool } from "../runs/tool.ts";
import { agentSave, agentToolsDisable, agentToolsEnable, agentToolsList, listAgents } from "./agents.ts";
import { askOwner, askRequester } from "./ask.ts";
import { askAgent, delegate, spawn } from "./handoff.ts";
import { subtasks } from "./subtasks.ts";

export const BUILT_IN_TOOLS: Tool[] = [
  askOwner,
  askRequester,
  delegate,
  askAgent,
  spawn,
  subtasks,
  listAgents,
  agentToolsList,
  agentToolsEnable,
  agentToolsDisable,
  agentSave,
];
