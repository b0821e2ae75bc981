import { test } from "vitest";
import { until } from "../test/support/until.ts";
import { OWNER, startInstall } from "./harness/install.ts";
import { idleCpu, newSessions, range, turns, warmUp } from "./harness/measure.ts";
import { addMembers, copyRow } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

/** These come through the gate. The rest are copies of one of them. */
const ASKED = 100;

test("parked", async () => {
  const install = await startInstall();
  const { api, sql, telegram, dialogue } = install;
  await addMembers(install, 20 + ASKED);
  await api("POST", "/api/policies", {
    id: "ask",
    scope: "company",
    tools: ["files_list"],
    effect: "ask",
    reason: "Ask.",
  });
  await warmUp(install);

  async function measure() {
    await newSessions(install);
    const { replyMs, cpuMs } = await turns(install, 60);
    const idle = await idleCpu(install, 2);
    const [counts] = await sql(`SELECT
      (SELECT count(*)::int FROM approvals WHERE status = 'pending') AS parked,
      (SELECT count(*)::int FROM runs WHERE status IN ('queued', 'running')) AS working`);
    return [Number(counts?.parked), Number(counts?.working), install.mib(), idle, replyMs, cpuMs];
  }
  const rows = [await measure()];

  for (const n of range(ASKED))
    telegram.says(20 + n, dialogue.compose(() => ({ calls: [{ name: "files_list" }] })).text);
  await until(() => telegram.in(OWNER).length >= ASKED, 60_000);
  rows.push(await measure());

  const id = "'parked-' || n";
  for (const span of [
    [ASKED + 1, 1000],
    [1001, 10_000],
  ] satisfies [number, number][]) {
    await copyRow(install, "sessions", "true", span, { id, current: "false" });
    await copyRow(install, "runs", "status = 'waiting'", span, { id, treeId: id, sessionId: id });
    await copyRow(install, "calls", "status = 'waiting'", span, { id, runId: id });
    await copyRow(install, "approvals", "true", span, { id, runId: id, sessionId: id });
    rows.push(await measure());
  }

  printTable(
    `Parked approvals: ${ASKED} asked for, the rest copied in the database`,
    ["Parked", "Runs at work", "Memory, MiB", "Idle CPU, ms a second", "Another's reply p50, ms", "CPU a turn, ms"],
    rows,
  );
});
