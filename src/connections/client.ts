import { letGoOf } from "../config/memory.ts";
import { Problem } from "../input/problem.ts";
import { cleanText } from "../text/text.ts";
import { UNREADABLE } from "./credentials.ts";
import {
  type Call,
  type CallEnding,
  type Denied,
  DeniedListing,
  Listing,
  type LoginHints,
  type Protocol,
  unsent,
} from "./protocol.ts";
import type { Credentials, Definition } from "./schemas.ts";
import { createScrubber, describeError, withoutHosts } from "./scrub.ts";

/** This process's client to one connection. It loads its protocol on first use, and no credential comes out of it. */
export interface ConnectionClient {
  /** Throws a `Problem` that names the cause. */
  discover(): Promise<Listing>;
  call(call: Call): Promise<CallEnding | Denied>;
  /** Takes no more calls, and closes once those under way have ended. */
  retire(): Promise<void>;
  close(): Promise<void>;
}

async function openProtocol(
  definition: Definition,
  credentials: Credentials,
  onListing: (listing: Listing) => void,
  hints?: LoginHints,
): Promise<Protocol> {
  if (definition.openapi) return (await import("./openapi/calls.ts")).createRestProtocol(definition, credentials);
  const { createMcpProtocol } = await import("./mcp/calls.ts");
  return createMcpProtocol(definition, credentials, onListing, hints);
}

export function createConnectionClient(
  definition: Definition,
  credentials: Credentials | undefined,
  onListing: (listing: Listing) => void,
  hints?: LoginHints,
): ConnectionClient {
  const scrub = createScrubber(definition, credentials ?? {}, "result");
  const scrubbers = new Map<string, typeof scrub>();
  const underWay = new Set<Promise<unknown>>();
  let protocol: Promise<Protocol> | undefined;
  let ended = false;

  const open = (): Promise<Protocol> =>
    (protocol ??= openProtocol(definition, credentials ?? {}, (next) => onListing(tidy(next)), hints));

  /** Names and routes must stay as the server spells them, so only prose and defaults are scrubbed. */
  function tidy(listing: Listing): Listing {
    const text = JSON.stringify({ ...listing, warnings: listing.warnings.map(scrub) }, (key, value: unknown) => {
      if (typeof value !== "string") return value;
      return cleanText(key === "description" || key === "default" ? scrub(value) : value);
    });
    return Listing.parse(JSON.parse(text));
  }

  function tidyOutcome({ tool }: Call, outcome: CallEnding | Denied): CallEnding | Denied {
    if (outcome.kind === "parked" || outcome.kind === "refused") return outcome;
    const reached = { baseUrl: tool.route?.baseUrl, ...definition };
    const worked = outcome.kind === "result";
    const key = `${worked} ${reached.baseUrl}`;
    const scrubber = scrubbers.get(key) ?? createScrubber(reached, credentials ?? {}, worked ? "result" : "error");
    scrubbers.set(key, scrubber);
    const text = scrubber(outcome.text);
    letGoOf(text.length);
    return { ...outcome, text: cleanText(worked ? text : withoutHosts(reached, text)) };
  }

  async function close(): Promise<void> {
    ended = true;
    await (await protocol)?.close();
  }

  return {
    async discover() {
      try {
        return tidy(await (await open()).discover());
      } catch (error) {
        const field = definition.url ? "url" : definition.command ? "command" : "openapi";
        const message = `${field}: ${describeError({ definition, credentials }, error)}`;
        throw error instanceof DeniedListing
          ? new DeniedListing(message, error.challenge)
          : new Problem("invalid", message);
      }
    },
    async call(call) {
      if (!credentials) return unsent(UNREADABLE);
      if (ended) return unsent("the connection has just been changed or removed.");
      const pending = open().then((opened) => opened.call(call));
      underWay.add(pending);
      const outcome = await pending.finally(() => underWay.delete(pending));
      return tidyOutcome(call, outcome);
    },
    async retire() {
      ended = true;
      await Promise.allSettled(underWay);
      await close();
    },
    close,
  };
}
