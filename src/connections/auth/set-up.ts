/** What saving a connection finds out: its tools, if they can be listed yet, and how people will sign in. */
import { Problem } from "../../input/problem.ts";
import { mapNamedSecrets } from "../address.ts";
import type { ConnectionClient } from "../client.ts";
import { DeniedListing, type Listing } from "../protocol.ts";
import { TOKEN } from "../schemas.ts";
import { describeError } from "../scrub.ts";
import type { Connection } from "../sealing.ts";
import { type AuthParts, loadOAuth } from "./parts.ts";
import { otherCredentials, ownVariables, Registration } from "./secret.ts";

type Given = Pick<Connection, "definition" | "credentials">;
type Examined = Pick<Connection, "definition" | "listing"> & { registration?: Registration };

/** A server demands a login, and offers no way to sign in. */
export class NoOAuth extends Problem {}

/** Whose login a connection is called with, if it takes one at all. */
export function loginOf({ definition, credentials }: Given): "personal" | "shared" | undefined {
  const { login = "shared", oauth, tokenHeader } = definition;
  return login === "personal" || oauth || tokenHeader || ownVariables(credentials).length > 0 ? login : undefined;
}

/** The service could take such a key in place of the caller's login, and act as its owner. */
function refuseKeyInAddress({ url, baseUrl }: Given["definition"]): void {
  mapNamedSecrets({ url, baseUrl }, () => {
    const why = "holds a key, which would go with everyone's calls. On a personal connection, leave it out";
    throw new Problem("invalid", `${url ? "url" : "baseUrl"}: ${why}`);
  });
}

/** Throws a `Problem` if nobody could ever call it. */
export async function examine(
  { ownUrl }: AuthParts,
  given: Given,
  client: ConnectionClient,
  { known, dryRun }: { known?: Registration; dryRun?: boolean },
): Promise<Examined> {
  const { definition, credentials = {} } = given;
  const login = loginOf(given);
  if (login && definition.command && ownVariables(credentials).length === 0)
    throw new Problem("invalid", `env: give ${TOKEN} as the value of each variable that is a person's own`);
  if (login === "personal") refuseKeyInAddress(definition);
  const hasOwnKey = otherCredentials(credentials).length > 0;
  let denial: Problem | undefined;
  const listing = await client.discover().catch((error: unknown): Listing => {
    // Many programs do not start without a real token.
    const wantsToken = login && definition.command && error instanceof Problem && !/ENOENT|EACCES/.test(error.message);
    if (wantsToken) return { tools: [], warnings: [error.message], behindLogin: true };
    if (!(error instanceof DeniedListing) || (!login && (hasOwnKey || !definition.url))) throw error;
    denial = error;
    return { tools: [], warnings: [], behindLogin: true, auth: { challenge: error.challenge } };
  });
  const mayHaveOAuth = !definition.command && !definition.tokenHeader && (login || denial);
  // Finding the provider can register Deputy there, which no rollback undoes.
  if (dryRun || (!definition.oauth && !mayHaveOAuth)) return { definition, listing };

  try {
    const provider = await (await loadOAuth()).findProvider({ definition, listing }, { ownUrl: ownUrl(), known });
    const registration = Registration.parse(provider);
    return { definition: { ...definition, oauth: definition.oauth ?? {} }, listing, registration };
  } catch (error) {
    const reason = describeError(given, error);
    if (definition.oauth) throw new Problem("invalid", `oauth: ${reason}`);
    if (!login) throw new NoOAuth("invalid", `${denial?.message}. Signing in with OAuth is not possible: ${reason}`);
    const warning = `People must paste a token, since signing in with OAuth is not possible: ${reason}`;
    return { definition, listing: { ...listing, warnings: [...listing.warnings, warning] } };
  }
}

export function loginWarnings({ id, definition, credentials = {}, listing }: Connection): string[] {
  const unsent = definition.login === "personal" ? otherCredentials(credentials) : [];
  return [
    ...(listing.behindLogin && listing.tools.length === 0
      ? [`Its tools will be listed once an owner has signed in, with /connect ${id} or under My area.`]
      : []),
    ...(unsent.length > 0 ? [`headers: ${unsent.join(", ")} only lists the tools, and goes with nobody's call.`] : []),
  ];
}
