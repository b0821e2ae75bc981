import { setTimeout as sleep } from "node:timers/promises";
import { approve } from "./approvers.ts";
import { faultsWith } from "./faults.ts";
import type { Fleet, Queue } from "./fleet.ts";
import type { History } from "./history.ts";
import { live } from "./people.ts";
import { drawSchedule, inject } from "./schedule.ts";
import { PATIENCE_MS } from "./words.ts";
import { startWorld } from "./world.ts";

export interface Size {
  /** At least this many, commands and taps aside. */
  messages: number;
  /** One of each kind, unless given. */
  faults?: number;
  people: number;
  seed: number;
}

export interface Outcome {
  history: History;
  /** The name of each fault that was injected. */
  faults: string[];
  /** Of each process that ran. They are for whoever looks into a failure, and the checker never sees them. */
  logs: Record<string, unknown>[][];
  seconds: number;
}

const UNFINISHED = `SELECT FROM runs WHERE "endedAt" IS NULL
  UNION ALL SELECT FROM outbox WHERE status = 'pending'
  UNION ALL SELECT FROM jobs WHERE "nextAt" IS NOT NULL`;
/** Previews are cleared away in the background. */
const QUIET_MS = 2000;

export async function faultRun(
  { messages, faults, people, seed }: Size,
  queue: Queue,
  report: (progress: string) => void,
): Promise<Outcome> {
  const world = await startWorld(people, seed, queue);
  const { fleet, history } = world;
  const began = Date.now();
  const kinds = faultsWith(queue);
  const schedule = drawSchedule(kinds, faults ?? kinds.length, seed);
  const approvers = approve(world);

  // People go on until the last fault is over.
  let injecting = true;
  await Promise.all([
    inject(world, schedule, messages, report).finally(() => (injecting = false)),
    ...world.actors.map((actor) => live(world, actor, () => !injecting && world.saidAt.size >= messages)),
  ]);
  await quiet(fleet);
  await approvers.finished();
  await Promise.all(fleet.members.map((member) => member.checkAlive()));

  await world.observer.finish();
  const audit = await fleet.api("GET", "/api/audit/export");
  history.audit = audit.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  return {
    history,
    faults: schedule.map(({ name }) => name),
    logs: fleet.members.flatMap(({ logs }) => logs),
    seconds: (Date.now() - began) / 1000,
  };
}

/** The database only says when to stop waiting. What is stuck by then is for the checker to find. */
async function quiet(fleet: Fleet): Promise<void> {
  const began = Date.now();
  let busyAt = began;
  while (Date.now() - busyAt < QUIET_MS && busyAt - began < PATIENCE_MS) {
    if ((await fleet.query(UNFINISHED))?.length !== 0) busyAt = Date.now();
    await sleep(250);
  }
}
