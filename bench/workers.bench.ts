import { spawnSync } from "node:child_process";
import { test } from "vitest";
import { startRedis } from "../test/support/redis.ts";
import { startInstall } from "./harness/install.ts";
import { burst, slowly } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const MODEL_MS = 1000;
/** Each slot gets this many turns. */
const ROUNDS = 2;
const noRedis = spawnSync("redis-server", ["--version"]).status !== 0;

test.skipIf(noRedis)("workers", async () => {
  const redis = await startRedis();
  const install = await startInstall({ REDIS_URL: redis.url }, "gateway");
  await addMembers(install, 4 * 50 * ROUNDS);

  const rows = [];
  for (const slots of [5, 50]) {
    const workers = [];
    for (const count of [1, 2, 4]) {
      while (workers.length < count) workers.push(install.launch("worker", { DEPUTY_WORKER_SLOTS: String(slots) }));
      await Promise.all(workers);
      await burst(install, count * 10);
      const users = count * slots * ROUNDS;
      const { lastMs, cpuMs } = await burst(install, users, slowly(MODEL_MS));
      rows.push([count, slots, (count * slots * 1000) / MODEL_MS, (users * 1000) / lastMs, cpuMs]);
    }
    await Promise.all(workers.map(async (worker) => (await worker).end("SIGTERM")));
  }
  printTable(
    "Worker processes on Redis, with a model that takes 1 s",
    ["Workers", "Slots each", "Turns a second that the slots allow", "Turns a second", "CPU a turn, ms"],
    rows,
  );
});
