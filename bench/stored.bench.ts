import { test } from "vitest";
import { startInstall } from "./harness/install.ts";
import { idleCpu, median, newSessions, series, timed, turns, warmUp } from "./harness/measure.ts";
import { addMembers, grow } from "./harness/seed.ts";
import { printTable, times } from "./harness/table.ts";

const CONSOLE_CALLS = [
  "/api/console/work",
  "/api/console/agents",
  "/api/runs",
  "/api/runs?status=failed",
  "/api/runs?person=m7",
  "/api/runs?agent=shared-7",
  "/api/runs/run-0000007",
  "/api/audit",
  "/api/audit?person=m7",
  "/api/audit?about=shared-7",
  "/api/console/audit-types",
  "/api/usage?days=30",
  "/api/people",
  "/api/agents",
  "/metrics",
];

test("stored", async () => {
  const install = await startInstall();
  await addMembers(install, 20);
  await warmUp(install);
  // Statistics change only when this case says so.
  await install.sql("ALTER SYSTEM SET autovacuum = off");
  await install.sql("SELECT pg_reload_conf()");
  await install.sql("ANALYZE");

  async function measure(name: string) {
    await newSessions(install);
    await turns(install, 20);
    return { name, ...(await turns(install, 80)), idle: await idleCpu(install, 2) };
  }
  async function callMs(path: string): Promise<number> {
    const { results } = await series(install, 5, () => timed(() => install.api("GET", path)));
    return median(results);
  }

  const empty = await measure("20 people");
  const sizes = [empty];
  const calls: (string | number)[][] = CONSOLE_CALLS.map((path) => [`\`${path}\``]);
  for (const [from, to, name] of [
    [0, 1000, "1,000 people, 100 shared agents, 10,000 runs, 100,000 audit events"],
    [1000, 10_000, "10,000 people, 1,000 shared agents, 100,000 runs, 1,000,000 audit events"],
  ] as const) {
    await grow(install, from, to);
    if (from === 0) sizes.push(await measure("The next row, before Postgres has renewed its statistics"));
    await install.sql("VACUUM ANALYZE");
    sizes.push(await measure(name));
    for (const [index, path] of CONSOLE_CALLS.entries()) calls[index]?.push(await callMs(path));
  }

  printTable(
    "A turn on a full install",
    ["Stored", "To reply p50, ms", "CPU a turn, ms", "Idle CPU, ms a second"],
    sizes.map(({ name, replyMs, cpuMs, idle }) => [
      name,
      times(replyMs, empty.replyMs),
      times(cpuMs, empty.cpuMs),
      idle,
    ]),
  );
  printTable("The console's calls on those installs, p50 in ms", ["Call", "10,000 runs", "100,000 runs"], calls);
});
