/** A connection as its row holds it. All that says where it is, or opens the way there, is encrypted. */
import * as z from "zod";
import type { Cipher } from "../config/cipher.ts";
import type { Connection as Row } from "../db/generated/client.ts";
import { parseJson, printJson } from "../text/json.ts";
import { Listing } from "./protocol.ts";
import { Credentials, Definition } from "./schemas.ts";

export interface Connection {
  id: string;
  definition: Definition;
  /** Undefined if they were sealed under another secret. */
  credentials: Credentials | undefined;
  listing: Listing;
  /** Stays the same for as long as calls go to the same place with the same credentials. */
  target: string;
}

export interface Sealed {
  definition: Definition;
  credentials: string;
  tools: Listing;
}

type Columns = Pick<Row, "id" | "definition" | "credentials" | "tools">;

const InClear = Definition.pick({ trustAnnotations: true, effects: true, timeoutSeconds: true, login: true });

const Secrets = z.object({
  definition: Definition,
  credentials: Credentials.optional(),
  target: z.string(),
  /** A stored route names its server by its position here. */
  servers: z.array(z.string()),
  /** Those on a REST API, which can name its servers. */
  warnings: z.array(z.string()),
  auth: Listing.shape.auth,
});

export const serversOf = ({ tools }: Listing): string[] => [
  ...new Set(tools.flatMap(({ route }) => route?.baseUrl ?? [])),
];

function mapServers({ tools }: Listing, change: (baseUrl: string) => string): Listing["tools"] {
  return tools.map(({ route, ...tool }) => ({ ...tool, route: route && { ...route, baseUrl: change(route.baseUrl) } }));
}

export async function seal(cipher: Cipher, { definition, credentials, listing, target }: Connection): Promise<Sealed> {
  const { auth, behindLogin } = listing;
  const servers = serversOf(listing);
  const [hidden, warnings] = definition.openapi ? [listing.warnings, []] : [[], listing.warnings];
  return {
    definition: InClear.parse(definition),
    credentials: await cipher.seal(printJson({ definition, credentials, target, servers, warnings: hidden, auth })),
    tools: { tools: mapServers(listing, (baseUrl) => String(servers.indexOf(baseUrl))), warnings, behindLogin },
  };
}

/** Enough to name and class a connection's tools. */
export const outlineOf = ({ id, definition, tools }: Columns): Pick<Connection, "id" | "definition" | "listing"> => ({
  id,
  definition: Definition.parse(definition),
  listing: Listing.parse(tools),
});

export async function unseal(cipher: Cipher, row: Columns): Promise<Connection> {
  const { id, definition, listing } = outlineOf(row);
  const plain = await cipher.open(row.credentials ?? "").then(parseJson, () => undefined);
  if (!plain) return { id, definition, listing, credentials: undefined, target: id };
  const { servers, warnings, auth, credentials, ...secrets } = Secrets.parse(plain);
  const tools = mapServers(listing, (position) => servers[Number(position)] ?? position);
  return {
    id,
    ...secrets,
    credentials,
    listing: { ...listing, auth, tools, warnings: [...warnings, ...listing.warnings] },
  };
}
