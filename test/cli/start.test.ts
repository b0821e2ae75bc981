import { describe, expect, it, onTestFinished } from "vitest";
import { freshDatabase, tempFolder } from "../support/database.ts";
import { ANN, API_TOKEN, BOSS, latch, obedient, order } from "../support/deputy.ts";
import { startMcp } from "../support/mcp.ts";
import { type Script, startModel } from "../support/model.ts";
import { startTelegram } from "../support/telegram.ts";
import { launch, run } from "./command.ts";

async function standIns(script: Script = obedient) {
  const [telegram, model] = await Promise.all([startTelegram(), startModel(script)]);
  for (const server of [telegram, model]) onTestFinished(() => server.close());
  const own = { DEPUTY_HOME: tempFolder(), DEPUTY_PORT: "0", DEPUTY_API_TOKEN: API_TOKEN };
  return { telegram, env: { ...own, ...telegram.env, ...model.env } };
}

async function startAndJoin({ telegram, env }: Awaited<ReturnType<typeof standIns>>, extra = {}) {
  const deputy = launch(["start"], { ...env, ...extra });
  const link = new URL((await deputy.logged("owner_invitation")).join ?? "");
  telegram.says(BOSS, `/start ${link.searchParams.get("start")}`);
  await telegram.sees(BOSS, "an owner");
  return deputy;
}

describe("deputy start", () => {
  it("runs the main job on its embedded database, through a kill", async () => {
    const stage = await standIns();
    const { telegram, env } = stage;
    const git = await startMcp({ merge: () => "merged 7" });
    onTestFinished(() => git.close());
    const first = await startAndJoin(stage);
    const { url = "" } = await first.logged("started");
    for (const [path, body] of Object.entries({
      people: { id: "ann", name: "Ann", role: "member", telegramId: ANN },
      connections: { id: "git", url: git.url },
      agents: { id: "release", label: "Release", tools: ["git_*"], callers: { team: { tools: ["git_merge"] } } },
    })) {
      const headers = { authorization: `Bearer ${API_TOKEN}` };
      expect((await fetch(`${url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).status).toBe(
        201,
      );
    }
    telegram.says(ANN, "/agent release");
    telegram.says(ANN, order("git_merge"));
    const card = await telegram.sees(BOSS, "Approval needed");
    first.child.kill("SIGKILL");
    await first.ended;

    const second = launch(["start"], env);
    await second.logged("started");
    await telegram.taps(BOSS, card, "Approve");
    await telegram.sees(ANN, "merged 7");
    expect(git.calls).toHaveLength(1);
    expect(second.logs().map(({ event }) => event)).not.toContain("owner_invitation");
  }, 120_000);

  it("lets a running turn finish on SIGTERM, unless the signal comes twice", async () => {
    let [asked, held] = [latch(), latch()];
    const stage = await standIns(async () => {
      asked.open();
      await held.opened;
      return "Finished.";
    });
    const database = { DATABASE_URL: await freshDatabase() };
    const patient = await startAndJoin(stage, database);
    stage.telegram.says(BOSS, "one");
    await asked.opened;
    patient.child.kill("SIGTERM");
    await patient.logged("stopping");
    held.open();
    expect((await patient.ended).code).toBe(0);
    await stage.telegram.sees(BOSS, "Finished.");

    [asked, held] = [latch(), latch()];
    const hurried = launch(["start"], { ...stage.env, ...database });
    stage.telegram.says(BOSS, "two");
    await asked.opened;
    hurried.child.kill("SIGTERM");
    await hurried.logged("stopping");
    hurried.child.kill("SIGTERM");
    expect((await hurried.ended).code).toBe(143);
    held.open();
  }, 120_000);

  it("starts without a model or a reachable messenger, and says what is missing and how to join", async () => {
    const { telegram, env } = await standIns();
    await telegram.close();
    const bare = { ...env, ANTHROPIC_API_KEY: "", ANTHROPIC_BASE_URL: "", DATABASE_URL: await freshDatabase() };
    const deputy = launch(["start"], bare);
    expect((await deputy.logged("not_configured")).fix).toContain("ANTHROPIC_API_KEY");
    expect((await deputy.logged("owner_invitation")).join).toMatch(/\/start \w{32}$/);
  });

  it("names a bad setting in one line", async () => {
    const { code, stderr } = await run(["start"], { DEPUTY_HOME: tempFolder(), DEPUTY_PORT: "high" });
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringMatching(/^deputy: DEPUTY_PORT: .*\n$/) });
  });
});
