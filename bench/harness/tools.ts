import { afterTest } from "../../test/support/database.ts";
import { type McpTools, startMcp } from "../../test/support/mcp.ts";
import type { Install } from "./install.ts";

/** Connects an MCP server and gives griffin every tool. Its tools are `git_<name>`. */
export async function connectGit({ api }: Install, tools: McpTools): Promise<void> {
  const mcp = await startMcp(tools);
  afterTest(() => mcp.close());
  await api("POST", "/api/connections", { id: "git", url: mcp.url, trustAnnotations: true });
  await api("PATCH", "/api/agents/griffin", { allTools: true });
}
