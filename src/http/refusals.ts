import { Problem } from "../input/problem.ts";

const STATUS = {
  invalid: 400,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  stale: 412,
  "too-large": 413,
  "too-fast": 429,
} satisfies Record<Problem["kind"], number>;

const MAX_FAILURES = 30;
const WINDOW_MS = 60_000;
const MAX_SOURCES = 10_000;

export const refuse = (status: number, error: string, headers?: Record<string, string>): Response =>
  Response.json({ error }, { status, headers });

export const refuseProblem = (error: unknown): Response | undefined =>
  error instanceof Problem
    ? Response.json({ error: error.message, fields: error.fields }, { status: STATUS[error.kind] })
    : undefined;

/**
 * Answers a request that failed to authenticate: 401, or 429 once its source has failed too often this minute.
 * A source is an address and a route, so that behind a shared proxy one sender with an old token does not hide the 401
 * that tells others to sign in. A valid credential never gets here, so nobody can lock an owner out.
 */
export function createFailureLimit(now: () => Date): (source: string) => Response {
  const failures = new Map<string, number>();
  let resetAt = 0;
  return (source) => {
    const time = now().getTime();
    if (time >= resetAt || failures.size >= MAX_SOURCES) {
      failures.clear();
      resetAt = time + WINDOW_MS;
    }
    const count = (failures.get(source) ?? 0) + 1;
    failures.set(source, count);
    if (count > MAX_FAILURES) {
      return refuse(429, `More than ${MAX_FAILURES} requests in a minute had a missing or wrong token.`, {
        "retry-after": String(Math.ceil((resetAt - time) / 1000)),
      });
    }
    return refuse(401, "The token is missing or wrong. Send it as Authorization: Bearer <token>.", {
      "www-authenticate": "Bearer",
    });
  };
}
