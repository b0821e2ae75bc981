import { afterTest } from "../../test/support/database.ts";
import { type McpTools, startMcp } from "../../test/support/mcp.ts";
import type { Install } from "./install.ts";

/** Connects an MCP server and gives griffin every tool. Its tools are `git_<name>`, unless `more` has another id. */
export async function connectGit({ api }: Install, tools: McpTools, more: object = {}): Promise<void> {
  const mcp = await startMcp(tools);
  afterTest(() => mcp.close());
  await api("POST", "/api/connections", { id: "git", url: mcp.url, trustAnnotations: true, ...more });
  await api("PATCH", "/api/agents/griffin", { allTools: true });
}
