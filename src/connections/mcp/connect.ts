import { once } from "node:events";
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkHttpError,
  SseError,
  type Transport,
} from "@modelcontextprotocol/client";
import { type Fetcher, neverLeft } from "../http.ts";
import { DISCOVERY_TIMEOUT_MS, type LoginHints, reasonOf } from "../protocol.ts";
import type { Credentials, Definition } from "../schemas.ts";
import { createScrubber } from "../scrub.ts";
import { ChildTransport } from "./child.ts";
import { wrapListedTools } from "./listing.ts";
import { HttpTransport, SseTransport } from "./remote.ts";

export interface ConnectOptions {
  definition: Definition;
  credentials: Credentials;
  http: Fetcher;
  signal: AbortSignal;
  onToolsChanged: () => void;
  hints?: LoginHints;
}

/** A handshake that failed with an HTTP status. Its message is ready to show. */
class TurnedAway extends Error {
  readonly status: number | undefined;

  constructor(error: unknown) {
    super(describeFailure(error));
    this.status = statusOf(error);
  }
}

async function handshake(options: ConnectOptions, transport: Transport, mode: "auto" | "legacy"): Promise<Client> {
  const known = options.definition.url ? options.hints?.handshake : undefined;
  const prior = mode === "auto" ? known?.prior : undefined;
  const client = new Client(
    { name: "deputy", version: "1" },
    {
      versionNegotiation: { mode },
      // Fulfilling a request for input means sending the call again.
      inputRequired: { autoFulfill: false },
      // Listening would hold a connection open for each person.
      listChanged: known
        ? undefined
        : { tools: { autoRefresh: false, debounceMs: 50, onChanged: options.onToolsChanged } },
    },
  );
  try {
    options.signal.throwIfAborted();
    const signal = AbortSignal.any([options.signal, AbortSignal.timeout(DISCOVERY_TIMEOUT_MS)]);
    // The SDK sets no limit on the wait for an SSE stream's first event.
    const tooLate = once(signal, "abort").then(() => signal.throwIfAborted());
    await Promise.race([
      client.connect(transport, { timeout: DISCOVERY_TIMEOUT_MS, signal: options.signal, prior }),
      tooLate,
    ]);
    const discover = client.getDiscoverResult();
    if (known && mode === "auto") known.prior = discover ? { kind: "modern", discover } : { kind: "legacy" };
    wrapListedTools(transport);
    return client;
  } catch (error) {
    await transport.close();
    throw error;
  }
}

async function startChild(options: ConnectOptions, command: string, mode: "auto" | "legacy"): Promise<Client> {
  const { definition, credentials } = options;
  const { args = [], cwd } = definition;
  const transport = new ChildTransport({ command, args, cwd, env: credentials.env ?? {} });
  try {
    return await handshake(options, transport, mode);
  } catch (error) {
    // The older handshake goes first, since many servers hang or exit on the newer one's probe.
    if (mode === "legacy" && error instanceof ProtocolError) return startChild(options, command, "auto");
    const tail = createScrubber(definition, credentials, "error")(transport.printed).trim().slice(-600);
    throw new Error(`${command} did not start as an MCP server (${reasonOf(error)})${tail && `. It printed: ${tail}`}`);
  }
}

export function statusOf(error: unknown): number | undefined {
  if (error instanceof InsufficientScopeError) return 403;
  if (error instanceof TurnedAway) return error.status;
  return error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
}

const isUnauthorized = (error: unknown): boolean => [401, 403].includes(statusOf(error) ?? 0);

export function describeFailure(error: unknown): string {
  const status = statusOf(error);
  if (!status || error instanceof TurnedAway) return reasonOf(error);
  const hint = isUnauthorized(error) ? ", so check the connection's headers" : "";
  return `the server answered HTTP ${status}${hint} (${reasonOf(error)})`;
}

export async function connect(options: ConnectOptions): Promise<Client> {
  const { url = "", command } = options.definition;
  if (command) return startChild(options, command, "legacy");
  const remote = { url: new URL(url), headers: options.credentials.headers, http: options.http };
  try {
    return await handshake(options, new HttpTransport(remote), "auto");
  } catch (error) {
    const failure = new TurnedAway(error);
    if (neverLeft(error) || isUnauthorized(error)) throw failure;
    // Servers with only the older transport turn the newer one away in many ways.
    return handshake(options, new SseTransport(remote), "legacy").catch((older: unknown) => {
      throw isUnauthorized(older) ? new TurnedAway(older) : failure;
    });
  }
}
