import OpenAI from "openai";
import type { Endpoint } from "../choice.ts";

/** The SDK keeps only an error body's `error` field. Gemini sends a list, and Mistral and vLLM have no such field. */
class Client extends OpenAI {
  protected override makeStatusError(
    status: number,
    body: object | undefined,
    text: string | undefined,
    headers: Headers,
  ): InstanceType<typeof OpenAI.APIError> {
    const error: unknown = Array.isArray(body) ? body[0] : body;
    return super.makeStatusError(status, { error }, text, headers);
  }
}

/** Whatever is left undefined here, the SDK would look for in the environment. */
export function createOpenAiClient({ key, url }: Endpoint, transport?: typeof fetch): OpenAI {
  return new Client({
    // The SDK insists on a key even for a server that takes none.
    apiKey: key ?? "none",
    ...(key === undefined && { defaultHeaders: { authorization: null } }),
    adminAPIKey: null,
    organization: null,
    project: null,
    baseURL: url ?? "https://api.openai.com/v1",
    fetch: transport,
    // For a recording, which goes through the global fetch.
    fetchOptions: { redirect: "manual" },
    maxRetries: 0,
    logLevel: "off",
  });
}
