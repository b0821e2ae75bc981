// Telegram's rate limits. Each is so many calls in so many seconds, and a call that passes one gets a 429.
import { Refusal } from "./telegram-rules.ts";

type Limit = [name: string, calls: number, seconds: number];

const SIGN_OF_WORK = /ChatAction|Draft/;

export class Limits {
  readonly #spentAt = new Map<string, number[]>();
  readonly #perSecond = new Map<number, number>();
  #usual = false;

  /** Those on the whole bot and on groups. They are off at first, because most tests talk far faster than people. */
  asUsual(): void {
    this.#usual = true;
  }

  /** Counts a chat's messages, edits and drafts together. */
  inChat(chat: number, perSecond: number): void {
    this.#perSecond.set(chat, perSecond);
  }

  enforce(method: string, chat: number): void {
    if (!/^(send|edit)/.test(method)) return;
    const now = Date.now();
    const windows = this.#limitsOn(method, chat).map(([name, calls, seconds]) => {
      const spentAt = (this.#spentAt.get(name) ?? []).filter((at) => at > now - seconds * 1000);
      const retry_after = Math.ceil(((spentAt[0] ?? 0) - now) / 1000 + seconds);
      if (spentAt.length >= calls)
        throw new Refusal(429, `Too Many Requests: retry after ${retry_after}`, { retry_after });
      return { name, spentAt };
    });
    for (const { name, spentAt } of windows) this.#spentAt.set(name, [...spentAt, now]);
  }

  #limitsOn(method: string, chat: number): Limit[] {
    const limits: Limit[] = [];
    const perSecond = this.#perSecond.get(chat);
    if (perSecond && method !== "sendChatAction") limits.push([`chat ${chat}`, perSecond, 1]);
    if (SIGN_OF_WORK.test(method)) limits.push([`burst ${chat}`, 20, 5], [`signs ${chat}`, 40, 30]);
    else if (this.#usual && chat < 0) limits.push([`group ${chat}`, 20, 60]);
    if (this.#usual) limits.push(["bot", 30, 1]);
    return limits;
  }
}
