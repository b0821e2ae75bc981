import type { Services } from "../chat/services.ts";
import { sameSecret } from "../config/cipher.ts";
import { Problem } from "../input/problem.ts";
import { firstOwner } from "../people/people.ts";

/** Who a request acts as. Until there is an owner, the API token acts as one who has no id. */
export interface Actor {
  id: string | undefined;
  name: string;
  role: "owner" | "member";
}

/** One way for a person to prove who they are. Returns nothing if the request holds no valid proof of its kind. */
export type Authenticator = (request: Request, services: Services) => Promise<Actor | undefined>;

/**
 * Who may call a route. What it returns is the handler's `actor`, and `undefined` answers 401.
 * `signedIn` tries every authenticator; a route with a credential of its own may use it or not.
 */
export type Access<A> = (visit: {
  request: Request;
  services: Services;
  signedIn: () => Promise<Actor | undefined>;
}) => A | undefined | Promise<A | undefined>;

export const owners: Access<Actor> = async ({ signedIn }) => {
  const actor = await signedIn();
  if (actor?.role === "member") throw new Problem("forbidden", "Only owners may do this.");
  return actor;
};

/** Members as well as owners. The handler must keep a member to what is theirs. */
export const everyPerson: Access<Actor> = ({ signedIn }) => signedIn();

/** For what is public, or checks a signature itself. */
export const anyone: Access<null> = () => null;

export function bearerToken(request: Request): string | undefined {
  return /^Bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

export const hasApiToken = (request: Request, { config }: Services): boolean =>
  sameSecret(bearerToken(request) ?? "", config.DEPUTY_API_TOKEN);

export const byApiToken: Authenticator = async (request, services) => {
  if (!hasApiToken(request, services)) return undefined;
  const owner = await firstOwner(services.store.db);
  return { id: owner?.id, name: owner?.name ?? "The API token", role: "owner" };
};

/** For what only a person can do. */
export function personOf({ id, name, role }: Actor): Actor & { id: string } {
  if (!id) throw new Problem("conflict", "There is no owner to act as yet. Add one with POST /api/people.");
  return { id, name, role };
}
