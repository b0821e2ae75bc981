/** The two transports to a server at a URL. */
import {
  isJSONRPCRequest,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { MIB } from "../../input/bytes.ts";
import { inAnswersTurn } from "../../queue/turns.ts";
import { markNumbers, unmarkNumbers } from "../../text/json.ts";
import { type Fetcher, readAnswer } from "../http.ts";
import { MAX_ANSWER_BYTES } from "../protocol.ts";

/** The JSON-RPC code that MCP's SDKs and proxies give a request that was passed on and never answered. */
export const NO_ANSWER = -32_001;

export interface Remote {
  url: URL;
  headers: Record<string, string> | undefined;
  http: Fetcher;
}

/** Streamable HTTP. The SDK would wait out the whole timeout for an answer whose stream has already ended. */
export class HttpTransport extends StreamableHTTPClientTransport {
  constructor({ url, headers, http }: Remote) {
    super(url, { requestInit: { headers }, fetch: (to, init) => fetchExactly(http, to, init) });
  }

  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== "tools/call") return super.send(message, options);
    const error = { code: NO_ANSWER, message: `the stream ended early, or passed ${MAX_ANSWER_BYTES / MIB} MiB` };
    // After a real answer, the client ignores this second one.
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** The transport of the 2024-11-05 revision, on which every answer comes down one long stream. */
export class SseTransport extends SSEClientTransport {
  constructor({ url, headers, http }: Remote) {
    super(url, {
      requestInit: { headers },
      async fetch(to, init) {
        const response = await fetchExactly(http, to, init);
        const { status } = response;
        if (init?.method !== "POST" || status < 400) return response;
        // The SDK would keep the status of a refused message only as words.
        throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, await response.text(), { status });
      },
    });
    // The session ends with its stream. The SDK would open another, and use it without a handshake.
    this.onerror = (error) => {
      if (error instanceof SseError) void this.close();
    };
  }
}

/** Long numbers pass through the SDK as marked strings. */
async function fetchExactly(http: Fetcher, url: string | URL, init: RequestInit = {}): Promise<Response> {
  const body = typeof init.body === "string" ? unmarkNumbers(init.body) : init.body;
  // A GET opens a stream that lasts, so there the limit is on each event alone.
  const response = await http.fetch(url, { ...init, body }, body ? MAX_ANSWER_BYTES : Number.POSITIVE_INFINITY);
  if (response.ok && response.body && response.headers.get("content-type")?.includes("text/event-stream"))
    return new Response(markEvents(response.body), response);
  const text = new TextDecoder().decode(await readAnswer(response.body, MAX_ANSWER_BYTES));
  return new Response((response.ok ? markNumbers(text) : text) || null, response);
}

function markEvents(stream: NonNullable<Response["body"]>): ReadableStream<Uint8Array> {
  let write: (text: string) => void;
  const events: EventSourceMessage[] = [];
  async function pass({ id, event = "message", data }: EventSourceMessage): Promise<void> {
    const lines = (event === "message" ? markNumbers(data) : data).replaceAll("\n", "\ndata: ");
    write(`${id === undefined ? "" : `id: ${id}\n`}event: ${event}\ndata: ${lines}\n\n`);
  }
  const parser = createParser({
    maxBufferSize: MAX_ANSWER_BYTES,
    onRetry: (ms) => write(`retry: ${ms}\n\n`),
    onEvent: (event) => events.push(event),
    onError(error) {
      if (error.type === "max-buffer-size-exceeded") throw error;
    },
  });
  const rewrite = new TransformStream<string, Uint8Array>({
    start(controller) {
      write = (text) => controller.enqueue(Buffer.from(text));
    },
    async transform(chunk) {
      parser.feed(chunk);
      for (const event of events.splice(0)) await inAnswersTurn(event.data.length, () => pass(event));
    },
  });
  return stream.pipeThrough(new TextDecoderStream()).pipeThrough(rewrite);
}
