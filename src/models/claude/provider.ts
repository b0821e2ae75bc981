import Anthropic from "@anthropic-ai/sdk";
import type { Endpoint } from "../choice.ts";
import type { Provider } from "../provider.ts";
import { readClaudeReply } from "./reply.ts";
import { toClaudeRequest } from "./request.ts";

export function createClaudeProvider({ key, url }: Endpoint, transport: typeof fetch): Provider {
  // Whatever is left undefined here, the SDK would look for in the environment and the home folder.
  const client = new Anthropic({
    apiKey: key ?? "none",
    authToken: null,
    baseURL: url ?? "https://api.anthropic.com",
    fetch: transport,
    maxRetries: 0,
    streamIdleTimeout: null,
    openTelemetry: false,
    logLevel: "off",
  });
  return async (request, signal, onText) =>
    readClaudeReply(await client.messages.create(toClaudeRequest(request), { signal }), onText);
}
