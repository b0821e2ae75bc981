import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { chatWire } from "./model-chat.ts";
import { claudeWire } from "./model-claude.ts";
import { responsesWire } from "./model-responses.ts";
import {
  type Answer,
  type Conversation,
  checkConversation,
  insist,
  type SeenMessage,
  type Wire,
} from "./model-wire.ts";
import { serve } from "./serve.ts";

const KEY = "stand-in-model-key";
const WIRES = { messages: claudeWire, responses: responsesWire, chat: chatWire };
const ROUTES: Record<string, keyof typeof WIRES> = {
  "/v1/messages": "messages",
  "/v1/responses": "responses",
  "/v1/chat/completions": "chat",
};

export interface SeenRequest extends Conversation {
  api: keyof typeof WIRES;
  last: SeenMessage;
  /** The system prompt, every message and every call's arguments, for searching. */
  text: string;
  body: Record<string, unknown>;
  /** The body as it was sent. */
  raw: Buffer;
  /** By `performance.now()`. */
  at: number;
}

export interface Plan {
  text?: string;
  /** The text in these pieces. */
  chunks?: string[];
  /** Wait this long before each event, and say when the last has been written. */
  pace?: { ms: number; onWritten?: () => void };
  calls?: { name: string; args?: unknown; rawArgs?: string; id?: string }[];
  thinking?: string;
  stop?: Answer["stop"];
  usage?: Partial<Answer["usage"]>;
  /** Fail with this HTTP status, and optionally these words, this code and this `retry-after`. */
  status?: number;
  message?: string;
  code?: string;
  retryAfter?: string;
  /** Send the content, then drop the connection, or with "cleanly" end the response as if all were well. */
  cut?: boolean | "cleanly";
  /** Send the content, then nothing more until the client leaves or the promise resolves. */
  hang?: boolean | Promise<unknown>;
  /** The chunk that also waits for that promise. */
  hangsBefore?: string;
}

export type Script = (request: SeenRequest) => string | Plan | Promise<string | Plan>;

export interface ModelServer {
  url: string;
  /** Settings that point Claude here. */
  env: { ANTHROPIC_API_KEY: string; ANTHROPIC_BASE_URL: string };
  /** Settings that point Chat Completions and transcription here. Add `OPENAI_API` for Responses. */
  openAiEnv: { OPENAI_API_KEY: string; OPENAI_BASE_URL: string };
  script: Script;
  /** Those that reached the script. */
  requests: SeenRequest[];
  /** Why each invalid request was refused. */
  violations: string[];
  /** A request of more tokens than this, at 4 bytes each, is refused as too long and counted in `overflows`. */
  contextTokens: number;
  overflows: number;
  /** Like Ollama, drop the oldest messages of such a request and say nothing. Those that are left reach the script. */
  dropsSilently: boolean;
  /** Answers to GET requests, by path. */
  pages: Record<string, unknown>;
  /** Claude's key is good for several workspaces, and each request must name this one. */
  workspace?: string;
  /** What every recording says. */
  transcript: string;
  transcriptions: { model: string; name: string; data: Buffer }[];
  close: () => Promise<void>;
}

/** A model provider that follows a script, and refuses what the real APIs are documented to refuse. */
export async function startModel(script: Script = () => "ok", messages = claudeWire): Promise<ModelServer> {
  const wires = { ...WIRES, messages };
  const served = await serve(async (req, res, raw) => {
    const api = ROUTES[req.url ?? ""];
    const wire = wires[api ?? "chat"];
    const key = req.headers["x-api-key"] ?? req.headers.authorization?.replace("Bearer ", "");
    if (key !== KEY) return fail(res, wire, 401, { message: `Incorrect API key provided: ${String(key)}` });
    if (req.url === "/v1/audio/transcriptions") return transcribe(model, req, res, raw);
    const page = model.pages[req.url ?? ""];
    if (page) return res.end(JSON.stringify(page));
    if (api === "messages" && req.headers["anthropic-workspace-id"] !== model.workspace) {
      return fail(res, wire, 400, { message: "anthropic-workspace-id is required, and must be a valid workspace ID" });
    }
    if (!api) return fail(res, wire, 404, { message: "No such route" });

    let request: SeenRequest;
    try {
      request = readRequest(api, wire, raw);
    } catch (error) {
      const message = error instanceof z.ZodError ? z.prettifyError(error) : String(error);
      model.violations.push(message);
      return fail(res, wire, 400, { message });
    }
    let tokens = Math.ceil(raw.length / 4);
    if (tokens > model.contextTokens) {
      model.overflows++;
      if (!model.dropsSilently) return fail(res, wire, 400, wire.overflow(tokens, model.contextTokens));
      while (tokens > model.contextTokens && request.messages.length > 1) {
        tokens -= Math.ceil(Buffer.byteLength(JSON.stringify(request.messages.shift())) / 4);
      }
      tokens = Math.min(tokens, model.contextTokens);
    }

    const id = model.requests.push(request);
    const scripted = await model.script(request);
    const plan = typeof scripted === "string" ? { text: scripted } : scripted;
    if (plan.status) return fail(res, wire, plan.status, plan);
    return stream(res, wire.write(toAnswer(plan, id, request.model, tokens), request.body), plan);
  });

  const model: ModelServer = {
    url: served.url,
    env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: served.url },
    openAiEnv: { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `${served.url}/v1` },
    script,
    requests: [],
    violations: [],
    contextTokens: Number.POSITIVE_INFINITY,
    overflows: 0,
    dropsSilently: false,
    pages: {},
    transcript: "words from a recording",
    transcriptions: [],
    close: served.close,
  };
  return model;
}

function readRequest(api: SeenRequest["api"], wire: Wire, raw: Buffer): SeenRequest {
  const at = performance.now();
  const body = JSON.parse(raw.toString(), (_, value: unknown) => {
    insist(typeof value !== "string" || value.isWellFormed(), "the body is not valid JSON: lone surrogate");
    return value;
  });
  const conversation = wire.read(body);
  checkConversation(conversation);
  const { system, messages } = conversation;
  const last = messages.at(-1);
  insist(last, "messages must not be empty");
  const said = messages.flatMap(({ text, calls = [] }) => [text, ...calls.map(({ args }) => JSON.stringify(args))]);
  return { ...conversation, api, last, text: [system, ...said].join("\n"), body, raw, at };
}

function toAnswer(plan: Plan, id: number, model: string, inputTokens: number): Answer {
  const chunks = plan.chunks ?? (plan.text ? [plan.text] : []);
  const calls = (plan.calls ?? []).map((call, index) => ({
    id: call.id ?? `call_${id}_${index}`,
    name: call.name,
    json: call.rawArgs ?? JSON.stringify(call.args ?? {}),
  }));
  const output = Math.ceil(JSON.stringify([chunks, calls]).length / 4);
  const usage = { input: inputTokens, output, cacheRead: 0, cacheWrite: 0, ...plan.usage };
  return { id, model, thinking: plan.thinking, chunks, calls, stop: plan.stop ?? "complete", usage };
}

async function stream(
  res: ServerResponse,
  events: ReturnType<Wire["write"]>,
  { cut, hang, hangsBefore, pace }: Plan,
): Promise<void> {
  res.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events.content) {
    if (pace) await sleep(pace.ms);
    if (hang && hangsBefore && event.includes(hangsBefore)) await hang;
    res.write(event);
  }
  pace?.onWritten?.();
  if (hang === true) return;
  await hang;
  if (cut === "cleanly") res.end();
  else if (cut) res.write(":\n\n", () => res.destroy());
  else res.end(events.ending.join(""));
}

function fail(res: ServerResponse, wire: Wire, status: number, { message, code, retryAfter }: Plan): void {
  res.writeHead(status, { "content-type": "application/json", ...(retryAfter && { "retry-after": retryAfter }) });
  res.end(JSON.stringify(wire.error(status, message ?? "Scripted failure", code)));
}

async function transcribe(model: ModelServer, req: IncomingMessage, res: ServerResponse, raw: Buffer): Promise<void> {
  const form = await new Response(raw, { headers: { "content-type": req.headers["content-type"] ?? "" } }).formData();
  const { model: name, file } = z.object({ model: z.string(), file: z.file() }).parse(Object.fromEntries(form));
  if (!/\.(flac|mp3|mp4|mpeg|mpga|m4a|ogg|wav|webm)$/.test(file.name)) {
    return fail(res, chatWire, 400, { message: `Unsupported file format: ${file.name}` });
  }
  model.transcriptions.push({ model: name, name: file.name, data: Buffer.from(await file.arrayBuffer()) });
  res.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify({ text: model.transcript }));
}
