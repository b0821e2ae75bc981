import { charsetOf } from "../../documents/media-type.ts";
import { failure, result } from "../../runs/tools/tool.ts";
import { decodeText } from "../../text/decode.ts";
import { createHttp, type HttpAnswer, neverLeft } from "../http.ts";
import {
  type Call,
  type CallEnding,
  type Denied,
  isDenial,
  type Protocol,
  reasonOf,
  STOPPED,
  tooLate,
  unanswered,
  unreachable,
  unsent,
} from "../protocol.ts";
import type { Credentials, Definition } from "../schemas.ts";
import { readDocument } from "./document.ts";
import { isJsonType, isTextType } from "./media-types.ts";
import { listingOf } from "./operations.ts";
import { requestFollowing } from "./redirects.ts";
import { requestOf } from "./request.ts";
import { Route } from "./route.ts";

const USEFUL_HEADERS = ["location", "link", "retry-after"];

export function createRestProtocol(definition: Definition, credentials: Credentials): Protocol {
  const http = createHttp({ keepAlive: true });

  async function attempt(
    call: Call,
    { url, init }: ReturnType<typeof requestOf>,
    last: boolean,
  ): Promise<CallEnding | Denied> {
    const timeout = AbortSignal.timeout(call.timeoutMs);
    const signal = AbortSignal.any([call.signal, timeout]);
    // Following a redirect sends the request again, which only a read may do.
    const follows = call.reads && init.method === "GET";
    // A write, and the second try of a read, get a new connection.
    const own = call.reads && !last ? undefined : createHttp({ connected: call.leaving });
    try {
      const answer = follows
        ? (await requestFollowing(own ?? http, url, { ...init, signal })).answer
        : await (own ?? http).request(url, { ...init, signal });
      return await outcomeOf(call, answer);
    } catch (error) {
      if (neverLeft(error))
        return (call.signal.aborted || reasonOf(error) === STOPPED ? unsent : unreachable)(reasonOf(error));
      if (call.signal.aborted || timeout.aborted) return tooLate(call);
      return call.reads && !last ? attempt(call, { url, init }, true) : unanswered(call, reasonOf(error));
    } finally {
      await own?.close();
    }
  }

  return {
    discover: async () =>
      listingOf(
        await readDocument(definition, credentials, http),
        definition.baseUrl,
        new Headers(credentials.headers),
      ),
    async call(call) {
      if (call.signal.aborted) return unsent(STOPPED);
      try {
        const route = Route.parse(call.tool.route);
        const baseUrl = route.baseUrl + (definition.baseUrl ? new URL(definition.baseUrl).search : "");
        return attempt(
          call,
          requestOf({ ...route, baseUrl }, call.args, credentials.headers ?? {}, call.uploads),
          false,
        );
      } catch (error) {
        return unsent(reasonOf(error));
      }
    },
    close: http.close,
  };
}

async function outcomeOf(call: Call, answer: HttpAnswer): Promise<CallEnding | Denied> {
  const { status, header } = answer;
  const notes = USEFUL_HEADERS.filter(header).map((name) => `${name}: ${header(name)}`);
  // The status has settled what happened, whatever becomes of the body.
  const body = await bodyOf(answer).catch((error: unknown) => `[the body could not be read: ${reasonOf(error)}]`);
  const text = [`HTTP ${status}`, ...notes, body].join("\n").trimEnd();
  const challenge = header("www-authenticate");
  if (isDenial(status, challenge)) return { kind: "denied", status, challenge, text };
  // A gateway answers so when the server behind it may still have acted.
  if (status === 502 || status === 504)
    return { ...unanswered(call, text), trouble: status === 502 ? "down" : "unanswered" };
  if (status === 503) return { ...failure(text), trouble: "down" };
  const doneAndMovedOn = !call.reads && (status === 302 || status === 303);
  return answer.ok || doneAndMovedOn ? result(text) : failure(text);
}

async function bodyOf(answer: HttpAnswer): Promise<string> {
  const mediaType = answer.header("content-type") ?? "";
  const bytes = await answer.read();
  const charset = charsetOf(mediaType) ?? (isJsonType(mediaType) ? "utf-8" : undefined);
  if (mediaType === "" || isTextType(mediaType)) return decodeText(bytes, charset);
  return `[${mediaType}, ${bytes.length} bytes, not shown]`;
}
