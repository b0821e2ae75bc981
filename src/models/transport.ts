import { request as httpRequest, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";

const CONNECT_MS = 6000;

/**
 * The `fetch` that the SDKs stream replies through. It costs less CPU than the global one, fails once the server has been
 * silent for `stallMs`, and follows no redirect, so a key goes only where it was meant to. The body must be text.
 */
export function createTransport(stallMs: number): typeof fetch {
  return (input, { method, headers, body, signal } = {}) =>
    new Promise((resolve, reject) => {
      const url = new URL(input instanceof Request ? input.url : input);
      const send = url.protocol === "https:" ? httpsRequest : httpRequest;
      const options = { method, headers: Object.fromEntries(new Headers(headers)), timeout: CONNECT_MS };
      const request = send(url, { ...options, ...(signal && { signal }) });
      let incoming: IncomingMessage | undefined;

      request.setTimeout(stallMs, () => {
        const code = request.socket?.connecting ? "ETIMEDOUT" : "STALLED";
        (incoming ?? request).destroy(Object.assign(new Error("The server is silent"), { code }));
      });
      request.on("error", reject);
      request.on("response", (response) => {
        incoming = response;
        resolve(toResponse(response));
      });
      request.end(body);
    });
}

/** Async so that a status or header which `Response` refuses becomes a rejection. */
async function toResponse(incoming: IncomingMessage): Promise<Response> {
  const headers = Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]);
  return new Response(Readable.toWeb(incoming), { status: incoming.statusCode, headers });
}
