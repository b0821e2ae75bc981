import type { PriorDiscovery } from "@modelcontextprotocol/client";
import * as z from "zod";
import { MIB, type Streamed } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";
import type { Outcome } from "../runs/tools/tool.ts";
import { Route } from "./openapi/route.ts";

/** A tool as its server knows it. */
const RemoteTool = z.object({
  name: z.string(),
  title: z.string().optional(),
  description: z.string(),
  /** JSON Schema 2020-12 that refers to nothing outside itself. */
  schema: z.record(z.string(), z.unknown()),
  /** The effect that an MCP server's annotations claim. */
  claim: z.enum(["read", "write"]).optional(),
  route: Route.optional(),
});
export type RemoteTool = z.output<typeof RemoteTool>;

/** All that a process needs to offer a connection's tools without reaching it. */
export const Listing = z.object({
  tools: z.array(RemoteTool),
  warnings: z.array(z.string()),
  /** It lists its tools only to someone who has signed in. */
  behindLogin: z.boolean().optional(),
  /** What it said of signing in: an MCP server in its `WWW-Authenticate` header, a REST API in its document. */
  auth: z
    .object({
      challenge: z.string(),
      issuer: z.string(),
      authorizationUrl: z.string(),
      tokenUrl: z.string(),
      scope: z.string(),
    })
    .partial()
    .optional(),
});
export type Listing = z.output<typeof Listing>;

export interface Upload {
  name: string;
  mediaType: string;
  data: Streamed;
}

/** By their paths in the workspace. */
export type Uploads = ReadonlyMap<string, Upload>;

export interface Call {
  tool: RemoteTool;
  args: Record<string, unknown>;
  uploads?: Uploads;
  /** Only a read may be sent again after it has left. */
  reads: boolean;
  timeoutMs: number;
  signal: AbortSignal;
  /** To be awaited at the last moment before the call leaves. If it throws, nothing may be sent. */
  leaving: () => Promise<void>;
}

/** How a call came out, and what that says of its server: it could not be reached, or it left this call unanswered. */
export type CallEnding = Outcome & { trouble?: "down" | "unanswered" };

export const TOKEN_REFUSED = 401;

/** A call was turned away for its credentials: with 401, or with 403 for want of a scope. */
export interface Denied {
  kind: "denied";
  status: number;
  /** The `WWW-Authenticate` header. */
  challenge?: string;
  /** The tool ran, and only the words of its error suggest it. */
  inResult?: boolean;
  text: string;
}

export const isDenial = (status: number, challenge: string | undefined): boolean =>
  status === TOKEN_REFUSED || (status === 403 && /insufficient_scope/.test(challenge ?? ""));

/** The same, for the list of tools. */
export class DeniedListing extends Problem {
  readonly challenge: string | undefined;

  constructor(message: string, challenge?: string) {
    super("invalid", message);
    this.challenge = challenge;
  }
}

/** A login's client is one of many and may make a single call, so it saves what requests it can. */
export interface LoginHints {
  /** Which revision of MCP the server speaks, as any of them found out. */
  handshake: { prior?: PriorDiscovery };
  listedLately: boolean;
}

/** One protocol's way to one server. Making it connects to nothing. */
export interface Protocol {
  /** Throws if the server cannot be reached or understood. */
  discover(): Promise<Listing>;
  /** Never throws. */
  call(call: Call): Promise<CallEnding | Denied>;
  close(): Promise<void>;
}

export const MAX_TOOLS = 5000;
export const MAX_DESCRIPTION_CHARS = 2000;
export const MAX_ANSWER_BYTES = 10 * MIB;
export const DISCOVERY_TIMEOUT_MS = 60_000;

export const unsent = (reason: string): Outcome => ({ kind: "error", text: `The call was not sent: ${reason}` });

export const unreachable = (reason: string): CallEnding => ({ ...unsent(reason), trouble: "down" });

/** A read leaves nothing behind to be unsure about. */
export function unanswered({ reads, signal }: Call, reason: string): CallEnding {
  const trouble = signal.aborted ? undefined : "unanswered";
  return reads
    ? { kind: "error", text: `No answer came: ${reason}`, trouble }
    : { kind: "unknown", text: `The call was sent and may have taken effect, but no answer came: ${reason}`, trouble };
}

export const STOPPED = "the run was stopped.";

/** For a call that was stopped or ran out of time after it left. */
export const tooLate = (call: Call): CallEnding =>
  unanswered(call, call.signal.aborted ? STOPPED : `${call.timeoutMs / 1000} s passed.`);

/** An error and what caused it, outermost first. */
export function causes(error: unknown): Error[] {
  return error instanceof Error ? [error, ...causes(error.cause)] : [];
}

/** The innermost message, since the outer ones say no more than "fetch failed". */
export function reasonOf(error: unknown): string {
  return causes(error).findLast(({ message }) => message !== "")?.message ?? "unknown error";
}
