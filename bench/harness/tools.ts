import { afterTest } from "../../test/support/database.ts";
import { type McpTools, startMcp } from "../../test/support/mcp.ts";
import type { Install } from "./install.ts";
import { range } from "./measure.ts";
import { prose } from "./seed.ts";

/** Connects an MCP server and gives griffin every tool. Its tools are `git_<name>`, unless `more` has another id. */
export async function connectGit({ api }: Install, tools: McpTools, more: object = {}): Promise<void> {
  const mcp = await startMcp(tools);
  afterTest(() => mcp.close());
  await api("POST", "/api/connections", { id: "git", url: mcp.url, trustAnnotations: true, ...more });
  await api("PATCH", "/api/agents/griffin", { allTools: true });
}

/** Tools with a description and three arguments each. */
export function manyTools(count: number): McpTools {
  const argument = (n: number) => [`field_${n}`, { type: "string", description: prose(60, n) }];
  const schema = { properties: Object.fromEntries(range(3).map(argument)) };
  const tool = (n: number) => [`operation_${n}`, { run: () => "Done.", description: prose(200, n), schema }];
  return Object.fromEntries(range(count).map(tool));
}
