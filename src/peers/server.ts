import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import type { Services } from "../chat/services.ts";
import type { Tx } from "../db/store.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { cleanText } from "../text/text.ts";
import type { Bearer } from "./peers.ts";
import { getTask, listTasks, stateOf, TaskState } from "./state.ts";
import { agentsForPeer, cancelTask, replyToTask, startTask } from "./tasks.ts";
import { waitForTask } from "./wait.ts";

const WAIT_SECONDS = 25;
/** MCP clients give up on a request after a minute. */
const MAX_WAIT_SECONDS = 50;

const message = z.string().trim().min(1).max(100_000).overwrite(cleanText);
const taskId = Id.describe("As returned by send.");
const reads = { readOnlyHint: true };

const TOOLS = {
  agents: {
    description: "List the agents that you may give work to.",
    inputSchema: z.object({}),
    outputSchema: z.object({ agents: z.array(z.object({ id: z.string(), label: z.string(), domain: z.string() })) }),
    annotations: reads,
  },
  send: {
    description: "Give an agent a new task, in plain words. Returns at once; get the answer with wait.",
    inputSchema: z.object({ message, agent: Id.optional().describe("An id from agents. Not needed if there is one.") }),
    outputSchema: TaskState,
  },
  wait: {
    description:
      "Wait until a task ends, asks you a question, or starts waiting for an owner. " +
      "If the status is working or waiting, call it again.",
    inputSchema: z.object({ taskId, seconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(WAIT_SECONDS) }),
    outputSchema: TaskState,
    annotations: reads,
  },
  reply: {
    description: "Answer a task's question, or follow up on a task, even one that has ended. It approves nothing.",
    inputSchema: z.object({ taskId, message }),
    outputSchema: TaskState,
  },
  cancel: {
    description: "Stop a task, with its subtasks and whatever it waits for.",
    inputSchema: z.object({ taskId }),
    outputSchema: TaskState,
    annotations: { idempotentHint: true },
  },
  tasks: {
    description: "List your latest tasks, newest first. Each run of a job that you scheduled is one.",
    inputSchema: z.object({}),
    outputSchema: z.object({ tasks: z.array(TaskState) }),
    annotations: reads,
  },
};

/** The server for one request of one peer. `gone` aborts when the peer hangs up. */
export function serverFor(services: Services, peer: Bearer, gone: AbortSignal): McpServer {
  const { store, tokens, log } = services;

  /** The SDK would show the message of any error, and only a `Problem`'s is meant to be seen. */
  async function answer(work: Promise<Record<string, unknown>>): Promise<CallToolResult> {
    try {
      const structuredContent = await work;
      return { structuredContent, content: [{ type: "text", text: JSON.stringify(structuredContent) }] };
    } catch (error) {
      if (!(error instanceof Problem)) log.error({ error, peer: peer.id }, "peer_call_failed");
      const text = error instanceof Problem ? error.message : "Deputy failed with an internal error.";
      return { isError: true, content: [{ type: "text", text }] };
    }
  }

  /** `work` returns the id of the task that it changed. */
  const change = (work: (tx: Tx) => Promise<string>): Promise<CallToolResult> =>
    answer(store.transact(async (tx) => (await stateOf(tx.db, await getTask(tx.db, peer, await work(tx)))).state));

  const server = new McpServer({ name: "deputy", version: "1" }, { capabilities: { tools: { listChanged: false } } });
  server.registerTool("agents", TOOLS.agents, () =>
    answer(agentsForPeer(store.db, peer).then((agents) => ({ agents }))),
  );
  server.registerTool("send", TOOLS.send, (args) =>
    change((tx) => startTask(tx, tokens, peer, args.message, args.agent)),
  );
  server.registerTool("wait", TOOLS.wait, (args) => answer(waitForTask(services, peer, args, gone)));
  server.registerTool("reply", TOOLS.reply, (args) =>
    change((tx) => replyToTask(tx, services, peer, args.taskId, args.message).then(() => args.taskId)),
  );
  server.registerTool("cancel", TOOLS.cancel, (args) =>
    change((tx) => cancelTask(tx, services, peer, args.taskId).then(() => args.taskId)),
  );
  server.registerTool("tasks", TOOLS.tasks, () => answer(listTasks(store.db, peer).then((tasks) => ({ tasks }))));
  return server;
}
