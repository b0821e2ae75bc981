import { unescape } from "node:querystring";
import type { Cipher } from "../config/cipher.ts";
import { Problem } from "../config/problem.ts";
import { Credentials, MASK } from "./schemas.ts";

const SECRET_NAME = /auth|cookie|credential|key|pass|secret|token/i;
const PUBLIC_NAME = /^(accept(-\w+)?|content-type|user-agent|home|lang|node_env|path|tz)$/i;

function mapValues(
  credentials: Credentials,
  change: (value: string, field: keyof Credentials, name: string) => string,
): Credentials {
  const changed: Credentials = {};
  for (const field of Credentials.keyof().options) {
    const entries = Object.entries(credentials[field] ?? {});
    if (entries.length === 0) continue;
    changed[field] = Object.fromEntries(entries.map(([name, value]) => [name, change(value, field, name)]));
  }
  return changed;
}

const entriesOf = ({ headers = {}, env = {}, address = {} }: Credentials): [string, string][] =>
  [headers, env, address].flatMap((table) => Object.entries(table));

export const mask = ({ headers, env }: Credentials): Credentials => mapValues({ headers, env }, () => MASK);

export const hasMask = (credentials: Credentials): boolean =>
  entriesOf(credentials).some(([, value]) => value === MASK);

/** Puts the stored value in the place of each mask. */
export function unmask(given: Credentials, stored: Credentials): Credentials {
  return mapValues(given, (value, field, name) => {
    const kept = value === MASK ? stored[field]?.[name] : value;
    if (typeof kept === "string") return kept;
    const where = field === "address" ? name.replace(/#.*/, "") : `${field}.${name}`;
    throw new Problem("invalid", `${where}: no value is stored for this address, so give the real one`);
  });
}

export async function sealCredentials(cipher: Cipher, credentials: Credentials): Promise<string | null> {
  return entriesOf(credentials).length === 0 ? null : cipher.seal(JSON.stringify(credentials));
}

export const UNREADABLE = "The stored credentials were encrypted under another DEPUTY_SECRET. Save them again.";

/** Undefined if they were sealed under another secret. */
export async function openCredentials(cipher: Cipher, sealed: string | null): Promise<Credentials | undefined> {
  if (sealed === null) return {};
  return cipher.open(sealed).then(
    (plain) => Credentials.parse(JSON.parse(plain)),
    () => undefined,
  );
}

/** A value, and the parts of it that are secrets on their own. */
function secretsIn(name: string, value: string): string[] {
  if (PUBLIC_NAME.test(name)) return [];
  const [, scheme, token = ""] = /^(bearer|basic|token|apikey|bot) +(\S+)$/i.exec(value) ?? [];
  const login = scheme?.toLowerCase() === "basic" ? Buffer.from(token, "base64").toString() : "";
  const urlPassword = /:\/\/[^:/@]*:([^@/]+)@/.exec(value)?.[1] ?? "";
  const cookies = /^cookie$/i.test(name) ? value.split(";").map((pair) => pair.slice(pair.indexOf("=") + 1)) : [];
  // Hiding every "1" and "true" would wreck results, so a short value counts only under a telling name.
  const minChars = SECRET_NAME.test(name) ? 4 : 8;
  return [value, unescape(value), token, login, login.slice(login.indexOf(":") + 1), urlPassword, ...cookies].filter(
    (secret) => secret.length >= minChars,
  );
}

function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const base64 = Buffer.from(secret).toString("base64").replace(/=+$/, "");
  return [secret, json, json.replaceAll("/", "\\/"), encodeURIComponent(secret), base64];
}

/** Servers echo credentials, in errors above all. */
export function createScrubber(credentials: Credentials): (text: string) => string {
  const secrets = entriesOf(credentials).flatMap(([name, value]) => secretsIn(name, value.trim().toWellFormed()));
  const longestFirst = [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((scrubbed, secret) => scrubbed.replaceAll(secret, "[redacted]"), text);
}
