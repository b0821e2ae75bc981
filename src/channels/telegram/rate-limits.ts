import type { Transformer } from "grammy";
import { MINUTE_MS } from "../../time/time.ts";
import { perChat, RateLimit } from "../rate-limit.ts";

/** A 429 does not say whose limit was met, so every chat's previews stand back until the retry has had its chance. */
const STAND_BACK_MS = 2000;

export interface RateLimits {
  bot: RateLimit;
  /** Drafts and typing. */
  signs: (chat: string) => RateLimit;
  /** Messages and edits, which only a group's previews make. */
  messages: (chat: string) => RateLimit;
}

/**
 * Telegram allows a bot about 30 calls a second and a group 20 messages a minute, of which previews may have half.
 * A chat takes 20 signs of work in 5 seconds, and 40 in 30.
 */
export const createRateLimits = (): RateLimits => ({
  bot: new RateLimit([15, 1000]),
  signs: perChat([18, 5000], [36, 30_000]),
  messages: perChat([1, 3000], [4, 20_000], [10, MINUTE_MS]),
});

const chatIn = (payload: object): string | undefined => ("chat_id" in payload ? String(payload.chat_id) : undefined);

/** Counts what the outbox sends. A preview's call is counted when it gets its turn. */
export const countingIn =
  ({ bot, messages }: RateLimits): Transformer =>
  (call, method, payload, signal) => {
    const chat = chatIn(payload);
    if (chat && /^(send|edit)/.test(method)) for (const rateLimit of [bot, messages(chat)]) rateLimit.count();
    return call(method, payload, signal);
  };

/** Keeps previews out of a chat that has been told to wait. */
export const pausingIn =
  ({ bot, signs, messages }: RateLimits): Transformer =>
  async (call, method, payload, signal) => {
    const response = await call(method, payload, signal);
    const chat = chatIn(payload);
    if (!response.ok && response.error_code === 429 && chat) {
      bot.pause(STAND_BACK_MS);
      for (const rateLimit of [signs(chat), messages(chat)])
        rateLimit.pause((response.parameters?.retry_after ?? 1) * 1000);
    }
    return response;
  };
