import { addAbortListener } from "node:events";
import type { Socket } from "node:net";
import { pipeline, Readable, type Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type buildConnector, type Dispatcher, type RequestInit as UndiciInit, fetch as undiciFetch } from "undici";
import { MIB, type Streamed } from "../input/bytes.ts";
import { createConnector, createDispatcher } from "../network/dispatcher.ts";
import { inAnswersTurn } from "../queue/turns.ts";
import { receive } from "../workspace/receive.ts";
import { causes, MAX_ANSWER_BYTES, STOPPED } from "./protocol.ts";

/** No connection was made, so not a byte of the request left. */
class Unreachable extends Error {}

export const neverLeft = (error: unknown): boolean => causes(error).some((cause) => cause instanceof Unreachable);

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Streamed;
  signal: AbortSignal;
}

export interface HttpAnswer {
  status: number;
  ok: boolean;
  header: (name: string) => string | undefined;
  /** Decompressed. Fails once it passes `maxBytes`. */
  read(maxBytes?: number): Promise<Buffer>;
  discard(): void;
}

/** What the SDKs need. */
export interface Fetcher {
  /** Follows no redirect and repeats nothing. Reading the body fails once it passes `maxBytes`, decompressed. */
  fetch: (url: string | URL, init?: RequestInit, maxBytes?: number) => Promise<Response>;
  close: () => Promise<void>;
}

export interface Http extends Fetcher {
  /** Follows no redirect and repeats nothing either. It costs far less CPU than `fetch`. */
  request: (url: URL, request: HttpRequest) => Promise<HttpAnswer>;
}

interface Options {
  /** Awaited on each new connection before a byte of its request is written. If it throws, none is. */
  connected?: () => Promise<void>;
  /** Only for requests that may be repeated: one written to a socket that had quietly died looks like a lost answer. */
  keepAlive?: boolean;
}

const KEEP_ALIVE_MS = 4000;
const MAX_ENCODINGS = 5;

export function createHttp({ connected, keepAlive }: Options = {}): Http {
  const connect = createConnector();
  async function ready(socket: Socket, done: buildConnector.Callback): Promise<void> {
    // Until undici has the socket, nothing else listens for its errors.
    socket.on("error", () => {});
    const stopped = await connected?.().then(
      () => false,
      () => true,
    );
    if (!stopped && !socket.destroyed) return done(null, socket);
    socket.destroy();
    done(new Unreachable(stopped ? STOPPED : "the server closed the connection"), null);
  }
  const dispatcher = createDispatcher({
    pipelining: keepAlive ? 1 : 0,
    keepAliveMaxTimeout: KEEP_ALIVE_MS,
    headersTimeout: 0,
    bodyTimeout: 0,
    connect: (options, done) =>
      connect(options, (error, socket) => {
        if (!error) return void ready(socket, done);
        const reason = error.message || ("code" in error ? String(error.code) : error.name);
        done(new Unreachable(`could not connect to ${options.host ?? options.hostname} (${reason})`), null);
      }),
  });

  return {
    request: (url, { method = "GET", headers, body, signal }) =>
      new Promise((resolve, reject) => {
        // Until it has connected, undici takes no notice of the signal.
        const listening = addAbortListener(signal, () => reject(signal.reason));
        const place = { origin: url.origin, path: url.pathname + url.search };
        const content =
          typeof body === "object"
            ? { headers: { ...headers, "content-length": String(body.length) }, body: Readable.from(body) }
            : { headers, body };
        dispatcher
          .request({ ...place, method, headers: headersToSend(content.headers), body: content.body, signal })
          .then((answer) => resolve(answerOf(answer)), reject)
          .finally(() => listening[Symbol.dispose]());
      }),
    async fetch(url, init, maxBytes = MAX_ANSWER_BYTES) {
      // Node's types describe its own copy of undici.
      const response = await undiciFetch(url, { ...(init as UndiciInit), dispatcher, redirect: "manual" });
      const { status, statusText, headers, body } = response;
      // A body cannot run past the length that it declares, unless it is compressed.
      const fits = Number(headers.get("content-length") ?? Infinity) <= maxBytes && !headers.has("content-encoding");
      return new Response(fits ? body : body?.pipeThrough(limitBytes(maxBytes)), {
        status,
        statusText,
        headers: [...headers],
      });
    },
    close: () => dispatcher.destroy(),
  };
}

function headersToSend(given: Record<string, string> = {}): Record<string, string> {
  const named = Object.entries(given).map(([name, value]) => [name.toLowerCase(), value] as const);
  // The address alone says where the credentials go.
  const { host: _host, ...own } = Object.fromEntries(named);
  // A part of a compressed body cannot be unpacked.
  const plain = own.range !== undefined || own["accept-encoding"] === "identity";
  return { accept: "*/*", "user-agent": "deputy", ...own, "accept-encoding": plain ? "identity" : "gzip, br" };
}

/** An answer with no body may name an encoding all the same. */
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unbrotli = (): Transform => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
const DECODERS = new Map([
  ["gzip", unzip],
  ["x-gzip", unzip],
  ["deflate", unzip],
  ["br", unbrotli],
]);

function answerOf({ statusCode, headers, body }: Dispatcher.ResponseData): HttpAnswer {
  const header = (name: string): string | undefined => headers[name]?.toString();
  return {
    status: statusCode,
    ok: statusCode < 300,
    header,
    async read(maxBytes = MAX_ANSWER_BYTES) {
      const encodings =
        header("content-encoding")
          ?.toLowerCase()
          .match(/[\w-]+/g) ?? [];
      const decoders = encodings.slice(0, MAX_ENCODINGS).flatMap((name) => DECODERS.get(name)?.() ?? []);
      const unpacked = decoders.reduceRight<Readable>((packed, decoder) => pipeline(packed, decoder, () => {}), body);
      return readAnswer(unpacked, maxBytes);
    },
    discard: () => void body.dump().catch(() => {}),
  };
}

const tooLarge = (maxBytes: number): Error => new Error(`the answer is larger than ${maxBytes / MIB} MiB`);

/** A large one waits on disk for its turn. */
export async function readAnswer(body: AsyncIterable<Uint8Array> | null, maxBytes: number): Promise<Buffer> {
  const withAnswer = await receive(body, maxBytes);
  if (!withAnswer) throw tooLarge(maxBytes);
  return withAnswer(inAnswersTurn, async (bytes) => bytes);
}

function limitBytes(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.byteLength;
      if (bytes > maxBytes) throw tooLarge(maxBytes);
      controller.enqueue(chunk);
    },
  });
}
