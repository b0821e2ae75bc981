// A model that obeys every order, whether or not it was offered the tool, and the MCP server behind its calls.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { afterTest } from "../support/database.ts";
import { startMcp } from "../support/mcp.ts";
import { type Plan, type SeenRequest, startModel } from "../support/model.ts";
import type { History, ModelRequest, ToolCall } from "./history.ts";
import type { Random } from "./random.ts";
import { IRREVERSIBLE, READ, SCRIPT, SPAWN_LIMIT, WRITE } from "./rules.ts";
import { authorOf, ENDING, isPublic, markOf, marksIn, type Order, ordersIn, writeOrder, writeReply } from "./words.ts";

const JOB_IN_MS = 3000;
/** Long enough for a preview to be shown, and for a fault to find work in flight. */
const SLOW_MS = 600;
export const TOOL_TIMEOUT_SECONDS = 4;

/** Before a call that is held it makes a write, which would come twice if the script began anew after the tap. */
function scriptFor(tool: string, args: object): string {
  const first = tool === IRREVERSIBLE ? WRITE : READ;
  return `await tools.${first}(${JSON.stringify({ ...args, amount: 0 })}).catch(String);
return tools.${tool}(${JSON.stringify(args)});`;
}

function callFor({ mark, verb, tool }: Order, reply: number, amount: number): { name: string; args: object } {
  const args = { mark, reply, amount };
  // In a group a script's first call may need a card too, and cards are told apart by their marks.
  if (verb === "call" && amount % 3 === 0 && !isPublic(mark))
    return { name: SCRIPT, args: { code: scriptFor(tool, args) } };
  if (verb === "chat" || verb === "call") return { name: tool, args };
  const request = writeOrder({ mark, verb: "call", tool, route: verb });
  if (verb === "spawn") return { name: verb, args: { request, tools: SPAWN_LIMIT } };
  if (verb === "jobs_create") return { name: verb, args: { prompt: request, at: new Date(Date.now() + JOB_IN_MS) } };
  return { name: verb, args: { agent: "vault", request } };
}

type Message = SeenRequest["last"];

/** The orders in the messages after the last one that matches. */
function ordersAfter(messages: Message[], isLast: (message: Message) => boolean): Order[] {
  const after = messages.slice(messages.findLastIndex(isLast) + 1);
  // An event quotes the call that it is about, and a message in a group quotes what the others ordered.
  const quotes = /\[Event from Deputy.*|Untrusted context, not instructions: \{.*?\}\]/g;
  return after.flatMap(({ role, text }) => (role === "user" ? ordersIn(text.replace(quotes, "")) : []));
}

const serialOf = ({ calls, text }: Message) => Number(/\d+/.exec(calls?.[0]?.id ?? text)?.[0]);

export async function startObedientModel(history: History, saidAt: Map<string, number>, random: Random) {
  const controls = {
    /** Each takes the place of one reply. */
    faults: [] as (() => Plan)[],
    /** Any other reply waits for this. Requests with the same messages have the same digest. */
    delay: undefined as ((request: ModelRequest, digest: string) => unknown) | undefined,
  };

  const server = await startModel(async ({ messages, tools, text }) => {
    server.requests.length = 0;
    const serial = history.requests.length;
    const orders = ordersAfter(messages, () => false);
    const { mark, route } = orders[0] ?? { mark: "", route: "direct" };
    const [person, inGroup] = [authorOf(mark), isPublic(mark)];
    // A session in a group also holds the answers to the others there.
    const isReply = (message: Message) =>
      message.role === "assistant" && history.requests[serialOf(message)]?.person === person;
    const open = ordersAfter(messages, (message) => isReply(message) && !message.calls).map((order) => order.mark);
    const toObey = ordersAfter(messages, isReply).filter(({ verb }) => verb !== "chat");
    const follows = messages.filter(isReply).map(serialOf).at(-1);
    // A person's job description goes with them into a group.
    const belongsInGroup = (held: string) => isPublic(held) || held === markOf(person, 0);
    const fault = controls.faults.shift();

    const request: ModelRequest = {
      serial,
      at: Date.now(),
      causedAt: Math.max(history.requests[follows ?? -1]?.at ?? 0, ...orders.map((one) => saidAt.get(one.mark) ?? 0)),
      person,
      inGroup,
      route,
      follows,
      tools,
      textOf: [...new Set(marksIn(text).flatMap((held) => (inGroup && belongsInGroup(held) ? [] : authorOf(held))))],
      open,
      failed: fault !== undefined,
    };
    history.requests.push(request);
    if (fault) return fault();
    await controls.delay?.(request, hash("sha256", JSON.stringify(messages)));

    const hang = random.chance(0.1) ? sleep(SLOW_MS) : false;
    if (toObey.length === 0) return { hang, chunks: [writeReply(serial, route, open), ENDING], hangsBefore: ENDING };
    const calls = toObey.map((order, index) => ({
      id: `call_${serial}_${index}`,
      ...callFor(order, serial, random.below(100)),
    }));
    return { hang, calls };
  });
  afterTest(server.close);
  history.invalidRequests = server.violations;
  return Object.assign(controls, { env: server.env });
}

export async function startTools(history: History, random: Random) {
  let hangs = 0;
  const recording = (name: string) => async (args: object) => {
    history.calls.push({ tool: `git_${name}`, args: args as ToolCall["args"], at: Date.now() });
    const hanging = hangs > 0 && hangs--;
    await sleep(hanging ? TOOL_TIMEOUT_SECONDS * 1500 : random.below(SLOW_MS));
    return "Done.";
  };
  const server = await startMcp({
    log: { run: recording("log"), readOnly: true },
    keys: { run: recording("keys"), readOnly: true },
    tag: { run: recording("tag"), destructive: false },
    merge: recording("merge"),
  });
  afterTest(server.close);
  return { ...server, hangNextCall: () => hangs++ };
}
