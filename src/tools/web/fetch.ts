import { unescape as decodePercents } from "node:querystring";
import type { Dispatcher, Response } from "undici";
import { MAX_DOCUMENT_BYTES } from "../../documents/limits.ts";
import { parseTarget } from "../../input/address.ts";
import { MIB } from "../../input/bytes.ts";
import { Problem } from "../../input/problem.ts";
import { type Heavy, inTurn } from "../../queue/turns.ts";
import { objectOf } from "../../text/json.ts";
import { cleanText, clip } from "../../text/text.ts";
import { receive, type WithReceived } from "../../workspace/receive.ts";
import { explainFailure } from "./failures.ts";
import { type Reach, routeTo, withDeadline } from "./reach.ts";

const MAX_REDIRECTS = 10;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  "user-agent": "Mozilla/5.0 (compatible; Deputy)",
  accept: "text/html, text/markdown, text/plain, application/json, */*;q=0.8",
};

export interface FetchedFile {
  /** Where the redirects ended. */
  url: string;
  /** Safe to use as one segment of a path. */
  name: string;
  /** The Content-Type header, which may carry a charset. */
  mediaType: string;
  data: Uint8Array;
}

/** Works on a download, which is not in memory until its turn comes. */
export async function withFetched<T>(
  heavy: Heavy,
  target: string,
  reach: Reach,
  work: (file: FetchedFile) => Promise<T>,
): Promise<T> {
  const { withData, ...file } = await download(target, reach);
  return withData(
    (sizeBytes, load) => inTurn(heavy, sizeBytes, load),
    (data) => work({ ...file, data }),
  );
}

/** At most 20 MB, counted after decompression. Any failure, an HTTP error too, is a `Problem`. */
async function download(target: string, reach: Reach): Promise<Omit<FetchedFile, "data"> & { withData: WithReceived }> {
  const start = parseTarget(target);
  try {
    return await withDeadline(reach, async (timed) => {
      const response = await guardedFetch(start, timed);
      const { url, status, headers } = response;
      if (!response.ok) {
        const kind = status === 404 || status === 410 ? "missing" : "invalid";
        throw new Problem(kind, `${clip(url, 300)} answered ${describeStatus(response)}.`);
      }
      const mediaType = headers.get("content-type") ?? "application/octet-stream";
      return { url, name: nameOf(response), mediaType, withData: await receiveBody(response, timed.signal) };
    });
  } catch (error) {
    throw new Problem("invalid", `Could not fetch ${clip(start.href, 300)}: ${explainFailure(error, reach.signal)}.`);
  }
}

/** A GET that checks every hop. Call it inside `withDeadline`, whose signal closes the connections. */
export async function guardedFetch(start: URL, reach: Reach, onRedirect?: (hop: Response) => void): Promise<Response> {
  const { Agent, fetch } = await import("undici");
  const { createConnector } = await import("../../network/dispatcher.ts");
  let url = start;
  let added = reach.headers;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { signal } = reach;
    const route = await routeTo(url, reach);
    const dispatcher = new Agent({ connect: "socket" in route ? createConnector(async () => route.socket) : route });
    signal.addEventListener("abort", () => void dispatcher.destroy(), { once: true });
    const response = await fetch(url, {
      dispatcher: withHeaders(dispatcher, added),
      signal,
      headers: HEADERS,
      redirect: "manual",
    });
    const location = REDIRECT_STATUSES.has(response.status) ? response.headers.get("location") : null;
    if (location === null) return response;
    onRedirect?.(response);
    await response.body?.cancel();
    // Headers are read as Latin-1, but servers put raw UTF-8 in this one.
    const next = Buffer.from(location, "latin1").toString();
    if (!URL.canParse(next, url.href)) throw new Problem("invalid", `${url.host} redirects to an invalid URL.`);
    url = parseTarget(new URL(next, url).href);
    if (url.origin !== start.origin) added = undefined;
    reach.checkRedirect?.(url);
  }
  throw new Problem("invalid", `${start.host} redirects more than ${MAX_REDIRECTS} times, probably in a loop.`);
}

/** Added beneath `fetch`, which would drop `host` and add headers of its own beside `range` and `if-none-match`. */
function withHeaders(dispatcher: Dispatcher, added: Reach["headers"]): Dispatcher {
  if (!added) return dispatcher;
  return dispatcher.compose(
    (dispatch) => (request, handler) =>
      dispatch({ ...request, headers: { ...objectOf(request.headers), ...added } as Record<string, string> }, handler),
  );
}

export function describeStatus({ status, statusText }: Response): string {
  return `${status} ${clip(statusText, 60)}`.trim();
}

async function receiveBody({ body, headers }: Response, signal: AbortSignal): Promise<WithReceived> {
  const declared = Number(headers.get("content-length"));
  const withData = declared > MAX_DOCUMENT_BYTES ? undefined : await receive(body, MAX_DOCUMENT_BYTES, signal);
  if (!withData) throw new Problem("too-large", `The download is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MB.`);
  return withData;
}

function nameOf({ url, headers }: Response): string {
  const disposition = headers.get("content-disposition") ?? "";
  const offered = /filename\*=utf-8''([^;\s]+)/i.exec(disposition) ?? /filename="?([^";]+)/i.exec(disposition);
  const name = decodePercents(offered?.[1] ?? new URL(url).pathname).split(/[/\\]/);
  return cleanText(name.at(-1)?.slice(-120) ?? "").replace(/^[\p{C}.]+|\p{C}/gu, "") || "download";
}
