// The built-in tools. To add one, define it in a file of this folder and list it here.
import type { Config } from "../config/environment.ts";
import type { Connections } from "../connections/connections.ts";
import type { Install } from "../jobs/webhooks/secret.ts";
import type { Engine, Listeners } from "../runs/engine.ts";
import type { Tool } from "../runs/tools/tool.ts";
import { agentSave, agentToolsDisable, agentToolsEnable, agentToolsList, listAgents } from "./agents.ts";
import { askOwner, askRequester } from "./ask.ts";
import { connectionSave } from "./connections.ts";
import { filesDelete, filesList, filesRead, filesWrite } from "./files/tools.ts";
import { askAgent, delegate, spawn } from "./handoff.ts";
import { historySearch } from "./history.ts";
import { JOB_TOOLS } from "./jobs.ts";
import { knowledgeList, knowledgeWrite } from "./knowledge.ts";
import { showMedia, visualize } from "./media.ts";
import { messageSend } from "./message.ts";
import { remember } from "./remember.ts";
import { runScript } from "./script.ts";
import { engineIn } from "./search/engines.ts";
import { webSearch } from "./search/tool.ts";
import { skillRead } from "./skills.ts";
import { subtasks } from "./subtasks.ts";
import { contextSave, personSave, policyAdd, policyReplace, preapprovalAdd, teamList, teamRemove } from "./team.ts";
import { dnsLookup, httpCheck, tlsCheck, webFetch } from "./web/tools.ts";

/** All that any built-in tool may ask for. Each names the part that it needs. */
type ToolServices = Pick<Engine, "config" | "tokens" | "toolbox" | "models"> &
  Listeners &
  Install & { builtIns: string[]; connections: Connections };

export const BUILT_IN_TOOLS: Tool<unknown, ToolServices>[] = [
  askOwner,
  askRequester,
  delegate,
  askAgent,
  spawn,
  subtasks,
  filesList,
  filesRead,
  filesWrite,
  filesDelete,
  runScript,
  showMedia,
  visualize,
  webFetch,
  webSearch,
  dnsLookup,
  httpCheck,
  tlsCheck,
  ...JOB_TOOLS,
  messageSend,
  listAgents,
  agentToolsList,
  agentToolsEnable,
  agentToolsDisable,
  agentSave,
  connectionSave,
  teamList,
  contextSave,
  personSave,
  policyAdd,
  policyReplace,
  preapprovalAdd,
  teamRemove,
  remember,
  knowledgeWrite,
  knowledgeList,
  skillRead,
  historySearch,
];

/** Those that exist under these settings. The others keep their names, so rows are ready for them. */
export const builtInsFor = (config: Config): typeof BUILT_IN_TOOLS =>
  BUILT_IN_TOOLS.filter((tool) => tool !== webSearch || engineIn(config));
