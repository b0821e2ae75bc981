import { setImmediate } from "node:timers/promises";
import { type Json, objectOf } from "../../text/json.ts";
import { clip } from "../../text/text.ts";
import { LEGAL_KEY } from "../arguments.ts";
import { partlyChecked, portableSchema } from "../json-schema.ts";
import { type Listing, MAX_DESCRIPTION_CHARS, MAX_TOOLS, type RemoteTool, reasonOf } from "../protocol.ts";
import { resolve } from "../references.ts";
import { HEADER_NAME } from "../schemas.ts";
import type { Source } from "./document.ts";
import { type Inputs, inputsOf } from "./inputs.ts";
import { cookieNames } from "./request.ts";
import { PLACEHOLDER, type Route, type Slot } from "./route.ts";
import { authOf } from "./security.ts";
import { serverOf } from "./servers.ts";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "query"];
/** These frame, route or authorise a request, or could make a read into something else. */
const NOT_THE_MODELS =
  /^(accept|authorization|connection|content-(length|type)|cookie|expect|forwarded|host|keep-alive|te|transfer-encoding|upgrade|proxy-.*|x-forwarded-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/i;

interface Operation {
  method: string;
  path: string;
  pathItem: Json;
  operation: Json;
}

/** One tool for each operation. One that cannot be understood is left out, with a warning. */
export async function listingOf(source: Source, baseUrl: string | undefined, headers: Headers): Promise<Listing> {
  const { document } = source;
  const skipped: string[] = [];
  const partial: string[] = [];
  const tools: RemoteTool[] = [];
  const operations = operationsOf(document, skipped);
  // The query of `baseUrl` may hold a key. The model is not asked for it.
  const fixed = new URLSearchParams(baseUrl && new URL(baseUrl).search);
  if (operations.length > MAX_TOOLS)
    throw new Error(`it has ${operations.length} operations, and the limit is ${MAX_TOOLS}`);
  const uses = new Map<string, number>();
  for (const each of operations) uses.set(idOf(each), (uses.get(idOf(each)) ?? 0) + 1);

  for (const each of operations) {
    const { method, path, pathItem, operation } = each;
    // A thousand operations must not hold up the runs in this process.
    await setImmediate();
    try {
      const name = uses.get(idOf(each)) === 1 ? idOf(each) : `${idOf(each)} ${method} ${path}`;
      const { schema, ...written } = signatureOf(each, inputsOf(document, pathItem, operation), headers, fixed);
      const route = { method, path, ...written, baseUrl: serverOf(source, pathItem, operation, baseUrl) };
      const portable = portableSchema(schema, document, operations.length);
      if (!portable.whole) partial.push(name);
      const { summary } = each.operation;
      const title = typeof summary === "string" && summary !== "" ? clip(summary, 100) : undefined;
      tools.push({ name, title, description: descriptionOf(each), schema: portable.schema, route });
    } catch (error) {
      skipped.push(`${method} ${path} (${reasonOf(error)})`);
    }
  }

  const reasons = clip(skipped.join("; "), 500);
  if (tools.length === 0) throw new Error(`the document has no usable operation${reasons && `: ${reasons}`}`);
  const warnings = [...partlyChecked(partial), ...(reasons ? [`Left out ${skipped.length}: ${reasons}`] : [])];
  const origins = new Set(tools.flatMap(({ route }) => (route ? new URL(route.baseUrl).origin : [])));
  if (source.url) origins.delete(new URL(source.url).origin);
  if (!baseUrl && origins.size > 0 && [...headers].length > 0) {
    warnings.push(
      `The document sends the headers to ${clip([...origins].join(", "), 300)}. Set baseUrl to choose the host.`,
    );
  }
  const described = operations.map(({ operation }) => operation);
  return { tools, warnings, auth: authOf(source, described, tools[0]?.route?.baseUrl) };
}

function operationsOf(document: Json, skipped: string[]): Operation[] {
  return Object.entries(objectOf(document.paths)).flatMap(([path, item]) => {
    if (path.startsWith("x-")) return [];
    try {
      const pathItem = resolve(document, item);
      return METHODS.filter((method) => pathItem[method]).map((method) => ({
        method: method.toUpperCase(),
        path,
        pathItem,
        operation: objectOf(pathItem[method]),
      }));
    } catch (error) {
      skipped.push(`${path} (${reasonOf(error)})`);
      return [];
    }
  });
}

function idOf({ method, path, operation: { operationId } }: Operation): string {
  if (typeof operationId === "string" && operationId !== "") return operationId;
  return [method.toLowerCase(), ...(path.match(/[\w-]+/g) ?? [])].join("_");
}

function descriptionOf({ method, path, operation: { summary, description, deprecated } }: Operation): string {
  const prose = [...new Set([summary, description])].filter((part) => typeof part === "string" && part !== "");
  return clip([`${method} ${path}${deprecated ? " (deprecated)" : ""}`, ...prose].join("\n"), MAX_DESCRIPTION_CHARS);
}

/** Parameters become arguments of the same name, and the request's body becomes `body`. */
function signatureOf(
  { method, path }: Operation,
  inputs: Inputs,
  headers: Headers,
  query: URLSearchParams,
): Pick<Route, "slots" | "body" | "accept"> & { schema: Json } {
  const body = method === "GET" || method === "HEAD" ? undefined : inputs.body;
  const fields = new Map<string, { schema: Json; required: boolean }>(body ? [["body", body]] : []);
  const slots: Slot[] = [];
  const undeclared = [...new Set([...path.matchAll(PLACEHOLDER)].map(([, name = ""]) => name))]
    .filter((name) => !inputs.parameters.some((each) => each.in === "path" && each.name === name))
    .map((name) => ({
      name,
      in: "path" as const,
      style: "simple",
      explode: false,
      schema: { type: "string" },
      required: true,
    }));

  for (const { schema, required, ...slot } of [...inputs.parameters, ...undeclared]) {
    const { name } = slot;
    if (slot.in === "header" && (!HEADER_NAME.test(name) || NOT_THE_MODELS.test(name) || headers.has(name))) continue;
    if (slot.in === "query" && query.has(name)) continue;
    if (slot.in === "cookie" && cookieNames(headers).includes(name)) continue;
    const plain = LEGAL_KEY.test(name)
      ? name
      : name
          .replace(/[^\w.-]+/g, "_")
          .replace(/^_|_$/g, "")
          .slice(0, 48) || "value";
    let key = plain;
    for (let count = 1; fields.has(key); count += 1) key = `${plain.slice(0, 48)}_${slot.in}${count > 1 ? count : ""}`;
    fields.set(key, { schema, required });
    slots.push({ ...slot, key });
  }
  return {
    slots,
    body: body?.written,
    accept: inputs.accept,
    schema: {
      properties: Object.fromEntries([...fields].map(([key, field]) => [key, field.schema])),
      required: [...fields].filter(([, field]) => field.required).map(([key]) => key),
      additionalProperties: false,
    },
  };
}
