// A pause by itself seldom tests the fence between attempts: by the time that its worker wakes, its runs have ended.
// So this holds the successor's replies back, until Postgres has had a save from the old worker that only the fence
// can refuse. A repeated request does not prove that there will be one: the first may be a dead worker's.
import { setTimeout as sleep } from "node:timers/promises";
import { latch } from "../support/deputy.ts";
import type { ModelRequest } from "./history.ts";
import { holdsReply } from "./words.ts";
import type { World } from "./world.ts";

const TRIES = 10;
const ENOUGH_REQUESTS = 8;
const GATHER_MS = 1500;
const TAKEOVER_MS = 8000;
/** For the sweep to hand on the rest of the runs. */
const GRACE_MS = 1000;
/** A save that has not come by then has met a dead connection, or will never be sent. */
const SAVE_MS = 3000;

export async function wakeDuringTakeover(world: World): Promise<void> {
  // Another fault can spoil a try, as by killing the worker.
  for (let tries = 0; tries < TRIES; tries++) if (await overtake(world)) return;
  throw new Error("No paused worker tried to save a run that was taken over.");
}

/** Whether the checker would see this reply if it were saved. A child's last may go unseen, and a `/stop` refuses saves too. */
function wouldShow({ history, saidAt }: World, { route, person, open }: ModelRequest): boolean {
  const askedAt = saidAt.get(open.at(-1) ?? "");
  if (route !== "direct" || askedAt === undefined) return false;
  return !history.said.some((said) => said.text === "/stop" && said.person === person && said.at >= askedAt);
}

/** Returns whether the fence was put to the test. */
async function overtake(world: World): Promise<boolean> {
  const { fleet, model, observer } = world;
  const [paused, woken] = [latch(), latch()];
  const held = new Map<string, ModelRequest>();
  const overtaken = () => [...held.values()].filter((request) => request.overtaken);

  const before = fleet.workers.map((worker) => ({ worker, asked: worker.count("prompt_assembled") }));
  model.delay = (request, digest) => {
    held.set(digest, request);
    return paused.opened;
  };
  await observer.until(() => held.size > 0, TAKEOVER_MS);
  await observer.until(() => held.size >= ENOUGH_REQUESTS, GATHER_MS);
  const { worker } = before
    .map(({ worker, asked }) => ({ worker, waiting: worker.count("prompt_assembled") - asked }))
    .reduce((busiest, other) => (other.waiting > busiest.waiting ? other : busiest));

  let saves: string[] = [];
  await worker.pause(async () => {
    model.delay = (_, digest) => {
      const first = held.get(digest);
      if (first) first.overtaken = true;
      return first && woken.opened;
    };
    paused.open();
    if (await observer.until(() => overtaken().length > 0, TAKEOVER_MS)) await sleep(GRACE_MS);
    // A request that comes from here on may be the old worker's own.
    model.delay = undefined;
    saves = worker.wiretap.listen(woken.opened);
  });
  const telling = () => overtaken().filter((request) => wouldShow(world, request));
  const tried = () => telling().some(({ serial }) => saves.some((save) => holdsReply(save, serial)));
  await observer.until(() => telling().length === 0 || tried(), SAVE_MS);
  woken.open();
  return tried();
}
