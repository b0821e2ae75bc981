import type { ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { type CallToolResult, createMcpHandler, Server, type Tool } from "@modelcontextprotocol/server";
import { serve } from "./serve.ts";

type Args = Record<string, unknown>;
type Answer = string | CallToolResult;
/** A handler that throws gives a tool error. */
type Handler = (args: Args) => Answer | Promise<Answer>;

interface McpTool {
  run: Handler;
  description?: string;
  /** Any object by default. */
  schema?: Args;
  readOnly?: boolean;
  destructive?: boolean;
}

export type McpTools = Record<string, Handler | McpTool>;

export interface Mcp {
  url: string;
  calls: { name: string; args: Args }[];
  /** The next call has its effect, and then its connection is cut in place of an answer. */
  dropNextAnswer: () => void;
  /** The next call is turned away with this HTTP status, and has no effect. */
  refuseNextCall: (status: number) => void;
  /** Replaces the tools and tells the clients that listen. */
  setTools: (tools: McpTools) => void;
  close: () => Promise<void>;
}

function listed(name: string, tool: Handler | McpTool): Tool {
  const { description, schema, readOnly, destructive }: Partial<McpTool> = typeof tool === "function" ? {} : tool;
  return {
    name,
    description: description ?? `The ${name} tool.`,
    inputSchema: { ...schema, type: "object" },
    annotations: { readOnlyHint: readOnly, destructiveHint: destructive },
  };
}

/** The official server SDK over Streamable HTTP on loopback. With `token`, it demands that bearer token. */
export async function startMcp(initial: McpTools, options: { token?: string } = {}): Promise<Mcp> {
  const calls: Mcp["calls"] = [];
  const responses = new WeakMap<Request, ServerResponse>();
  const refusals: number[] = [];
  let tools = initial;
  let drops = 0;

  async function answer(name: string, args: Args): Promise<CallToolResult> {
    calls.push({ name, args });
    try {
      const tool = tools[name];
      if (!tool) throw new Error(`No tool is called ${name}`);
      const value = await (typeof tool === "function" ? tool : tool.run)(args);
      return typeof value === "string" ? { content: [{ type: "text", text: value }] } : value;
    } catch (error) {
      return { isError: true, content: [{ type: "text", text: String(error) }] };
    }
  }

  const handler = createMcpHandler(({ requestInfo }) => {
    const server = new Server({ name: "test", version: "1" }, { capabilities: { tools: { listChanged: true } } });
    server.setRequestHandler("tools/list", () => ({
      tools: Object.entries(tools).map(([name, tool]) => listed(name, tool)),
    }));
    server.setRequestHandler("tools/call", async ({ params }) => {
      const value = await answer(params.name, params.arguments ?? {});
      if (drops > 0 && requestInfo) {
        drops -= 1;
        responses.get(requestInfo)?.destroy();
      }
      return value;
    });
    return server;
  });

  const served = await serve(async (req, res, body) => {
    if (options.token && req.headers.authorization !== `Bearer ${options.token}`) {
      res.writeHead(401).end(`Not accepted: ${req.headers.authorization}`);
      return;
    }
    const refusal = body.includes('"tools/call"') && refusals.shift();
    if (refusal) return void res.writeHead(refusal).end();
    const request = new Request(`${served.url}${req.url}`, {
      method: req.method,
      headers: req.headers as Record<string, string>,
      body: body.length > 0 ? body : undefined,
    });
    responses.set(request, res);
    const response = await handler.fetch(request);
    res.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(Readable.from(response.body ?? []), res);
  });

  return {
    url: `${served.url}/mcp`,
    calls,
    dropNextAnswer: () => {
      drops += 1;
    },
    refuseNextCall: (status) => void refusals.push(status),
    setTools: (next) => {
      tools = next;
      handler.notify.toolsChanged();
    },
    close: async () => {
      await served.close();
      await handler.close();
    },
  };
}
