import { createHmac, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import type { Link } from "./chain.ts";

const LIFETIME_MS = 15 * 60_000;
/** No renewal reaches past this, counted from the start of the tree. */
const TREE_LIFETIME_MS = 7 * 24 * 3_600_000;

const Claims = z.object({
  runId: z.string(),
  chain: z.array(z.string()),
  depth: z.int(),
  toolLimits: z.array(z.array(z.string())),
  /** The job that started the tree, and whether its schedule did and not someone's hand. */
  job: z
    .object({
      id: z.string(),
      /** What the job is allowed after a later rewrite is not for this tree. */
      revision: z.int().optional(),
      onSchedule: z.boolean(),
      onWebhook: z.literal(true).optional(),
      /** The connections on which it may use its creator's own login. `none` if someone else started it. */
      logins: z.union([z.enum(["all", "none"]), z.array(z.string())]).optional(),
    })
    .optional(),
  expiresAtMs: z.number(),
  renewableUntilMs: z.number(),
});

/** The most that a run can ever do. The gate still decides every call. */
export type Claims = z.output<typeof Claims>;

export function rootClaims(runId: string, chain: Link[], now: Date, toolLimits: string[][] = []): Claims {
  const nowMs = now.getTime();
  return {
    runId,
    chain,
    depth: 0,
    toolLimits,
    expiresAtMs: nowMs + LIFETIME_MS,
    renewableUntilMs: nowMs + TREE_LIFETIME_MS,
  };
}

/** A child's claims. Nothing here can drop a link or a limit, or move a deadline. */
export function deriveClaims(parent: Claims, child: { runId: string; via?: Link; toolLimit?: string[] }): Claims {
  return {
    ...parent,
    runId: child.runId,
    depth: parent.depth + 1,
    chain: child.via ? [...parent.chain, child.via] : parent.chain,
    toolLimits: child.toolLimit ? [...parent.toolLimits, child.toolLimit] : parent.toolLimits,
  };
}

/** The same claims with a later expiry, or nothing while more than half their life is left. */
export function renewClaims(claims: Claims, now: Date): Claims | undefined {
  if (claims.expiresAtMs - now.getTime() > LIFETIME_MS / 2) return undefined;
  return { ...claims, expiresAtMs: Math.min(now.getTime() + LIFETIME_MS, claims.renewableUntilMs) };
}

export const hasExpired = (claims: Claims, now: Date): boolean => claims.expiresAtMs <= now.getTime();

export interface Tokens {
  sign(claims: Claims): string;
  /** The claims, expired or not, if the token is genuine and was made for this run and chain. */
  read(token: string, run: { id: string; chain: Link[] }): Claims | undefined;
}

const encode = (value: object): string => Buffer.from(JSON.stringify(value)).toString("base64url");

/** A token is a JSON Web Signature. Web Crypto, which the libraries for those use, would send each to another thread. */
export function createTokens(secret: Uint8Array): Tokens {
  const header = encode({ alg: "HS256" });
  const signed = (payload: string): string =>
    `${header}.${payload}.${createHmac("sha256", secret).update(`${header}.${payload}`).digest("base64url")}`;
  return {
    sign: (claims) => signed(encode(claims)),
    read(token, run) {
      const [, payload = ""] = token.split(".");
      const [given, genuine] = [Buffer.from(token), Buffer.from(signed(payload))];
      if (given.length !== genuine.length || !timingSafeEqual(given, genuine)) return undefined;
      const claims = Claims.parse(JSON.parse(Buffer.from(payload, "base64url").toString()));
      return claims.runId === run.id && claims.chain.join() === run.chain.join() ? claims : undefined;
    },
  };
}
