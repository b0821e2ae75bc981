import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { OWNER, startInstall } from "./harness/install.ts";
import {
  burst,
  median,
  onTelegram,
  percentile,
  promptBytes,
  range,
  slowly,
  turns,
  warmUp,
  withPeak,
} from "./harness/measure.ts";
import { crash, restartMs } from "./harness/restarts.ts";
import { addMembers } from "./harness/seed.ts";
import { figure, printTable } from "./harness/table.ts";
import { connectGit } from "./harness/tools.ts";

/** Long enough for the pool to let go of its connections. */
const REST_MS = 6000;

const spread = (values: number[]) => `${figure(median(values))} / ${figure(percentile(values, 0.95))} ms`;

test("turn", async () => {
  const install = await startInstall();
  await addMembers(install, 1000);
  const prompt = { member: await promptBytes(install, 1), owner: await promptBytes(install, OWNER) };

  const startMs = await restartMs(install);
  await sleep(REST_MS);
  const idleMib = install.mib();

  await warmUp(install);
  const plain = await turns(install, 200);
  const bursts = [];
  for (const users of [100, 1000]) {
    const { reply, lastMs, cpuMs, peakMib } = await withPeak(install, () => burst(install, users, slowly(1000)));
    bursts.push([users, median(reply), lastMs, cpuMs, peakMib]);
  }

  const recoveries = [];
  for (const users of [20, 200]) {
    const { lastMs } = await crash(install, users, 120_000);
    if (Number.isNaN(lastMs)) throw new Error(`After kill -9, some of ${users} messages were never answered.`);
    recoveries.push([`After kill -9, ${users} messages in flight all answered`, `${figure(lastMs)} ms`]);
  }

  const before = await turns(install, 40, { say: onTelegram(install, OWNER) });
  await connectGit(install, Object.fromEntries(range(500).map((n) => [`tool${n}`, () => "done"])));
  const crowded = await promptBytes(install, OWNER);
  const after = await turns(install, 40, { say: onTelegram(install, OWNER) });

  printTable(
    "The plain turn, on Telegram",
    ["Measure", "Figure"],
    [
      ["Message to model, p50 / p95", spread(plain.model)],
      ["Message to reply, p50 / p95", spread(plain.reply)],
      ["CPU a turn", `${figure(plain.cpuMs)} ms`],
      ["Memory, idle after a start and one reply", `${figure(idleMib)} MiB`],
      ["Start to first reply, Postgres's start included", `${figure(startMs)} ms`],
      ...recoveries,
      ["System prompt and tools, a member", `${figure(prompt.member)} bytes`],
      ["System prompt and tools, an owner", `${figure(prompt.owner)} bytes`],
      ["System prompt and tools, an owner with 500 connected tools", `${figure(crowded)} bytes`],
      [
        "An owner's message to model, without and with them",
        `${figure(before.modelMs)} and ${figure(after.modelMs)} ms`,
      ],
    ],
  );
  printTable(
    "Users at once, with a model that takes 1 s",
    ["Users", "Reply p50, ms", "All answered, ms", "CPU a turn, ms", "Peak, MiB"],
    bursts,
  );
});
