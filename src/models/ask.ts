import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../config/log.ts";
import type { Target } from "./choice.ts";
import { explain, toFault } from "./failure.ts";
import type { CallOptions, ModelRequest, Reply } from "./model.ts";
import type { Provider } from "./provider.ts";
import { findRepair } from "./repairs.ts";
import { toReply } from "./reply.ts";
import { toTurns } from "./turns.ts";

export interface Patience {
  /** The wait before each retry, unless the server asks for longer. */
  retryDelaysMs: number[];
  /** No wait is longer than this, and no retry but the first starts later. */
  retryWindowMs: number;
}

interface Asking extends Patience {
  target: Target;
  provider: Provider;
  log: Log;
}

/** Asks one model, repairing and retrying until it answers or patience ends. Throws `ModelError` or the signal's reason. */
export async function askModel(asking: Asking, request: ModelRequest, options: CallOptions): Promise<Reply> {
  const { target, provider, log, retryDelaysMs, retryWindowMs } = asking;
  const { signal, onText = () => {}, onRetry } = options;
  const { system, tools, cacheKey } = request;
  const startedAt = performance.now();
  let turns = toTurns(request.messages, target);
  let afresh = false;
  let retries = 0;

  for (;;) {
    signal.throwIfAborted();
    try {
      const sent = { model: target.model, system, tools, turns, cacheKey };
      return toReply(target, sent, await provider(sent, signal, onText), afresh);
    } catch (error) {
      signal.throwIfAborted();
      const fault = toFault(error);
      const failure = explain(fault, target.ref, target.endpoint);
      const repair = failure.code === "overflow" ? undefined : findRepair(fault, turns);
      log.warn(
        { model: target.ref, status: fault.status, code: fault.code, repair: repair?.name },
        "model_call_failed",
      );
      onRetry?.();

      if (repair) {
        turns = turns.map((turn) => repair.apply(turn));
        afresh ||= repair.name === "thinking";
        continue;
      }
      const delayMs = retryDelaysMs[retries];
      if (failure.code !== "unavailable" || delayMs === undefined) throw failure;
      // Spread out, so that runs which failed together do not return together.
      const waitMs = Math.max(delayMs * (0.75 + Math.random() / 2), fault.retryAfterMs ?? 0);
      const spentMs = retries++ === 0 ? 0 : performance.now() - startedAt;
      if (spentMs + waitMs > retryWindowMs) throw failure;
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}
