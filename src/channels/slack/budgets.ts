import { MINUTE_MS } from "../../time/time.ts";
import { Budget, perChat } from "../budget.ts";
import { toSendError } from "./api.ts";

export interface Budgets {
  streams: Budget;
  appends: Budget;
  edits: Budget;
  posts(channel: string): Budget;
}

/**
 * Slack allows a workspace about 20 streams, 100 appends and 50 edits a minute, and a channel one message a second.
 * Some edits are left for cards, and most messages for answers.
 */
export const createBudgets = (): Budgets => ({
  streams: new Budget([20, MINUTE_MS]),
  appends: new Budget([100, MINUTE_MS]),
  edits: new Budget([40, MINUTE_MS]),
  posts: perChat([4, 10_000]),
});

/** Makes the call if there is room for it, and leaves none for as long as Slack then asks. */
export async function spend<T>(budget: Budget, call: () => Promise<T>): Promise<T | undefined> {
  if (!Budget.take(budget)) return undefined;
  try {
    return await call();
  } catch (error) {
    const { failure } = toSendError(error);
    if (failure.kind !== "wait") throw error;
    budget.pause(failure.ms);
    return undefined;
  }
}
