import { type Client, ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { failure, result } from "../../runs/tools/tool.ts";
import { createHttp, type Fetcher, type Http, neverLeft } from "../http.ts";
import {
  type Call,
  type CallEnding,
  type Denied,
  DeniedListing,
  isDenial,
  type Listing,
  type LoginHints,
  type Protocol,
  STOPPED,
  TOKEN_REFUSED,
  tooLate,
  unanswered,
  unreachable,
  unsent,
} from "../protocol.ts";
import type { Credentials, Definition } from "../schemas.ts";
import { connect, describeFailure, statusOf } from "./connect.ts";
import { textOf } from "./content.ts";
import { listTools } from "./listing.ts";
import { NO_ANSWER, SseTransport } from "./remote.ts";

/** Not every server announces changes, so a call also refreshes a list that is older than this. */
const LISTING_MAX_AGE_MS = 60_000;

/** Why it did not would quote its command line, and whatever it printed. */
const NOT_STARTED = "its program did not start. An owner can see why with deputy doctor.";

const LIKE_A_401 =
  /^.{0,200}\b((HTTP|status|code|error)\W{1,3}401|401\W{1,3}Unauthori[sz]ed|invalid_token|Bad credentials)\b/is;

/**
 * Marks a request that would be sent again if it were lost, and so may use a kept connection. A header is all that
 * the SDK carries from a call to its `fetch`, which takes it off.
 */
const REPEATABLE = "x-deputy-repeatable";

interface Session {
  client: Promise<Client>;
  calls: number;
  listedAt: number;
}

/** How a call failed: it never ran, it was turned down, it may be running still, or its answer is gone. */
type Fate = "unsent" | "refused" | "late" | "lost";

export function createMcpProtocol(
  definition: Definition,
  credentials: Credentials,
  onListing: (listing: Listing) => void,
  hints?: LoginHints,
): Protocol {
  const plain = createHttp();
  let kept: Http | undefined;
  /** The SDK keeps the status of a refusal, and drops the header that says how to sign in. */
  let challenge: string | undefined;
  const http: Fetcher = {
    async fetch(url, init, maxBytes) {
      const headers = new Headers(init?.headers);
      const by = headers.has(REPEATABLE) ? (kept ??= createHttp({ keepAlive: true })) : plain;
      headers.delete(REPEATABLE);
      const response = await by.fetch(url, { ...init, headers }, maxBytes);
      if ([401, 403].includes(response.status)) challenge = response.headers.get("www-authenticate") ?? undefined;
      return response;
    },
    close: () => plain.close().then(() => kept?.close()),
  };
  const closing = new AbortController();
  const sessions = new Set<Session>();
  let live: Session | undefined;
  let refreshing = Promise.resolve();

  function open(): Session {
    if (live) return live;
    const onToolsChanged = (): void => refresh(session);
    const client = connect({ definition, credentials, http, signal: closing.signal, onToolsChanged, hints });
    const listedAt = hints?.listedLately ? performance.now() : Number.NEGATIVE_INFINITY;
    const session: Session = { client, calls: 0, listedAt };
    const onEnd = (): void => abandon(session);
    client.then((connected) => {
      connected.onclose = onEnd;
      void connected.autoOpenedSubscription?.closed.then(onEnd);
    }, onEnd);
    sessions.add(session);
    live = session;
    return session;
  }

  /** The next call connects afresh. Calls still under way keep their session until they end. */
  function abandon(session: Session): void {
    if (live === session) live = undefined;
    if (session.calls === 0) void end(session);
  }

  async function end(session: Session): Promise<void> {
    await session.client.then((client) => client.close()).catch(() => {});
    sessions.delete(session);
  }

  async function list(session: Session): Promise<Listing> {
    session.listedAt = performance.now();
    return listTools(await session.client);
  }

  /** A server that cannot even list its tools is connected to afresh. Until then, the stored list stands. */
  function refresh(session: Session): void {
    refreshing = refreshing
      .then(async () => {
        const listing = await list(session);
        // A client that has closed meanwhile forgets that its server has tools, and gives an empty list without asking.
        if ((await session.client).getServerCapabilities()?.tools) onListing(listing);
      })
      .catch(() => abandon(session));
  }

  async function attempt(call: Call, last: boolean): Promise<CallEnding | Denied> {
    const session = open();
    let client: Client | undefined;
    let reached = false;
    session.calls += 1;
    try {
      const connected = await session.client;
      reached = true;
      await call.leaving();
      if (call.signal.aborted) return unsent(STOPPED);
      if (!connected.transport) throw new Error("the server has gone away");
      client = connected;
      const outcome = await send(client, call, call.reads && !last);
      if (performance.now() - session.listedAt > LISTING_MAX_AGE_MS) refresh(session);
      return outcome;
    } catch (error) {
      const fate = client ? fateOf(error, client, call) : "unsent";
      const reason = definition.command && !client ? NOT_STARTED : describeFailure(error);
      const status = statusOf(error);
      if (status && isDenial(status, challenge))
        return { kind: "denied", status, challenge, text: client ? reason : `The call was not sent: ${reason}` };
      // The server may have been replaced by one of another revision.
      if (hints) hints.handshake.prior = undefined;
      if (fate === "refused" || fate === "late") {
        // The tool may have changed, or the server may be stuck.
        refresh(session);
        return fate === "late" ? tooLate(call) : failure(reason);
      }
      abandon(session);
      if (!last && client && (fate === "unsent" || call.reads)) return await attempt(call, true);
      if (fate !== "unsent") return unanswered(call, reason);
      // One person's program may fail to start over their token alone.
      const isDown = neverLeft(error) || (!reached && !(definition.command && definition.login === "personal"));
      return isDown && !closing.signal.aborted ? unreachable(reason) : unsent(reason);
    } finally {
      session.calls -= 1;
      if (live !== session) abandon(session);
    }
  }

  return {
    discover: () =>
      list(open()).catch((error: unknown) => {
        throw isDenial(statusOf(error) ?? 0, challenge) ? new DeniedListing(describeFailure(error), challenge) : error;
      }),
    call: (call) => attempt(call, false),
    async close() {
      closing.abort();
      await Promise.all([...sessions].map(end));
      await http.close();
    },
  };
}

async function send(
  client: Client,
  { tool, args, signal, timeoutMs }: Call,
  isRepeatable: boolean,
): Promise<CallEnding | Denied> {
  // Given a definition, the SDK neither sends a call again nor fails a finished one over its output schema.
  const toolDefinition = { name: tool.name, inputSchema: { ...tool.schema, type: "object" as const } };
  const answer = await client.callTool(
    { name: tool.name, arguments: args },
    { toolDefinition, signal, timeout: timeoutMs, ...(isRepeatable && { headers: { [REPEATABLE]: "1" } }) },
  );
  const text = textOf(answer);
  if (!answer.isError) return result(text);
  // A server that passes a token on to another reports its refusal inside an answer.
  const [challenge] = [answer._meta?.["mcp/www_authenticate"]].flat();
  if (typeof challenge === "string")
    return { kind: "denied", status: isDenial(403, challenge) ? 403 : TOKEN_REFUSED, challenge, text };
  return LIKE_A_401.test(text) ? { kind: "denied", status: TOKEN_REFUSED, inResult: true, text } : failure(text);
}

/** Whatever is not known to have been turned away counts as having run. */
function fateOf(error: unknown, client: Client, call: Call): Fate {
  if (call.signal.aborted) return "late";
  if (neverLeft(error)) return "unsent";
  if (error instanceof ProtocolError) return error.code === NO_ANSWER ? "lost" : "refused";
  if (error instanceof SdkHttpError) {
    // This is how a restarted server turns away a session that it does not know.
    const hasSession = client.transport instanceof SseTransport || client.transport?.sessionId;
    if (hasSession && (error.status === 404 || error.status === 400)) return "unsent";
    return error.status < 500 ? "refused" : "lost";
  }
  if (!(error instanceof SdkError)) return "lost";
  if (error.code === SdkErrorCode.NotConnected) return "unsent";
  if (error.code === SdkErrorCode.UnsupportedResultType) return "refused";
  return error.code === SdkErrorCode.RequestTimeout ? "late" : "lost";
}
