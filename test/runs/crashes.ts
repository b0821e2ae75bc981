import { expect, it } from "vitest";
import { sql } from "../support/database.ts";
import { ANN, BOSS, latch, obedient, order, startStage } from "../support/deputy.ts";
import { spawnDeputy } from "../support/process.ts";
import { until } from "../support/until.ts";

/** Sets the scene in this process, then leaves the work to others. */
export async function scene(tools, env = {}) {
  const stage = await startStage({ env });
  const git = await stage.connect("git", tools);
  const callers = Object.fromEntries(["team", "a", "b", "c"].map((id) => [id, { tools: "*" }]));
  for (const id of ["a", "b", "c", "d"]) await stage.agent({ id, allTools: true, callers });
  await stage.talkTo(ANN, "a");
  await stage.settled();
  await stage.stop();
  const query = (text) => sql(stage.env.DATABASE_URL, text);
  const quiet = () =>
    until(
      async () =>
        (
          await query(
            "SELECT FROM runs WHERE \"endedAt\" IS NULL UNION ALL SELECT FROM outbox WHERE status = 'pending'",
          )
        ).length === 0,
    );
  return { stage, git, query, quiet, telegram: stage.telegram, model: stage.model };
}

export function testCrashes(queueSettings = async () => ({})) {
  it("an approval survives kill -9, and so does a turn that was at the model", async () => {
    const { stage, git, quiet, telegram, model } = await scene({ merge: () => "merged" }, await queueSettings());
    const first = spawnDeputy(stage.env);
    telegram.says(ANN, order("git_merge", { id: 7 }));
    const card = await telegram.sees(BOSS, "Approval needed", 30_000);
    model.script = () => ({ hang: true });
    telegram.says(BOSS, "hello");
    await until(() => model.requests.length === 2);
    await first.end();

    model.script = obedient;
    spawnDeputy(stage.env);
    await telegram.sees(BOSS, "Echo: hello", 30_000);
    await telegram.taps(BOSS, card, "Approve");
    await quiet();
    expect(git.calls).toEqual([{ name: "merge", args: { id: 7 } }]);
    expect(telegram.in(ANN).filter(({ text }) => text.includes("merged"))).toHaveLength(1);
    expect(telegram.in(BOSS).filter(({ text }) => text.includes("Echo"))).toHaveLength(1);
  });

  it("a worker paused just after a tool's effect does not repeat it, and brings its outcome once it wakes", async () => {
    const answering = latch();
    const { stage, git, query, quiet, telegram } = await scene(
      { merge: () => answering.opened.then(() => "merged") },
      await queueSettings(),
    );
    await stage.launch("gateway");
    const stalled = spawnDeputy(stage.env, "--role", "worker");
    telegram.says(ANN, order("git_merge"));
    await telegram.taps(BOSS, await telegram.sees(BOSS, "Approval needed", 30_000), "Approve");
    await until(() => git.calls.length);
    stalled.pause();
    answering.open();

    await stage.launch("worker");
    await telegram.sees(ANN, "Heard: Outcome unknown");
    await telegram.sees(BOSS, "outcome unknown");
    await quiet();
    const stored = () => query("SELECT seq, body::text FROM entries ORDER BY seq");
    const before = await stored();
    stalled.resume();
    await telegram.sees(ANN, "The outcome of git_merge is known after all. It went through.");
    await telegram.sees(BOSS, "Approved by Boss. Done.");
    await stalled.end("SIGTERM");
    expect(await stored()).toEqual(before);
    expect(git.calls).toHaveLength(1);
  });
}
