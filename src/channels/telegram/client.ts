import { Api, GrammyError, HttpError, type Transformer } from "grammy";
import type { UserFromGetMe } from "grammy/types";
import type { Config } from "../../config/environment.ts";
import { proxyFor } from "../../network/proxies.ts";
import { SendError, type SendFailure } from "../../outbox/channel.ts";
import { clip } from "../../text/text.ts";
import { countingIn, createRateLimits, pausingIn, type RateLimits } from "./rate-limits.ts";

export const CHANNEL = "telegram";
/** Short, because only a poll's timeout reveals a connection that died silently. */
export const POLL_SECONDS = 4;

export type TelegramConfig = Pick<Config, "DEPUTY_SECRET" | Extract<keyof Config, `TELEGRAM_${string}`>>;

/** The Bot API, once for each length of wait. They share one pool of kept-alive connections. */
export interface Client {
  api: Api;
  polls: Api;
  previews: Api;
  uploads: Api;
  rateLimits: RateLimits;
  /** Asks Telegram until it has answered once. */
  me(): Promise<UserFromGetMe>;
  /** Holds the token, so it must never reach a log or an error. */
  fileUrl(path: string): string;
  /** What the server is believed to offer. Each is switched off when the server turns out to lack it. */
  offers: { rich: boolean; drafts: boolean };
}

export function createClient(config: TelegramConfig): Client {
  const token = config.TELEGRAM_BOT_TOKEN ?? "";
  const apiRoot = config.TELEGRAM_API_ROOT ?? "https://api.telegram.org";
  // Only the process's own agents know the way through a proxy, so grammY's is taken away.
  const baseFetchConfig = proxyFor(new URL(apiRoot)) && { agent: undefined };
  function waiting(timeoutSeconds: number, ...transformers: Transformer[]): Api {
    const api = new Api(token, { apiRoot, timeoutSeconds, baseFetchConfig });
    api.config.use(...transformers);
    return api;
  }
  const rateLimits = createRateLimits();
  const [counting, pausing] = [countingIn(rateLimits), pausingIn(rateLimits)];
  const polls = waiting(POLL_SECONDS + 3);
  let me: Promise<UserFromGetMe> | undefined;
  return {
    api: waiting(15, counting, pausing),
    polls,
    previews: waiting(4, pausing),
    uploads: waiting(120, counting, pausing),
    rateLimits,
    me: () =>
      (me ??= polls.getMe().catch((error: unknown) => {
        me = undefined;
        throw error;
      })),
    fileUrl: (path) => `${apiRoot}/file/bot${token}/${path}`,
    offers: { rich: config.TELEGRAM_RICH_MESSAGES, drafts: true },
  };
}

/** grammY declares a polyfill's signal, and takes the standard one. */
export const grammySignal = (signal: AbortSignal): Parameters<Api["getMe"]>[0] => signal as never;

/** Whether Telegram refused the call as a bad request, for a reason that matches. */
export function refused(error: unknown, reason = /./): boolean {
  return error instanceof GrammyError && error.error_code === 400 && reason.test(error.description);
}

/** Whether the server has no such method. Older servers answer 404, and some emulators give no code at all. */
export function unsupported(error: unknown): boolean {
  return error instanceof GrammyError && [404, 501, undefined].includes(error.error_code);
}

/** The cause in words that hold no token, and none of the text that Telegram sometimes quotes back. */
export function explain(error: unknown): string {
  if (error instanceof HttpError) {
    const code = error.error instanceof Error && "code" in error.error && error.error.code;
    return `Telegram could not be reached (${typeof code === "string" ? code : "no valid answer in time"})`;
  }
  if (!(error instanceof GrammyError)) return "Telegram gave an answer that Deputy does not understand";
  if (error.error_code === 401) return "Telegram does not accept TELEGRAM_BOT_TOKEN";
  const reason = String(error.description).replace(/\s["'].*|\d+:[\w-]{20,}/gs, "");
  return `Telegram answered ${error.method} with ${error.error_code}: ${clip(reason, 200)}`;
}

export function failureOf(error: unknown): SendFailure {
  if (!(error instanceof GrammyError)) return { kind: "unavailable" };
  const { retry_after: seconds = 1, migrate_to_chat_id: chat } = error.parameters;
  if (error.error_code === 429) return { kind: "wait", ms: seconds * 1000 };
  if (chat) return { kind: "moved", chat: String(chat) };
  if (/kicked from|not a member of|chat was de(leted|activated)|chat not found/.test(error.description))
    return { kind: "rejected", shutOut: true };
  // A refused token is not in this list: messages should wait until it is put right.
  return [400, 403, 413].includes(error.error_code) ? { kind: "rejected" } : { kind: "unavailable" };
}

export function toSendError(error: unknown): SendError {
  return error instanceof SendError ? error : new SendError(failureOf(error), explain(error));
}
