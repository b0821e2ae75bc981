import { test } from "vitest";
import { type Install, startInstall } from "./harness/install.ts";
import { idleCpu, median, newSessions, series, turns, warmUp } from "./harness/measure.ts";
import { addMembers, copyRow } from "./harness/seed.ts";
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
  "/api/console/audit-types",
  "/api/usage?days=30",
  "/api/people",
  "/api/agents",
  "/metrics",
];

/** Grows the install from one number of people to another. Everything else is in proportion. */
async function grow(install: Install, from: number, to: number): Promise<void> {
  const span = (each: number): [number, number] => [Math.ceil(from * each) + 1, to * each];
  const key = (name: string, number = "n") => `'${name}-' || lpad((${number})::text, 7, '0')`;
  const ago = (each: number) => `now() - interval '20 days' + n * interval '${200 / each} seconds' / 2`;
  const ofRun = { root: "'person:m' || (n + 9) / 10", createdAt: ago(10) };
  const sessionId = key("session", "(n + 9) / 10");

  await addMembers(install, to, Math.max(from, 20) + 1);
  // One shared agent in fifty is open to the team, so the list of peers has to be looked for.
  await copyRow(install, "agents", "id = 'griffin'", span(0.1), {
    id: "'shared-' || n",
    personId: "NULL",
    callers: `CASE WHEN n % 50 = 0 THEN callers ELSE callers - 'team' END`,
  });
  await copyRow(install, "sessions", "true", span(1), {
    id: key("session"),
    root: "'person:m' || n",
    current: "false",
  });
  await copyRow(install, "runs", "status = 'done'", span(10), {
    ...ofRun,
    id: key("run"),
    treeId: key("run"),
    sessionId,
  });
  await copyRow(install, "entries", "true", span(10), { sessionId, seq: "n", runId: key("run") });
  await copyRow(install, "usage", "true", span(10), { ...ofRun, runId: key("run") });
  await copyRow(install, "outbox", "status = 'sent'", span(10), { chat: "(n + 9) / 10" });
  await copyRow(install, "receipts", "true", span(10), { key: key("receipt") });
  // They count as sealed, below the start of the real chain.
  await copyRow(install, "audit", "type = 'run_ended'", span(100), {
    person: "'m' || (n + 99) / 100",
    session: key("session", "(n + 99) / 100"),
    runId: key("run", "(n + 9) / 10"),
    createdAt: ago(100),
    position: "n - 10000000",
  });
}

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
    const { results } = await series(install, 5, async () => {
      const began = performance.now();
      await install.api("GET", path);
      return performance.now() - began;
    });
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
