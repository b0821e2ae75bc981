import { parse, serialize } from "hono/utils/cookie";
import type { Config } from "../config/environment.ts";
import type { Authenticator } from "../http/access.ts";
import { Problem } from "../input/problem.ts";
import { COOKIE_DAYS, signedIn } from "../people/sign-ins.ts";

/** A page of another origin can send this only after a preflight, and Deputy grants none. */
const PROOF_HEADER = "x-deputy-console";
/** Whom a tab shows as signed in. Tabs share one cookie, so after a sign-in in another it may be someone else's. */
const PERSON_HEADER = "x-deputy-person";
/** A browser takes a `__Host-` cookie only over https, and only from the very host that it is for. */
const NAMES = { secure: "__Host-deputy", plain: "deputy" };

/** Deputy itself speaks plain HTTP, so https is the word of whatever stands in front of it. */
function isSecure({ headers }: Request, { DEPUTY_PUBLIC_URL }: Config): boolean {
  return DEPUTY_PUBLIC_URL?.startsWith("https:") === true || headers.get("x-forwarded-proto") === "https";
}

export function readCookie(request: Request, config: Config): string | undefined {
  return parse(request.headers.get("cookie") ?? "")[NAMES[isSecure(request, config) ? "secure" : "plain"]];
}

/** An answer that sets the cookie or, without a value, removes it. */
export function settingCookie(request: Request, config: Config, value = ""): Response {
  const secure = isSecure(request, config);
  const maxAge = value ? COOKIE_DAYS * 86_400 : 0;
  const options = { path: "/", httpOnly: true, sameSite: "Strict", secure, maxAge } as const;
  const cookie = serialize(NAMES[secure ? "secure" : "plain"], value, options);
  return new Response(null, { status: 204, headers: { "set-cookie": cookie } });
}

/** `SameSite` is not enough, since it counts every port and subdomain as the same site. */
export function refuseForgery({ method, headers }: Request): void {
  const foreign = !["same-origin", "none", null].includes(headers.get("sec-fetch-site"));
  const unproven = method !== "GET" && method !== "HEAD" && !headers.has(PROOF_HEADER);
  if (foreign || unproven) throw new Problem("forbidden", "This request did not come from Deputy's console.");
}

export const byConsoleCookie: Authenticator = async (request, { config, store }) => {
  const cookie = readCookie(request, config);
  if (!cookie) return undefined;
  refuseForgery(request);
  const person = await signedIn(store.db, cookie, store.now());
  const shown = request.headers.get(PERSON_HEADER);
  return shown === null || shown === person?.id ? person : undefined;
};
