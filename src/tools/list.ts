import type { Tool } from "../runs/tool.ts";
import { agentSave, agentToolsDisable, agentToolsEnable, agentToolsList, listAgents } from "./agents.ts";
import { askOwner, askRequester } from "./ask.ts";
import { askAgent, delegate, spawn } from "./handoff.ts";

export const BUILT_IN_TOOLS: Tool[] = [
  askOwner,
  askRequester,
  delegate,
  askAgent,
  spawn,
  listAgents,
  agentToolsList,
  agentToolsEnable,
  agentToolsDisable,
  agentSave,
];
