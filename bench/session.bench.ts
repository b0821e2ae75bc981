import { test } from "vitest";
import { startInstall } from "./harness/install.ts";
import { onTelegram, turns, warmUp } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable, times } from "./harness/table.ts";

test("session", async () => {
  const install = await startInstall();
  await addMembers(install, 20);
  await warmUp(install);

  const say = onTelegram(install, 1);
  const measure = async (upTo: number) => ({
    upTo,
    ...(await turns(install, 25, { say })),
    bytes: JSON.stringify(install.model.requests.splice(0).at(-1)?.body).length,
  });
  const first = await measure(25);
  const later = [await measure(50)];
  await turns(install, 425, { say });
  later.push(await measure(500));

  printTable(
    "One long session",
    ["Turns", "Request, kB", "To model p50, ms", "CPU a turn, ms"],
    [first, ...later].map(({ upTo, bytes, modelMs, cpuMs }) => [
      `${upTo - 24} to ${upTo}`,
      bytes / 1000,
      times(modelMs, first.modelMs),
      times(cpuMs, first.cpuMs),
    ]),
  );
});
