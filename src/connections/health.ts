// Whether a connection's server answers, for an owner who saves or tests it.
import { Problem } from "../input/problem.ts";
import { createConnectionClient } from "./client.ts";
import { UNREADABLE } from "./credentials.ts";
import { DeniedListing, reasonOf } from "./protocol.ts";
import { withoutHosts } from "./scrub.ts";
import { type Connection, serversOf } from "./sealing.ts";

/** Lists its tools afresh, and throws why that failed. */
export async function checkListing({ definition, credentials, listing }: Connection): Promise<void> {
  if (!credentials) throw new Problem("conflict", UNREADABLE);
  const client = createConnectionClient(definition, credentials, () => {});
  await client
    .discover()
    .catch((error: unknown) => {
      // Asking for a login is an answer.
      if (!listing.behindLogin || !(error instanceof DeniedListing || definition.command)) throw error;
    })
    .finally(() => client.close());
}

/** Why its calls would get no answer, if so, without its address. A REST API's document says nothing of that. */
export async function whyDown(connection: Connection): Promise<string | undefined> {
  const { definition, credentials, listing } = connection;
  if (definition.openapi && credentials) {
    const [server] = serversOf(listing);
    return server && (await import("./openapi/probe.ts")).probe(server);
  }
  return checkListing(connection).then(
    () => undefined,
    (error: unknown) => withoutHosts(definition, reasonOf(error)),
  );
}
