import type { Fault } from "./faults.ts";
import { seeded } from "./random.ts";
import type { World } from "./world.ts";

/** Every kind once, and then each by its weight. */
export function drawSchedule(kinds: Fault[], count: number, seed: number): Fault[] {
  const random = seeded(seed, "schedule");
  const weighted = kinds.flatMap((fault) => Array.from({ length: fault.weight ?? 1 }, () => fault));
  const schedule = random.shuffle(kinds);
  while (schedule.length < count) schedule.push(...random.shuffle(weighted));
  return schedule.slice(0, count);
}

/** Spaced by messages rather than by time, so that a slow machine gets the same run. Faults on different things overlap. */
export async function inject(world: World, schedule: Fault[], messages: number, report: (progress: string) => void) {
  const lines = new Map<string | number, Promise<unknown>>();
  for (const [index, fault] of schedule.entries()) {
    const due = ((index + 1) * messages) / (schedule.length + 2);
    await world.observer.until(() => world.saidAt.size >= due, Number.POSITIVE_INFINITY);
    report(`${new Date().toISOString()}  ${world.saidAt.size} messages, fault ${index + 1}: ${fault.name}`);
    const things = fault.on ?? [index];
    const earlier = Promise.all(things.flatMap((thing) => lines.get(thing) ?? []));
    const injected = earlier.then(() => fault.inject(world, seeded(world.seed, `${index}`)));
    // It is awaited below.
    injected.catch(() => {});
    for (const thing of things) lines.set(thing, injected);
  }
  await Promise.all(lines.values());
}
