import OpenAI from "openai";
import type { Endpoint } from "../choice.ts";

/** Whatever is left undefined here, the SDK would look for in the environment. */
export function createOpenAiClient({ key, url }: Endpoint, transport?: typeof fetch): OpenAI {
  return new OpenAI({
    // The SDK insists on a key even for a server that takes none.
    apiKey: key ?? "none",
    ...(key === undefined && { defaultHeaders: { authorization: null } }),
    adminAPIKey: null,
    organization: null,
    project: null,
    baseURL: url ?? "https://api.openai.com/v1",
    fetch: transport,
    maxRetries: 0,
    logLevel: "off",
  });
}
