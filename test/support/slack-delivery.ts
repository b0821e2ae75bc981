import { createHmac, randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { type WebSocket, WebSocketServer } from "ws";

export const SIGNING_SECRET = "test-signing-secret";
const ACK_TIMEOUT_MS = 3000;
const RETRY_PAUSE_MS = 100;

export type Kind = "events_api" | "interactive" | "slash_commands";

export interface Delivery {
  /** Whether Deputy has acknowledged it yet. */
  acked: boolean;
  /** What the acknowledgement said, if anything. */
  answer?: { text?: string };
  attempts: number;
  /** Resolves when it is acknowledged, or Slack has given up. */
  done: Promise<void>;
}

export function signedRequest(url: string, body: string, contentType: string, at = Date.now()): Request {
  const timestamp = String(Math.floor(at / 1000));
  const signature = createHmac("sha256", SIGNING_SECRET).update(`v0:${timestamp}:${body}`).digest("hex");
  const headers = {
    "content-type": contentType,
    "x-slack-request-timestamp": timestamp,
    "x-slack-signature": `v0=${signature}`,
  };
  return new Request(url, { method: "POST", body, headers });
}

/**
 * Carries payloads to Deputy. An event that is not acknowledged is sent three more times; a tap or a command is not.
 * Slack's retries are minutes apart, so here a payload waits for Deputy to be reachable, and a retry follows at once.
 */
export class Courier {
  /** Open Socket Mode connections, oldest first. */
  readonly sockets: WebSocket[] = [];
  /** How the next connections misbehave, one entry each. */
  readonly misbehaviours: ("disconnect-before-hello" | "no-pongs")[] = [];
  connections = 0;
  baseUrl: string | undefined;
  readonly #mode: "socket" | "http";
  readonly #ackTimeoutMs: number;
  readonly #waiting = new Map<string, (answer: object | undefined) => void>();
  readonly #greeted = new WeakSet<WebSocket>();
  #line: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(server: Server, mode: "socket" | "http", ackTimeoutMs = ACK_TIMEOUT_MS) {
    this.#mode = mode;
    this.#ackTimeoutMs = ackTimeoutMs;
    new WebSocketServer({ server, autoPong: false }).on("connection", (socket) => this.#greet(socket));
  }

  deliver(kind: Kind, payload: object, firstAttempt = 0): Delivery {
    const delivery: Delivery = { acked: false, attempts: 0, done: Promise.resolve() };
    const run = async () => {
      for (let retry = firstAttempt; retry <= (kind === "events_api" ? 3 : 0) && !this.#closed; retry++) {
        const answer = await this.#attempt(kind, payload, retry, delivery);
        if (answer) return void Object.assign(delivery, { acked: true, answer });
        await sleep(RETRY_PAUSE_MS);
      }
    };
    delivery.done = run();
    return delivery;
  }

  close(): void {
    this.#closed = true;
    for (const socket of this.sockets) socket.terminate();
  }

  /** Payloads leave in the order they were given. Gives nothing if there was no acknowledgement. */
  async #attempt(kind: Kind, payload: object, retry: number, delivery: Delivery): Promise<object | undefined> {
    const left = this.#line.then(async () => {
      while (!this.#closed) {
        const sent =
          this.#mode === "socket" ? this.#emit(kind, payload, retry) : await this.#post(kind, payload, retry);
        if (sent) return sent;
        await sleep(20);
      }
      return undefined;
    });
    this.#line = left;
    const sent = await left;
    delivery.attempts++;
    return sent?.answer;
  }

  #emit(type: Kind, payload: object, retry_attempt: number) {
    const socket = this.sockets.findLast((one) => this.#greeted.has(one) && one.readyState === one.OPEN);
    if (!socket) return undefined;
    const envelope_id = randomUUID();
    const answer = new Promise<object | undefined>((resolve) => {
      this.#waiting.set(envelope_id, resolve);
      setTimeout(resolve, this.#ackTimeoutMs).unref();
    });
    socket.send(
      JSON.stringify({ type, envelope_id, payload, retry_attempt, accepts_response_payload: type !== "events_api" }),
    );
    return { answer };
  }

  async #post(kind: Kind, payload: object, retry: number) {
    if (!this.baseUrl) return undefined;
    const url = `${this.baseUrl}/slack/events`;
    const form = kind === "interactive" ? { payload: JSON.stringify(payload) } : (payload as Record<string, string>);
    const request =
      kind === "events_api"
        ? signedRequest(url, JSON.stringify(payload), "application/json")
        : signedRequest(url, new URLSearchParams(form).toString(), "application/x-www-form-urlencoded");
    if (retry > 0) request.headers.set("x-slack-retry-num", String(retry));
    try {
      const response = await fetch(request, { signal: AbortSignal.timeout(this.#ackTimeoutMs) });
      const text = await response.text();
      return { answer: response.status === 200 ? (JSON.parse(text || "{}") as object) : undefined };
    } catch (error) {
      return error instanceof TypeError ? undefined : { answer: undefined };
    }
  }

  #greet(socket: WebSocket): void {
    const misbehaviour = this.misbehaviours.shift();
    this.connections++;
    this.sockets.push(socket);
    socket.on("close", () => this.sockets.splice(this.sockets.indexOf(socket), 1));
    socket.on("error", () => socket.terminate());
    socket.on("ping", (data) => misbehaviour === "no-pongs" || socket.pong(data));
    socket.on("message", (data: Buffer) => {
      const { envelope_id, payload = {} } = JSON.parse(data.toString()) as { envelope_id: string; payload?: object };
      this.#waiting.get(envelope_id)?.(payload);
    });
    if (misbehaviour === "disconnect-before-hello") {
      socket.send(JSON.stringify({ type: "disconnect", reason: "too_many_websockets" }));
    } else {
      socket.send(JSON.stringify({ type: "hello" }));
      this.#greeted.add(socket);
    }
  }
}
