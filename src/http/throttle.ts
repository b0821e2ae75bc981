import pLimit from "p-limit";
import { Problem } from "../input/problem.ts";

const MAX_WAITING_BODIES = 1000;

/**
 * What machines send waits its turn here, where a storm holds no database connections. `what` names it in a refusal.
 * Alerts and events each have their own, so that a storm of events cannot delay an alert.
 */
export function createThrottle(what: string): <T>(work: () => Promise<T>) => Promise<T> {
  const inTurn = pLimit(2);
  return (work) => {
    if (inTurn.pendingCount >= MAX_WAITING_BODIES)
      throw new Problem("too-fast", `${MAX_WAITING_BODIES} ${what} are waiting. Send this one again.`);
    return inTurn(work);
  };
}
