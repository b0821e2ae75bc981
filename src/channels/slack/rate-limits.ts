import { MINUTE_MS } from "../../time/time.ts";
import { perChat, RateLimit } from "../rate-limit.ts";
import { toSendError } from "./api.ts";

export interface RateLimits {
  streams: RateLimit;
  appends: RateLimit;
  edits: RateLimit;
  posts(channel: string): RateLimit;
}

/**
 * Slack allows a workspace about 20 streams, 100 appends and 50 edits a minute, and a channel one message a second.
 * Some edits are left for cards, and most messages for answers.
 */
export const createRateLimits = (): RateLimits => ({
  streams: new RateLimit([20, MINUTE_MS]),
  appends: new RateLimit([100, MINUTE_MS]),
  edits: new RateLimit([40, MINUTE_MS]),
  posts: perChat([4, 10_000]),
});

/** Makes the call if there is room for it, and leaves none for as long as Slack then asks. */
export async function spend<T>(rateLimit: RateLimit, call: () => Promise<T>): Promise<T | undefined> {
  if (!RateLimit.take(rateLimit)) return undefined;
  try {
    return await call();
  } catch (error) {
    const { failure } = toSendError(error);
    if (failure.kind !== "wait") throw error;
    rateLimit.pause(failure.ms);
    return undefined;
  }
}
