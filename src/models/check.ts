import { createLog } from "../config/log.ts";
import type { ModelConfig } from "./choice.ts";
import { ModelError, type ModelRequest } from "./model.ts";
import { createModels } from "./models.ts";

/** Offers a tool, because some models and servers answer plain chat and refuse only that. */
const PROBE: ModelRequest = {
  system: "This is a connection check. Reply with one word.",
  messages: [{ role: "user", parts: [{ type: "text", text: "Say OK." }] }],
  tools: [{ name: "noop", description: "Does nothing.", inputSchema: { type: "object", properties: {} } }],
};

/** Sends one tiny request to the default model, and one to the fallback. Gives the first fault and its fix, if any. */
export async function checkModel(config: ModelConfig): Promise<string | undefined> {
  const fallback = config.DEPUTY_FALLBACK_MODEL;
  const fault = await probe(config, config.DEPUTY_MODEL);
  if (fault || !fallback) return fault;
  const fallbackFault = await probe(config, fallback);
  return fallbackFault && `DEPUTY_FALLBACK_MODEL: ${fallbackFault}`;
}

async function probe(config: ModelConfig, model: string | undefined): Promise<string | undefined> {
  const alone = { ...config, DEPUTY_MODEL: model, DEPUTY_FALLBACK_MODEL: undefined };
  const models = createModels(alone, createLog("silent"), { retryDelaysMs: [], stallMs: 60_000 });
  try {
    await models.complete({}, PROBE, { signal: new AbortController().signal });
    return undefined;
  } catch (error) {
    if (error instanceof ModelError) return error.message;
    throw error;
  }
}
