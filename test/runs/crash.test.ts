// Real processes, really killed.
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ANN, agentOf, latch, obedient, order } from "../support/deputy.ts";
import { spawnDeputy } from "../support/process.ts";
import { until } from "../support/until.ts";
import { scene, testCrashes } from "./crashes.ts";

describe("with the queue on Postgres", () => {
  testCrashes();
});

it("finds a turn whose wake-up was lost", async () => {
  const { stage, query, telegram } = await scene({});
  const gateway = await stage.launch("gateway");
  gateway.services.wakeups.wake = () => {};
  await stage.launch("worker");
  telegram.says(ANN, "hello");
  await telegram.sees(ANN, "Echo: hello");
  expect(await query("SELECT attempt FROM runs")).toEqual([{ attempt: 1 }]);
});

it("reports each child of a deep tree once, on one worker slot, however it is killed", async () => {
  const { stage, query, quiet, telegram, model } = await scene({}, { DEPUTY_WORKER_SLOTS: "1" });
  await stage.launch("gateway");
  const ask = (agent, request) => order("ask_agent", { agent, request });
  // A kill comes a few milliseconds after a request: during the reply, its save, the start of a child or its report.
  const kills = fc.sample(fc.record({ requests: fc.integer({ min: 1, max: 2 }), afterMs: fc.nat(60) }), {
    seed: 4,
    numRuns: 4,
  });
  let worker = spawnDeputy(stage.env, "--role", "worker");
  telegram.says(ANN, ask("b", ask("c", ask("d", "deepest"))));

  let killedMidway = 0;
  const ended = () => telegram.in(ANN).some(({ text }) => text.includes("deepest"));
  for (const { requests, afterMs } of kills) {
    const killed = latch();
    let left = requests;
    model.script = (request) => {
      if (--left === 0) setTimeout(() => void worker.end().then(killed.open), afterMs);
      return obedient(request);
    };
    await until(() => left <= 0 || ended(), 30_000);
    if (left > 0) break;
    await killed.opened;
    if (!ended()) killedMidway++;
    worker = spawnDeputy(stage.env, "--role", "worker");
  }
  model.script = obedient;
  await telegram.sees(ANN, "deepest", 30_000);
  await quiet();

  expect(killedMidway).toBeGreaterThan(0);
  expect(await query('SELECT "agentId", status FROM runs ORDER BY 1')).toEqual(
    ["a", "b", "c", "d"].map((agentId) => ({ agentId, status: "done" })),
  );
  for (const [parent, child] of ["ab", "bc", "cd"]) {
    const { text } = model.requests.findLast((request) => agentOf(request) === parent);
    expect(text.split(`${child} (subtask`)).toHaveLength(2);
  }
  expect(telegram.in(ANN).filter(({ text }) => text.includes("deepest"))).toHaveLength(1);
}, 120_000);
