// The MCP server that kept installs are connected to, by this path. It pays only if it was given its key.
import { McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

let payments = 0;

serveStdio(() => {
  const server = new McpServer({ name: "ledger", version: "1" });
  server.registerTool("pay", {}, () => {
    const text = process.env.LEDGER_KEY === "the-ledger-key" ? `payment ${++payments} made` : "wrong key";
    return { content: [{ type: "text", text }] };
  });
  return server;
});
