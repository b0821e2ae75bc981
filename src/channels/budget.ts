import { LRUCache } from "lru-cache";

const MAX_CHATS = 1000;

type Window = [calls: number, withinMs: number];

/**
 * The part of a messenger's rate limit that previews may use. Answers and cards never wait for it. They count against
 * it, so previews give way to them.
 */
export class Budget {
  readonly #windows: Window[];
  /** The latest calls' times, newest first. */
  readonly #spentAt: number[] = [];
  #pausedUntil = 0;

  constructor(...windows: Window[]) {
    this.#windows = windows;
  }

  /** Takes one call from each budget, if all have room. */
  static take(...budgets: Budget[]): boolean {
    if (!budgets.every((budget) => budget.#hasRoom(Date.now()))) return false;
    for (const budget of budgets) budget.count();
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

/** A budget for each chat. */
export function perChat(...windows: Window[]): (chat: string) => Budget {
  const budgets = new LRUCache<string, Budget>({ max: MAX_CHATS, memoMethod: () => new Budget(...windows) });
  return (chat) => budgets.memo(chat);
}
