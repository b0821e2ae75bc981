import type { Socket } from "node:net";
import { type buildConnector, type RequestInit as UndiciInit, fetch as undiciFetch } from "undici";
import { MIB } from "../input/bytes.ts";
import { createConnector, createDispatcher } from "../network/dispatcher.ts";
import { causes, MAX_ANSWER_BYTES, STOPPED } from "./protocol.ts";

/** No connection was made, so not a byte of the request left. */
class Unreachable extends Error {}

export const neverLeft = (error: unknown): boolean => causes(error).some((cause) => cause instanceof Unreachable);

export interface Http {
  /** Follows no redirect and repeats nothing. Reading the body fails once it passes `maxBytes`, decompressed. */
  fetch: (url: string | URL, init?: RequestInit, maxBytes?: number) => Promise<Response>;
  close: () => Promise<void>;
}

interface Options {
  /** Awaited on each new connection before a byte of its request is written. If it throws, none is. */
  connected?: () => Promise<void>;
  /** Only for requests that may be repeated: one written to a socket that had quietly died looks like a lost answer. */
  keepAlive?: boolean;
}

const KEEP_ALIVE_MS = 4000;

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
    async fetch(url, init, maxBytes = MAX_ANSWER_BYTES) {
      // Node's types describe its own copy of undici.
      const response = await undiciFetch(url, { ...(init as UndiciInit), dispatcher, redirect: "manual" });
      const { status, statusText, headers, body } = response;
      // A body cannot run past the length that it declares, unless it is compressed.
      const fits = Number(headers.get("content-length") ?? Infinity) <= maxBytes && !headers.has("content-encoding");
      return new Response(fits ? body : body?.pipeThrough(limit(maxBytes)), {
        status,
        statusText,
        headers: [...headers],
      });
    },
    close: () => dispatcher.destroy(),
  };
}

export function limit(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let bytes = 0;
  return new TransformStream({
    transform(chunk, controller) {
      bytes += chunk.byteLength;
      if (bytes > maxBytes) throw new Error(`the answer is larger than ${maxBytes / MIB} MiB`);
      controller.enqueue(chunk);
    },
  });
}
