import type { ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { createLog } from "../../src/config/log.ts";
import type { ModelConfig } from "../../src/models/choice.ts";
import type { CallOptions, Message, ModelRequest, Reply, ToolSpec } from "../../src/models/model.ts";
import { createModels, type Timing } from "../../src/models/models.ts";
import { type ModelServer, type Script, startModel } from "../support/model.ts";
import { serve } from "../support/serve.ts";

export const APIS = ["messages", "responses", "chat"] as const;
export type Api = (typeof APIS)[number];

export const LOOKUP: ToolSpec = { name: "lookup", description: "Looks something up.", inputSchema: { type: "object" } };

export const user = (text: string): Message => ({ role: "user", parts: [{ type: "text", text }] });
export const assistant = ({ text, calls, native }: Reply): Message => ({ role: "assistant", text, calls, native });
export const results = ({ calls }: Reply): Message[] =>
  calls.map(({ id }) => ({ role: "tool", callId: id, text: "found", isError: false }));

export function configFor(api: Api, model: Pick<ModelServer, "env" | "openAiEnv">): ModelConfig {
  return api === "messages" ? model.env : { ...model.openAiEnv, OPENAI_API: api };
}

export function connect(config: ModelConfig, timing: Partial<Timing> = {}) {
  const logged: string[] = [];
  const log = createLog("debug", { write: (line) => logged.push(line) });
  const models = createModels(config, log, { retryDelaysMs: [1, 1], ...timing });
  const ask = (request: Partial<ModelRequest> = {}, options: Partial<CallOptions> = {}): Promise<Reply> =>
    models.complete(
      {},
      { system: "Be brief.", messages: [user("Hello")], tools: [LOOKUP], ...request },
      { signal: new AbortController().signal, ...options },
    );
  return { models, ask, logged };
}

export async function standIn(script?: Script): Promise<ModelServer> {
  const model = await startModel(script);
  onTestFinished(model.close);
  return model;
}

export async function setUp(api: Api, script?: Script, timing?: Partial<Timing>) {
  const model = await standIn(script);
  return { model, ...connect(configFor(api, model), timing) };
}

/** For answers that the stand-in would never give. */
export async function setUpServer(api: Api, answer: (res: ServerResponse) => unknown, timing?: Partial<Timing>) {
  const bodies: Record<string, unknown>[] = [];
  const { url, close } = await serve((_, res, body) => {
    bodies.push(JSON.parse(body.toString()));
    return answer(res);
  });
  onTestFinished(close);
  const config = api === "messages" ? { ANTHROPIC_BASE_URL: url } : { OPENAI_BASE_URL: url, OPENAI_API: api };
  return { bodies, ...connect(config, timing) };
}

export function setUpRaw(api: Api, events: () => string[]) {
  return setUpServer(api, (res) => res.end(events().join("")));
}
