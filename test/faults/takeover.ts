// A pause by itself seldom tests the fence between attempts: by the time that its worker wakes, its runs have ended.
// So this holds the model's replies back, until two workers have the same run and the old one has the first move.
import { setTimeout as sleep } from "node:timers/promises";
import { latch } from "../support/deputy.ts";
import type { ModelRequest } from "./history.ts";
import type { World } from "./world.ts";

const TRIES = 10;
/** A worker that wakes may learn that its leases are lost before it tries a save. It seldom does so every time. */
const TAKEOVERS = 3;
const ENOUGH_REQUESTS = 8;
const GATHER_MS = 1500;
const TAKEOVER_MS = 8000;
/** For the sweep to hand on the rest of the runs, and later for the old worker to try its saves. */
const GRACE_MS = 1000;

export async function wakeDuringTakeover(world: World): Promise<void> {
  let made = 0;
  // Another fault can spoil a try, as by killing the worker.
  for (let tries = 0; tries < TRIES && made < TAKEOVERS; tries++) if (await overtake(world)) made++;
  if (made === 0) throw new Error("No run of a paused worker was taken over.");
}

/** Returns whether any request was overtaken. */
async function overtake({ fleet, model, observer }: World): Promise<boolean> {
  const [paused, woken] = [latch(), latch()];
  const held = new Map<string, ModelRequest>();
  const isOvertaken = () => [...held.values()].some(({ overtaken }) => overtaken);

  const before = fleet.workers.map((worker) => ({ worker, asked: worker.count("prompt_assembled") }));
  model.delay = (request, digest) => {
    held.set(digest, request);
    return paused.opened;
  };
  await observer.until(() => held.size > 0, TAKEOVER_MS);
  await observer.until(() => held.size >= ENOUGH_REQUESTS, GATHER_MS);
  const [busiest] = before
    .map(({ worker, asked }) => ({ worker, waiting: worker.count("prompt_assembled") - asked }))
    .sort((a, b) => b.waiting - a.waiting);

  await busiest?.worker.pause(async () => {
    model.delay = (_, digest) => {
      const first = held.get(digest);
      if (first) first.overtaken = true;
      return first && woken.opened;
    };
    paused.open();
    if (await observer.until(isOvertaken, TAKEOVER_MS)) await sleep(GRACE_MS);
    // A request that comes from here on may be the old worker's own.
    model.delay = undefined;
  });
  await sleep(GRACE_MS);
  woken.open();
  return isOvertaken();
}
