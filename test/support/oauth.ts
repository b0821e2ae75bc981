// A strict OAuth provider: PKCE, exact redirect addresses, codes and refresh tokens that work once, and revocation.
import { hash, randomUUID } from "node:crypto";
import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import { onTestFinished } from "vitest";
import { serve } from "./serve.ts";

export interface Grant {
  user: string;
  scope: string;
}

export interface ProviderOptions {
  /** Null leaves `expires_in` and the refresh token out. */
  expiresIn?: number | null;
  /** A client registered by hand. The provider then registers no other. */
  client?: { id: string; secret: string };
}

export type Provider = Awaited<ReturnType<typeof startProvider>>;

export async function startProvider({ expiresIn = 3600, client }: ProviderOptions = {}) {
  const registered = new Map<string, string[]>();
  const codes = new Map<string, Grant & { request: URLSearchParams }>();
  const [tokens, refreshTokens] = [new Map<string, Grant>(), new Map<string, Grant>()];
  /** Every code and token that it has made. */
  const secrets: string[] = [];
  /** `before` is awaited ahead of each answer. */
  const state = { refreshes: 0, down: false, before: async () => {} };

  function issue<T>(table: Map<string, T>, value: T): string {
    const secret = randomUUID();
    secrets.push(secret);
    table.set(secret, value);
    return secret;
  }

  function spend<T>(table: Map<string, T>, secret: string | null): T | undefined {
    const value = table.get(secret ?? "");
    table.delete(secret ?? "");
    return value;
  }

  function grantFor(form: URLSearchParams): Grant | undefined {
    if (form.get("grant_type") === "refresh_token") {
      state.refreshes += 1;
      return spend(refreshTokens, form.get("refresh_token"));
    }
    const code = spend(codes, form.get("code"));
    const proven = code?.request.get("code_challenge") === hash("sha256", form.get("code_verifier") ?? "", "base64url");
    return proven && ["redirect_uri", "resource"].every((name) => code.request.get(name) === form.get(name))
      ? code
      : undefined;
  }

  const grantOf = ({ authorization = "" }: IncomingHttpHeaders) => tokens.get(authorization.replace(/^\w+ /, ""));

  const { url, close } = await serve(async (req, res, body) => {
    await state.before();
    if (state.down) return json(res, 503, {});
    const form = new URLSearchParams(body.toString());
    if (req.url === "/.well-known/oauth-authorization-server") {
      const endpoints = ["authorization", "token", "revocation", "userinfo", ...(client ? [] : ["registration"])];
      const named = Object.fromEntries(endpoints.map((name) => [`${name}_endpoint`, `${url}/${name}`]));
      return json(res, 200, { issuer: url, ...named, response_types_supported: ["code"] });
    }
    if (req.url === "/userinfo") return json(res, 200, { preferred_username: grantOf(req.headers)?.user });
    if (req.url === "/registration" && !client) {
      const metadata = JSON.parse(body.toString());
      const id = `client-${registered.size}`;
      registered.set(id, metadata.redirect_uris);
      return json(res, 201, { ...metadata, client_id: id });
    }
    if (req.method !== "POST") return json(res, 404, {});
    const known = client
      ? req.headers.authorization === `Basic ${btoa(`${client.id}:${client.secret}`)}`
      : registered.has(form.get("client_id") ?? "");
    if (!known) return json(res, 401, { error: "invalid_client" });
    if (req.url === "/revocation")
      return json(
        res,
        200,
        [tokens, refreshTokens].map((table) => table.delete(form.get("token") ?? "")),
      );
    const grant = grantFor(form);
    if (!grant) return json(res, 400, { error: "invalid_grant" });
    const lasting = expiresIn !== null && { expires_in: expiresIn, refresh_token: issue(refreshTokens, grant) };
    return json(res, 200, { access_token: issue(tokens, grant), token_type: "Bearer", ...lasting });
  });
  onTestFinished(close);

  return {
    url,
    secrets,
    state,
    registered,
    grantOf,
    /** Whose tokens of either kind still work. */
    users: () => [...new Set([...tokens.values(), ...refreshTokens.values()].map(({ user }) => user))],
    /** A token that a user makes by hand. */
    tokenFor: (user: string) => issue(tokens, { user, scope: "" }),
    /** Ends a user's access tokens, and with `forGood` their refresh tokens too. */
    expire(user: string, { forGood = false } = {}) {
      for (const table of forGood ? [tokens, refreshTokens] : [tokens])
        for (const [secret, grant] of table) if (grant.user === user) table.delete(secret);
    },
    /** A user opens the link and agrees, or with no user refuses. Gives the address that their browser ends on. */
    authorize(link: string, user?: string): string {
      const request = new URL(link).searchParams;
      const back = new URL(request.get("redirect_uri") ?? "");
      const id = request.get("client_id") ?? "";
      const known = client ? id === client.id : registered.get(id)?.includes(back.href);
      if (!link.startsWith(`${url}/authorization?`) || !known || request.get("code_challenge_method") !== "S256")
        throw new Error(`The provider refuses ${link}`);
      if (user) back.searchParams.set("code", issue(codes, { user, scope: request.get("scope") ?? "", request }));
      else back.searchParams.set("error", "access_denied");
      back.searchParams.set("state", request.get("state") ?? "");
      return back.href;
    },
  };
}

function json(res: ServerResponse, status: number, body: unknown): void {
  res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}
