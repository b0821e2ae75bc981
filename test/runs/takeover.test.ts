// The test takes a run over itself, so that the old worker's next write comes at exactly the worst moment.
import { expect, it } from "vitest";
import { withConnection } from "../../src/db/connection.ts";
import { sql } from "../support/database.ts";
import { ANN, latch, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

/** As by a worker that claims the run and then dies, so that a third attempt soon follows. */
const TAKE_OVER = `UPDATE runs SET attempt = attempt + 1, "dueAt" = now() WHERE status = 'running'`;
const BLOCKED = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";

/** Lets the old worker go on before the takeover commits, so that no heartbeat can warn it ahead of its save. */
function takeOver(url: string, letGo: () => void): Promise<void> {
  return withConnection(url, async (client) => {
    await client.query(`BEGIN; ${TAKE_OVER}`);
    letGo();
    await until(async () => (await sql(url, BLOCKED)).length);
    await client.query("COMMIT");
  });
}

it("saves nothing of a worker that wakes while its run is running elsewhere", async () => {
  const stale = latch();
  const { model, telegram, env, settled } = await startStage({ script: () => stale.opened.then(() => "stale") });
  telegram.says(ANN, "hello");
  await until(() => model.requests.length);
  model.script = () => "fresh";

  await takeOver(env.DATABASE_URL, stale.open);
  await settled();
  expect(telegram.in(ANN).map(({ text }) => text)).toEqual(["fresh"]);
});

it("reports a write that had left, which is not made again", async () => {
  const answering = latch();
  const stage = await startStage();
  const git = await stage.connect("git", {
    tag: { destructive: false, run: () => answering.opened.then(() => "tagged") },
  });
  await stage.agent({ id: "desk", allTools: true, callers: { team: { tools: "*" } } });
  await stage.talkTo(ANN, "desk");
  stage.telegram.says(ANN, order("git_tag"));
  await until(() => git.calls.length);

  await takeOver(stage.env.DATABASE_URL, answering.open);
  await stage.settled();
  expect(git.calls).toHaveLength(1);
  await stage.telegram.sees(ANN, /Heard: .*tagged/s);
});
