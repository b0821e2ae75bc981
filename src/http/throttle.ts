import pLimit from "p-limit";
import { MIB } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";

const MAX_WAITING_BODIES = 1000;
const MAX_HELD_BYTES = 128 * MIB;

/**
 * What machines send waits its turn here, where a storm holds no database connections. `what` names it in a refusal.
 * Alerts and events each have their own, so that a storm of events cannot delay an alert.
 */
export function createThrottle(what: string): <T>(bodyBytes: number, work: () => Promise<T>) => Promise<T> {
  const inTurn = pLimit(2);
  let heldBytes = 0;
  return async (bodyBytes, work) => {
    if (inTurn.pendingCount >= MAX_WAITING_BODIES || heldBytes + bodyBytes > MAX_HELD_BYTES)
      throw new Problem("too-fast", `Too many ${what} are waiting. Send this one again.`);
    heldBytes += bodyBytes;
    return inTurn(work).finally(() => (heldBytes -= bodyBytes));
  };
}
