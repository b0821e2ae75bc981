import * as z from "zod";
import type { Endpoint } from "./choice.ts";
import { ModelError } from "./model.ts";
import { StreamFault } from "./provider.ts";

/** What either SDK, the transport or a stream says went wrong. */
export interface Fault {
  /** Absent when there was no answer, or the failure came in mid-stream. */
  status: number | undefined;
  /** A word such as `ECONNREFUSED` or `overloaded_error`, safe to show and to log. */
  code: string | undefined;
  /** The server's own words. They may quote the request or the key: match them, and never pass them on. */
  said: string;
  retryAfterMs: number | undefined;
}

const word = z
  .string()
  .regex(/^[A-Za-z_]{1,40}$/)
  .optional()
  .catch(undefined);
const Thrown = z.object({
  status: z.number().optional().catch(undefined),
  code: word,
  type: word,
  headers: z.instanceof(Headers).optional().catch(undefined),
});

export function toFault(error: unknown): Fault {
  if (!(error instanceof Error)) return toFault(new StreamFault("unknown"));
  const { status, code, type, headers } = Thrown.parse(error);
  const causeCode = error.cause instanceof Error ? toFault(error.cause).code : undefined;
  // Both SDKs replace a connection's timeout with an error of their own that has no code.
  const timeoutCode = error.constructor.name === "APIConnectionTimeoutError" ? "ETIMEDOUT" : undefined;
  return {
    status,
    code: code ?? type ?? causeCode ?? timeoutCode,
    said: `${code} ${type} ${error.message.slice(0, 2000)}`,
    retryAfterMs: headers && retryAfterMs(headers),
  };
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const inMs = Number.parseFloat(headers.get("retry-after-ms") ?? "");
  const inSeconds = /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return [inMs, inSeconds].find((ms) => ms >= 0);
}

const OVERFLOW =
  /prompt is too long|context[ _](length|window|size|limit)|maximum (prompt|model) length|input (is too long|token count)|request_too_large/i;
const NO_QUOTA = /insufficient_quota|credit balance|billing_error|usage limits?\b/i;
const UNKNOWN_MODEL = /model_not_found|(invalid|unknown) model|not a valid model|model.{0,100}(not found|not exist)/i;
const NO_CONNECTION =
  /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|EPROTO)$|CERT|SSL|TLS|VERIFY/;

/** Names the cause and its fix in our own words. `ref` is the model that was asked. */
export function explain(fault: Fault, ref: string, { keyName, urlName }: Endpoint): ModelError {
  const { status, code = "", said } = fault;
  const detail = [status && `HTTP ${status}`, code].filter(Boolean).join(", ") || "unreadable reply";
  const rejected = (message: string): ModelError => new ModelError("rejected", message);
  const unavailable = (message: string): ModelError => new ModelError("unavailable", message);

  if (status === 401) return rejected(`The provider of ${ref} did not accept the API key. Check ${keyName}.`);
  if (status === 402 || NO_QUOTA.test(said)) {
    return rejected(`The account behind ${keyName} is out of credit or over its quota. Check its billing.`);
  }
  if (status === 429 || code.startsWith("rate_limit")) {
    const when = fault.retryAfterMs ? `in ${Math.ceil(fault.retryAfterMs / 1000)} s` : "shortly";
    return unavailable(`The model ${ref} is rate limited (${detail}). Try again ${when}.`);
  }
  if (status === 413 || OVERFLOW.test(said)) {
    return new ModelError("overflow", `The conversation is too long for the model ${ref}.`);
  }
  if (status === 403) return rejected(`The key in ${keyName} is not allowed to use the model ${ref} (${detail}).`);
  if (status === 404 || UNKNOWN_MODEL.test(said)) {
    return rejected(
      `The model ${ref} was not found. Check the name in DEPUTY_MODEL or the agent, and ${urlName} if that is set.`,
    );
  }
  if (status === 529 || code === "overloaded_error") {
    return unavailable(`The model ${ref} is overloaded (${detail}). Try again shortly.`);
  }
  if (code === "WEB_PAGE" || (status !== undefined && status < 400)) {
    return rejected(`${urlName} leads to a web page or a redirect (${detail}). Set it to the API's own address.`);
  }
  if (code === "ENDLESS") return rejected(`The reply from the model ${ref} did not end within 15 minutes and 64 MB.`);
  if (status === 400 && /reasoning_effort/.test(said)) {
    return rejected(`The model ${ref} takes tools only through the Responses API. Set OPENAI_API=responses.`);
  }
  if (status === 400 && /not support tools|tool.choice/.test(said)) {
    return rejected(`The model ${ref} cannot use tools on this server. Choose one that can.`);
  }
  if (status === undefined ? code.startsWith("invalid_") : status < 500 && status !== 408 && status !== 409) {
    return rejected(`The model ${ref} rejected the request (${detail}).`);
  }
  if (status !== undefined) return unavailable(`The model ${ref} is unavailable (${detail}). Try again shortly.`);
  if (code === "STALLED") return unavailable(`The model ${ref} stopped responding. Try again shortly.`);
  if (NO_CONNECTION.test(code)) {
    return unavailable(
      `The model ${ref} could not be reached (${code}). Check the network, and ${urlName} if that is set.`,
    );
  }
  return unavailable(`The reply from the model ${ref} broke off (${detail}). Try again shortly.`);
}
