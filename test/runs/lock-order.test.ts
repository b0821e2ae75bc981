import { expect, it } from "vitest";
import { withConnection } from "../../src/db/connection.ts";
import { sql } from "../support/database.ts";
import { ANN, agentOf, latch, obedient, order, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

it("lets a parent save its step while its child is ending, without a deadlock", async () => {
  const working = latch();
  const stage = await startStage({
    script: (request) => (agentOf(request) === "b" ? working.opened.then(() => "Four rows.") : obedient(request)),
  });
  await stage.agent({ id: "b", callers: { team: { tools: [] } } });
  stage.telegram.says(ANN, order("ask_agent", { agent: "b", request: "count" }));
  await until(async () => stage.model.requests.length === 2 && stage.db.run.count({ where: { status: "waiting" } }));

  // The locks of a save, in its order, with the child's ending between them.
  const url = stage.env.DATABASE_URL;
  await withConnection(url, async (parent) => {
    await parent.query(`BEGIN; SELECT FROM runs WHERE "parentId" IS NULL FOR NO KEY UPDATE`);
    working.open();
    const blocked = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'";
    await until(async () => (await sql(url, blocked)).length);
    await expect(parent.query("SELECT FROM tallies FOR UPDATE NOWAIT")).resolves.toMatchObject({ rowCount: 2 });
  });
  await stage.telegram.sees(ANN, "Four rows.");
});
