import { LRUCache } from "lru-cache";

const MAX_CHATS = 1000;

type Window = [calls: number, withinMs: number];

/**
 * The part of a messenger's rate limit that previews may use. Answers and cards never wait for it. They count against
 * it, so previews give way to them.
 */
export class RateLimit {
  readonly #windows: Window[];
  /** The latest calls' times, newest first. */
  readonly #spentAt: number[] = [];
  #pausedUntil = 0;

  constructor(...windows: Window[]) {
    this.#windows = windows;
  }

  /** Takes one call from each limit, if all have room. */
  static take(...rateLimits: RateLimit[]): boolean {
    if (!rateLimits.every((rateLimit) => rateLimit.#hasRoom(Date.now()))) return false;
    for (const rateLimit of rateLimits) rateLimit.count();
    return true;
  }

  count(): void {
    this.#spentAt.unshift(Date.now());
    this.#spentAt.splice(Math.max(...this.#windows.map(([calls]) => calls)));
  }

  /** Leaves no room for as long as the messenger has asked. */
  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + ms);
  }

  #hasRoom(now: number): boolean {
    const isFull = ([calls, withinMs]: Window): boolean => (this.#spentAt[calls - 1] ?? -Infinity) > now - withinMs;
    return now >= this.#pausedUntil && !this.#windows.some(isFull);
  }
}

/** A limit for each chat. */
export function perChat(...windows: Window[]): (chat: string) => RateLimit {
  const rateLimits = new LRUCache<string, RateLimit>({ max: MAX_CHATS, memoMethod: () => new RateLimit(...windows) });
  return (chat) => rateLimits.memo(chat);
}
