import { type Json, printJson } from "../../text/json.ts";
import type { HttpRequest } from "../http.ts";
import type { Uploads } from "../protocol.ts";
import { HEADER_VALUE } from "../schemas.ts";
import { writeBody } from "./body.ts";
import { isMultipart, JSON_TYPE } from "./media-types.ts";
import { PLACEHOLDER, type Route, type Slot } from "./route.ts";
import { encoderFor, joined, pairsOf, pathText, printPair } from "./styles.ts";

type Given = [Slot, unknown][];

/** Throws if an argument cannot be kept inside its own place in the request. */
export function requestOf(
  route: Route,
  args: Json,
  configured: Record<string, string>,
  uploads: Uploads = new Map(),
): { url: URL; init: Omit<HttpRequest, "signal"> } {
  const values = new Map(Object.entries(args));
  const given = (place: Slot["in"]): Given =>
    route.slots.flatMap((slot): Given => {
      const value = values.get(slot.key);
      if (slot.in !== place || value === undefined || value === null) return [];
      return [[slot, slot.style === "json" ? printJson(value) : value]];
    });

  const url = new URL(route.baseUrl);
  const [path = "", fixedQuery = ""] = route.path.replace(/#.*/, "").split("?");
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/${fillPath(path.replace(/^\//, ""), given("path"))}`;
  const fixed = [url.search.slice(1), fixedQuery].filter(Boolean).join("&");
  const query = namedValues(route, given("query"), ["_method", ...new URLSearchParams(fixed).keys()]);
  url.search = [fixed, ...query].filter(Boolean).join("&");

  const headers = new Headers({ accept: `${route.accept ?? JSON_TYPE}, */*;q=0.8` });
  for (const [slot, value] of given("header")) {
    const text = joined(slot.key, slot, value, String);
    if (!HEADER_VALUE.test(text)) throw new Error(`${slot.key} must be printable ASCII on one line`);
    headers.set(slot.name, text);
  }
  const body = route.body && args.body !== undefined ? writeBody(route.body, args.body, uploads) : undefined;
  if (body) headers.set("content-type", body.mediaType);
  for (const [name, value] of Object.entries(configured)) headers.set(name, value);
  // A configured type would lack the boundary.
  if (body && isMultipart(body.mediaType)) headers.set("content-type", body.mediaType);
  const cookies = namedValues(route, given("cookie"), cookieNames(headers));
  if (cookies.length > 0) headers.set("cookie", [headers.get("cookie"), ...cookies].filter(Boolean).join("; "));
  return { url, init: { method: route.method, headers: Object.fromEntries(headers), body: body?.content } };
}

export const cookieNames = (headers: Headers): string[] =>
  headers
    .get("cookie")
    ?.split(";")
    .map((pair) => pair.replace(/=.*/, "").trim()) ?? [];

function fillPath(template: string, given: Given): string {
  return template.replace(PLACEHOLDER, (_whole, name) => {
    const [slot, value] = given.find(([each]) => each.name === name) ?? [];
    const text = slot ? pathText(name, slot, value) : "";
    // Dots climb even when encoded, and some proxies decode slashes before they route.
    if (text === "" || /(^|%2F|%5C)\.{1,2}($|%2F|%5C|%3B)/.test(text)) {
      throw new Error(`${slot?.key ?? name} must not be empty, nor step to "." or ".."`);
    }
    return text;
  });
}

/** Each `name=value` of a query or of the cookies. */
function namedValues({ slots }: Route, given: Given, taken: string[]): string[] {
  return given.flatMap(([slot, value]) => {
    const pairs = pairsOf(slot.name, slot, value, encoderFor(slot));
    // An exploded object's keys become parameters, and must not stand in for others.
    const others = [
      ...taken,
      ...slots.filter((other) => other !== slot && other.in === slot.in).map(({ name }) => name),
    ];
    const [clash] = pairs.find(([name]) => others.includes(name)) ?? [];
    if (clash) throw new Error(`${slot.key} may not set the parameter ${clash}`);
    return pairs.map(printPair);
  });
}
