import { once } from "node:events";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { MIB } from "../../input/bytes.ts";
import { isObject, type Json, MARK, parseJson, unmarkNumbers } from "../../text/json.ts";
import type { Http } from "../http.ts";
import { DeniedListing, DISCOVERY_TIMEOUT_MS, reasonOf, TOKEN_REFUSED } from "../protocol.ts";
import { type Credentials, type Definition, HttpUrl, isUrl } from "../schemas.ts";
import { requestFollowing } from "./redirects.ts";

const MAX_DOCUMENT_BYTES = 32 * MIB;

export interface Source {
  document: Json;
  /** Where it came from, if it was fetched. */
  url?: string;
}

export async function readDocument(
  { openapi, baseUrl }: Definition,
  { headers }: Credentials,
  http: Http,
): Promise<Source> {
  const signal = AbortSignal.timeout(DISCOVERY_TIMEOUT_MS);
  if (!isUrl(openapi))
    return { document: checked(typeof openapi === "string" ? await parse(openapi, signal) : openapi) };

  if (!HttpUrl.safeParse(openapi).success) throw new Error("expected a URL with no user name or password");
  const url = new URL(openapi);
  let fetched = await requestFollowing(http, url, { signal }, { anywhere: true });
  // Documents are often hosted by a third party, so the API's credentials go only to a host that demands them.
  if ([401, 403].includes(fetched.answer.status) && headers && new URL(baseUrl ?? url).origin === url.origin) {
    fetched.answer.discard();
    fetched = await requestFollowing(http, url, { signal, headers });
  }
  const { answer } = fetched;
  if (!answer.ok) {
    answer.discard();
    const why = `fetching the document gave HTTP ${answer.status}`;
    throw answer.status === TOKEN_REFUSED ? new DeniedListing(why) : new Error(why);
  }
  const text = new TextDecoder().decode(await answer.read(MAX_DOCUMENT_BYTES));
  return { document: checked(await parse(text, signal)), url: fetched.url.href };
}

function checked(document: unknown): Json {
  if (isObject(document) && /^[23](\.|$)/.test(String(document.openapi ?? document.swagger))) return document;
  throw new Error("expected an OpenAPI 3 or Swagger 2 document, or the http(s) URL of one");
}

/** JSON on the way back refuses cyclic anchors, and leaves no shared nodes. */
const YAML_THREAD = `
  const { parentPort, workerData } = require("node:worker_threads");
  const options = { merge: true, uniqueKeys: false, logLevel: "error", maxAliasCount: 10000, intAsBigInt: true };
  const marked = (_key, value) => (typeof value === "bigint" ? workerData.mark + value : value);
  const json = JSON.stringify(require(workerData.parser).parse(workerData.text, options), marked);
  if (json.length > workerData.maxChars) throw new Error("its aliases expand too far");
  parentPort.postMessage(json);`;

async function parse(text: string, signal: AbortSignal): Promise<unknown> {
  if (text.length > MAX_DOCUMENT_BYTES) throw new Error(`the document is larger than ${MAX_DOCUMENT_BYTES / MIB} MiB`);
  if (/^\s*\{\s*"/.test(text)) return parseJson(text);
  const require = createRequire(import.meta.url);
  // A large YAML document takes seconds, which on this thread would stall every run.
  const worker = new Worker(YAML_THREAD, {
    eval: true,
    execArgv: [],
    workerData: { text, mark: MARK, parser: require.resolve("yaml"), maxChars: MAX_DOCUMENT_BYTES },
    resourceLimits: { maxOldGenerationSizeMb: 1024 },
  });
  try {
    const [json] = await once(worker, "message", { signal });
    return parseJson(unmarkNumbers(json));
  } catch (error) {
    throw new Error(`the document could not be read as YAML: ${reasonOf(error)}`);
  } finally {
    await worker.terminate();
  }
}
