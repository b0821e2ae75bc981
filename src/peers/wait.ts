import { peerLink } from "../authority/chain.ts";
import type { Engine } from "../runs/engine.ts";
import { pause } from "../time/time.ts";
import type { Bearer } from "./peers.ts";
import { getTask, stateOf, type TaskState } from "./state.ts";

/** A signal can be lost. */
const LOOK_EVERY_MS = 2000;

/**
 * Returns when the task has ended or has a question, or else when time is up. It also returns once for each card
 * that goes to an owner, so a peer hears of the delay at once and can then wait it out without spinning.
 * It holds neither a worker nor a connection to the database.
 */
export async function waitForTask(
  { store, signals }: Pick<Engine, "store" | "signals">,
  peer: Bearer,
  { taskId: id, seconds }: { taskId: string; seconds: number },
  gone: AbortSignal,
): Promise<TaskState> {
  const endsAt = performance.now() + seconds * 1000;
  let runId = id;
  let changed = new AbortController();
  const listeners = [
    signals.on("rested", ({ root }) => root === peerLink(peer.id) && changed.abort()),
    signals.on("cancelled", ({ runIds }) => runIds.includes(runId) && changed.abort()),
  ];
  try {
    for (;;) {
      // Made before looking, so that a change during the look cuts the pause short.
      changed = new AbortController();
      const task = await getTask(store.db, peer, id);
      runId = task.runId;
      const { state, waitsOn } = await stateOf(store.db, task);
      if (waitsOn && waitsOn !== task.toldOf) {
        await store.db.task.updateMany({ where: { id }, data: { toldOf: waitsOn } });
        return state;
      }
      const leftMs = endsAt - performance.now();
      if (leftMs <= 0 || gone.aborted || (!waitsOn && state.status !== "working")) return state;
      const signal = AbortSignal.any([gone, changed.signal]);
      await pause(Math.min(leftMs, LOOK_EVERY_MS), signal);
    }
  } finally {
    for (const stop of listeners) stop();
  }
}
