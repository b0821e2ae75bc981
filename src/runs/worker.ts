import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { idIn } from "../authority/chain.ts";
import { Lanes } from "../queue/lanes.ts";
import type { Wakeups } from "../queue/wakeups.ts";
import type { Engine } from "./engine.ts";
import {
  type Claim,
  claimTurn,
  LeaseLost,
  putBack,
  RENEW_EVERY_MS,
  releaseLease,
  renewLeases,
  shareOf,
} from "./lease.ts";
import { takeTurn } from "./loop.ts";
import { showProgress } from "./progress.ts";

export interface Worker {
  /** Takes no more work, gives what it has this long to finish, and leaves the rest to other workers. */
  drain(graceMs: number): Promise<void>;
}

export function startWorker(engine: Engine, wakeups: Wakeups): Worker {
  const { store, log } = engine;
  const turns = new Map<string, { claim: Claim; abort: AbortController }>();
  /** Sessions that were left queued because their caller had their share. The sweep finds any that are forgotten here. */
  const passedOver = new Map<string, Set<string>>();
  let draining = false;
  const sessions = new Lanes(() => draining);

  /** A session that this process is already working on needs no second slot, only another look at the end. */
  async function wake(sessionId: string): Promise<void> {
    await sessions
      .nudge(sessionId, () => takeNextTurn(sessionId))
      ?.catch((error: unknown) => log.warn({ error, session: sessionId }, "claim_failed"));
  }

  async function takeNextTurn(sessionId: string): Promise<boolean> {
    const claim = await claimTurn(store.hot, sessionId);
    if (!claim) return false;
    const share = shareOf(claim);
    if (!hasRoomFor(share)) {
      await putBack(store.hot, claim);
      passedOver.set(share, (passedOver.get(share) ?? new Set<string>()).add(sessionId));
      return false;
    }
    passedOver.get(share)?.delete(sessionId);
    const hasMore = await hold(claim);
    wakePassedOver();
    return hasMore;
  }

  /** One caller takes a slot only while they hold fewer than are free. So alone they get half, and others always find room. */
  function hasRoomFor(share: string): boolean {
    const free = engine.config.DEPUTY_WORKER_SLOTS - turns.size;
    return turns.size < free || [...turns.values()].filter(({ claim }) => shareOf(claim) === share).length < free;
  }

  function wakePassedOver(): void {
    for (const [share, sessionIds] of passedOver) {
      const [next] = sessionIds;
      if (next === undefined) passedOver.delete(share);
      else if (hasRoomFor(share) && sessionIds.delete(next)) wakeups.wake(next);
    }
  }

  async function hold(claim: Claim): Promise<boolean> {
    const abort = new AbortController();
    // Reads that run side by side each listen to it.
    setMaxListeners(0, abort.signal);
    turns.set(claim.id, { claim, abort });
    try {
      return await takeTurn(engine, claim, abort.signal);
    } catch (error) {
      if (!abort.signal.aborted && !(error instanceof LeaseLost)) log.error({ error, run: claim.id }, "turn_failed");
      return true;
    } finally {
      turns.delete(claim.id);
      showProgress({ engine, run: claim }, { kind: "end" });
      if (idIn(claim.root, "peer")) engine.signals.publish({ topic: "rested", root: claim.root });
    }
  }

  async function renew(): Promise<void> {
    const held = [...turns.values()];
    if (held.length === 0) return;
    const kept = await renewLeases(
      store.db,
      held.map(({ claim }) => claim),
    );
    for (const { claim, abort } of held) if (!kept.has(claim.id)) abort.abort(new LeaseLost());
  }

  const heartbeat = setInterval(
    () => void renew().catch((error: unknown) => log.warn({ error }, "lease_renewal_failed")),
    RENEW_EVERY_MS,
  );
  const stopListening = engine.signals.on("cancelled", ({ runIds }) => {
    for (const id of runIds) turns.get(id)?.abort.abort(new LeaseLost());
  });
  wakeups.work(engine.config.DEPUTY_WORKER_SLOTS, wake);

  const idle = async (timeoutMs: number): Promise<void> => {
    const timer = new AbortController();
    await Promise.race([sessions.idle(), sleep(timeoutMs, undefined, { signal: timer.signal })]);
    timer.abort();
  };

  return {
    async drain(graceMs) {
      draining = true;
      await wakeups.stopWorking();
      await idle(graceMs);
      const left = [...turns.values()];
      for (const { abort } of left) abort.abort(new LeaseLost());
      // A write to another system ignores the abort, and is worth a little more waiting.
      await idle(graceMs / 2);
      clearInterval(heartbeat);
      stopListening();
      await Promise.allSettled(left.map(({ claim }) => releaseLease(store.db, claim)));
    },
  };
}
