import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { emptyDatabase, sql, tempFolder } from "../support/database.ts";
import { API_TOKEN, order, type Stage, startStage } from "../support/deputy.ts";
import { run } from "./command.ts";

const beside = (stage: Stage) => ({ ...stage.env, DEPUTY_PORT: new URL(stage.url).port });

describe("deputy chat, piped", () => {
  it("prints each answer, taps by number, and lets no escape through", async () => {
    const stage = await startStage();
    const git = await stage.connect("git", { merge: () => "merged \x1b[2J\x9b7" });
    await stage.agent({ id: "release", tools: ["git_*"] });
    const input = `hello\n/agent release\n${order("git_merge")}\n/1\n`;
    const { code, stdout } = await run(["chat"], beside(stage), { input });
    expect(stdout).toMatch(/^Echo: hello\n.*\/1 Approve.*Heard: .*merged/s);
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
    expect([code, git.calls.length]).toEqual([0, 1]);
  });

  it("runs a Deputy of its own if none answers, and makes the first owner", async () => {
    const stage = await startStage({ people: false });
    await stage.stop();
    expect(await run(["chat"], stage.env, { input: "hello" })).toMatchObject({ code: 0, stdout: "Echo: hello\n" });
    expect(await sql(stage.env.DATABASE_URL, "SELECT role::text FROM people")).toEqual([{ role: "owner" }]);
  });
});

describe("deputy import and export", () => {
  it("saves nothing if any file is wrong, gives skills to the agents named, and takes back what export printed", async () => {
    const stage = await startStage();
    const cwd = tempFolder();
    const profile = { id: "release", label: "Rélease", tools: ["no_such_tool"] };
    writeFileSync(join(cwd, "good.json"), JSON.stringify(profile));
    writeFileSync(join(cwd, "bad.json"), JSON.stringify([{ id: "other" }]));
    const refused = await run(["import", "good.json", "bad.json"], stage.env, { cwd });
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("bad.json: 0.label") });
    expect((await stage.api("GET", "/api/agents/release")).status).toBe(404);

    mkdirSync(join(cwd, "skills/report"), { recursive: true });
    writeFileSync(join(cwd, "skills/report/SKILL.md"), "---\ndescription: On Fridays\n---\nRun `python report.py`.");
    const imported = await run(["import", "skills", "good.json", "--agent", "release"], stage.env, { cwd });
    expect(imported.stdout).toMatch(
      /Created release\.\nCreated the skill report, for release\.\n.*shell.*\n.*no_such_tool/,
    );
    const { body: skill } = await stage.api("GET", "/api/skills/report");
    expect(skill).toMatchObject({ status: "approved", agents: ["release"] });

    const { stdout } = await run(["export", "release"], stage.env);
    expect(JSON.parse(stdout)).toMatchObject(profile);
    expect((await run(["import", "-"], stage.env, { input: stdout })).stdout).toContain("Replaced release.");
  });
});

describe("deputy doctor", () => {
  it("passes a sound install, and fails one with faults, naming each", async () => {
    const stage = await startStage();
    const git = await stage.connect("git", { merge: () => "merged" });
    const sound = await run(["doctor"], beside(stage));
    expect(sound).toMatchObject({ code: 0, stdout: expect.stringContaining("No risky rows") });

    await git.close();
    await stage.api("PATCH", "/api/settings", { limits: { dailyUsd: 10 } });
    await stage.agent({
      id: "release",
      model: "claude/unheard-of",
      tools: ["git_*", "typo"],
      callers: { team: { tools: "*" }, "team:zed": { tools: [] } },
    });
    const { code, stdout } = await run(["doctor"], {
      ...beside(stage),
      TELEGRAM_BOT_TOKEN: "1:wrong",
      ANTHROPIC_API_KEY: "sk-wrong",
    });
    expect(code).toBe(1);
    expect(stdout).toMatch(/fault .*TELEGRAM_BOT_TOKEN.*\n +Fix: .*fault +git: .*fault .*ANTHROPIC_API_KEY/s);
    expect(stdout).toMatch(/gives "team" irreversible tools: git_merge.*"team:zed", which names nobody.*"typo"/s);
    expect(stdout).toContain("claude/unheard-of has no price");
    expect(stdout).not.toMatch(/1:wrong|sk-wrong/);
  });
});

describe("deputy backup, restore and audit", () => {
  it("moves a running install to another database, whose audit still verifies", async () => {
    const stage = await startStage();
    await stage.advance(0);
    const file = join(tempFolder(), "copy.backup");
    // As from a scheduler that was given the database and nothing else.
    const { DATABASE_URL } = stage.env;
    expect((await run(["backup", file], { DATABASE_URL, DEPUTY_HOME: tempFolder() })).stderr).toContain(
      "Backing up 100%",
    );

    const moved = { ...stage.env, DATABASE_URL: await emptyDatabase() };
    expect((await run(["audit", "verify"], moved)).stderr).toContain("never run here");
    expect((await run(["restore", file], moved)).code).toBe(0);
    expect(await run(["restore", file], moved)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--overwrite"),
    });
    expect((await run(["audit", "verify"], moved)).stdout).toContain("intact");
    const { stdout } = await run(["audit", "export", "--type", "person_added"], moved);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).detail.id),
    ).toEqual(["boss", "ann", "bob"]);

    await sql(moved.DATABASE_URL, "UPDATE audit SET person = 'ann' WHERE position = 1");
    expect(await run(["audit", "verify"], moved)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("altered"),
    });
  });
});

it("prints the API token", async () => {
  const { stdout } = await run(["token"], { DEPUTY_HOME: tempFolder(), DEPUTY_API_TOKEN: API_TOKEN });
  expect(stdout).toBe(`${API_TOKEN}\n`);
});
