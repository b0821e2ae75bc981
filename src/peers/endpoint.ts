import type { Services } from "../chat/services.ts";
import type { Config } from "../config/environment.ts";
import { readAtMost } from "../input/bytes.ts";
import { type PeerVisit, REQUESTS_A_MINUTE } from "./peers.ts";

const MAX_BODY_BYTES = 1_000_000;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const refuse = (status: number, message: string, headers?: Record<string, string>): Response =>
  Response.json({ jsonrpc: "2.0", id: null, error: { code: -32_000, message } }, { status, headers });

/** Serves `/mcp`. It keeps nothing between requests, so any gateway can take any of them. */
export async function serveMcp(services: Services, visit: PeerVisit, request: Request): Promise<Response> {
  if (visit.waitMs > 0) {
    const retryAfter = String(Math.ceil(visit.waitMs / 1000));
    return refuse(429, `A peer can make ${REQUESTS_A_MINUTE} requests a minute.`, { "retry-after": retryAfter });
  }

  const [sdk, { serverFor }] = await Promise.all([import("@modelcontextprotocol/server"), import("./server.ts")]);
  const { names, complete } = ownNames(services.config);
  const foreign =
    sdk.originValidationResponse(request, names) ?? (complete && sdk.hostHeaderValidationResponse(request, names));
  if (foreign) return foreign;
  if (request.method !== "POST") return refuse(405, "Only POST is served here.", { allow: "POST" });

  const body = await readAtMost(request.body, MAX_BODY_BYTES);
  if (!body) return refuse(413, `A request can have ${MAX_BODY_BYTES} bytes.`);
  // A batch would count as one request.
  if (body.toString().trimStart().startsWith("[")) return refuse(400, "Send one message in each request.");

  const { url, headers, signal } = request;
  const handler = sdk.createMcpHandler(() => serverFor(services, visit.peer, signal), { maxSubscriptions: 0 });
  return handler.fetch(new Request(url, { method: "POST", headers, signal, body: new Uint8Array(body) }));
}

/** The host names that Deputy goes by. Listening beyond loopback with no public URL, it cannot know them all. */
function ownNames({ DEPUTY_HOST, DEPUTY_PUBLIC_URL }: Config): { names: string[]; complete: boolean } {
  if (DEPUTY_PUBLIC_URL) return { names: [...LOOPBACK, new URL(DEPUTY_PUBLIC_URL).hostname], complete: true };
  return { names: LOOPBACK, complete: [...LOOPBACK, "::1"].includes(DEPUTY_HOST) };
}
