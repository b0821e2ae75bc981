/** How each kind of sender proves that an event is theirs, and how its redeliveries are told from new events. */
import { createHmac } from "node:crypto";
import { sameSecret } from "../../config/cipher.ts";
import { MINUTE_MS } from "../../time/time.ts";
import type { Webhook } from "../job.ts";

/** How far the signed time of a `standard` event may be from now. */
const MAX_SKEW_MS = 5 * MINUTE_MS;

export interface Delivery {
  headers: Headers;
  bearer: string | undefined;
  body: Buffer;
}

interface Scheme {
  verify(delivery: Delivery, secret: string, now: Date): boolean;
  /**
   * The headers that may name an event. Where only the body is signed there are none, since whoever had seen a delivery
   * could send it again under a new name.
   */
  idHeaders: string[];
  /** What its creator does with the secret. */
  setUp: string;
}

const hexSignature = (body: Buffer, secret: string): string => createHmac("sha256", secret).update(body).digest("hex");
const holds = (headers: Headers, name: string, value: string): boolean => sameSecret(headers.get(name) ?? "", value);

export const SCHEMES: Record<Webhook["scheme"], Scheme> = {
  github: {
    verify: ({ headers, body }, secret) =>
      holds(headers, "x-hub-signature-256", `sha256=${hexSignature(body, secret)}`),
    idHeaders: [],
    setUp: "In GitHub or Gitea, add a webhook with this address and secret.",
  },
  gitlab: {
    verify: ({ headers }, secret) => holds(headers, "x-gitlab-token", secret),
    idHeaders: ["idempotency-key", "x-gitlab-event-uuid"],
    setUp: "In GitLab, add a webhook with this address and secret token.",
  },
  sentry: {
    verify: ({ headers, body }, secret) => holds(headers, "sentry-hook-signature", hexSignature(body, secret)),
    idHeaders: [],
    setUp:
      "Sentry makes its own secret. Add an integration with this address, and enter its client secret in the console.",
  },
  standard: {
    verify({ headers, body }, secret, now) {
      const [id, seconds] = [headers.get("webhook-id"), headers.get("webhook-timestamp")];
      if (!id || !(Math.abs(now.getTime() - Number(seconds) * 1000) <= MAX_SKEW_MS)) return false;
      const key = Buffer.from(secret.replace("whsec_", ""), "base64");
      const expected = createHmac("sha256", key).update(`${id}.${seconds}.`).update(body).digest("base64");
      return (headers.get("webhook-signature") ?? "").split(" ").some((given) => sameSecret(given, `v1,${expected}`));
    },
    idHeaders: ["webhook-id"],
    setUp: "Sign each event with this secret, as Standard Webhooks describes.",
  },
  bearer: {
    verify: ({ bearer = "" }, secret) => sameSecret(bearer, secret),
    idHeaders: ["idempotency-key"],
    setUp: "Post JSON to this address, with the secret as the bearer token.",
  },
};
