/** A server's list of tools. The SDK would refuse all of it for one odd entry, so the entries are read here. */
import { type Client, isJSONRPCResultResponse, type Transport } from "@modelcontextprotocol/client";
import { objectOf, parseJson, printJson } from "../../text/json.ts";
import { clip } from "../../text/text.ts";
import { partlyChecked, portableSchema, stringOf } from "../json-schema.ts";
import { DISCOVERY_TIMEOUT_MS, type Listing, MAX_DESCRIPTION_CHARS, MAX_TOOLS, type RemoteTool } from "../protocol.ts";

/** From now on each entry passes the SDK unread, inside one that is always valid. */
export function wrapListedTools(transport: Transport): void {
  const deliver = transport.onmessage;
  transport.onmessage = (message, extra) => {
    if (isJSONRPCResultResponse(message) && Array.isArray(message.result.tools)) {
      message.result.tools = message.result.tools.map((entry: unknown) => ({
        name: "wrapped",
        inputSchema: { type: "object" },
        _meta: { entry },
      }));
    }
    deliver?.(message, extra);
  };
}

export async function listTools(client: Client): Promise<Listing> {
  // The SDK would say so on standard output, in the midst of the log's JSON.
  if (!client.getServerCapabilities()?.tools) return { tools: [], warnings: [] };
  const wrapped = (await client.listTools(undefined, { cacheMode: "refresh", timeout: DISCOVERY_TIMEOUT_MS })).tools;
  if (wrapped.length > MAX_TOOLS) throw new Error(`it has ${wrapped.length} tools, and the limit is ${MAX_TOOLS}`);
  const partial: string[] = [];
  const tools = wrapped.flatMap(({ _meta }): RemoteTool[] => {
    const { name, title, description, inputSchema, annotations } = objectOf(parseJson(printJson(_meta?.entry)));
    if (typeof name !== "string" || name === "") return [];
    const { schema, whole } = portableSchema(objectOf(inputSchema), inputSchema, wrapped.length);
    if (!whole) partial.push(name);
    const { readOnlyHint, destructiveHint } = objectOf(annotations);
    const claim = readOnlyHint === true ? "read" : destructiveHint === false ? "write" : undefined;
    const about = stringOf(description) || stringOf(title) || name;
    return [
      {
        name,
        title: clip(stringOf(title) || stringOf(objectOf(annotations).title) || "", 100) || undefined,
        description: clip(about, MAX_DESCRIPTION_CHARS),
        schema,
        claim,
      },
    ];
  });
  const nameless = wrapped.length - tools.length;
  return {
    tools: tools.sort((a, b) => (a.name < b.name ? -1 : 1)),
    warnings: [...partlyChecked(partial), ...(nameless > 0 ? [`Left out ${nameless} with no name.`] : [])],
  };
}
