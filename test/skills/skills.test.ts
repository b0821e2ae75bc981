import { strToU8, zipSync } from "fflate";
import { expect, it } from "vitest";
import { say, textOf } from "../support/conversation.ts";
import { ANN, API_TOKEN, BOB, BOSS, order, type Stage, startStage } from "../support/deputy.ts";
import { useTool } from "../support/use-tool.ts";

const REPORT = { name: "report", description: "WHEN-MARK", body: "BODY-MARK", files: { "ref/a.md": "FILE-MARK" } };
const readAs = (stage: Stage, who: number, args: object = {}) =>
  useTool(stage, who, "skill_read", { name: "report", ...args });
const promptOf = async (stage: Stage, who: number) => (await say(stage, who, "hello"))[0]?.system;

it("lists a skill for its agents' callers, and loads the rest on demand", async () => {
  const stage = await startStage();
  const made = await stage.api("POST", "/api/skills", { ...REPORT, agents: ["ann-agent"] });
  expect(made).toMatchObject({ status: 201, body: { ...REPORT, status: "approved" } });
  const first = textOf(await say(stage, ANN, "BODY-MARK?".toLowerCase()));
  expect(first).toContain("- report: WHEN-MARK");
  expect(first).toContain("skill_read and follow it");
  expect(first).not.toContain("BODY-MARK");
  expect(await readAs(stage, ANN)).toMatch(/ref\/a\.md.*BODY-MARK/s);
  expect(await readAs(stage, ANN, { path: "./ref/a.md" })).toBe("FILE-MARK");
  expect(await readAs(stage, ANN, { path: "constructor" })).toContain("It has: SKILL.md, ref/a.md");
  expect(await promptOf(stage, BOB)).not.toContain("WHEN-MARK");
  expect(await readAs(stage, BOB)).toContain("There is no skill");

  expect((await stage.api("POST", "/api/skills", { ...made.body, agents: ["*"] })).status).toBe(200);
  expect(await readAs(stage, BOB)).toContain("BODY-MARK");
  await stage.api("PATCH", "/api/agents/bob-agent", { tools: ["files_read"] });
  expect(await promptOf(stage, BOB)).not.toContain("WHEN-MARK");
  expect((await stage.api("GET", "/api/knowledge")).body.notes).toEqual([]);
  expect((await stage.api("DELETE", "/api/skills/report")).status).toBe(204);
  expect(await readAs(stage, ANN)).toContain("There is no skill");
});

it("shares what someone saves from chat only as an owner approved it", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  const save = (body: string, skill: string) => order("knowledge_write", { title: "Report", body, skill });
  await say(stage, ANN, save("BODY-MARK", "WHEN-MARK"));
  await telegram.sees(ANN, "Skill saved");
  expect(await promptOf(stage, ANN)).not.toContain("WHEN-MARK");
  expect(await readAs(stage, ANN)).toContain("There is no skill");
  await telegram.taps(BOSS, await telegram.sees(BOSS, /Skill to review.*ann-agent.*WHEN-MARK.*BODY-MARK/s), "Approve");
  expect(await readAs(stage, ANN)).toBe("BODY-MARK");

  await say(stage, ANN, save("BODY-MARK", "SWAPPED"));
  expect(await promptOf(stage, ANN)).toContain("report: WHEN-MARK");
  expect((await stage.api("GET", "/api/console/work")).body.toReview).toMatchObject({ notes: 0, skills: 1 });
  expect((await stage.api("POST", "/api/skills/report/review", { approved: true, revision: 1 })).status).toBe(409);
  await stage.api("POST", "/api/skills/report/review", { approved: true, revision: 2 });
  expect(await promptOf(stage, ANN)).toContain("report: SWAPPED");
  expect(textOf(await say(stage, BOB, save("mine", "now")))).toContain("Someone else has a skill named report");
});

it("tells the model what became of a skill that it saved", async () => {
  const stage = await startStage();
  const save = (who: number, skill?: string) =>
    useTool(stage, who, "knowledge_write", { title: "Report", body: "BODY-MARK", skill });
  expect(await save(ANN, "WHEN-MARK")).toMatch(/skill report, for ann-agent.*Nobody can load/);
  expect(await save(ANN)).toMatch(/as a note.*skill report is unchanged/);
  await stage.api("POST", "/api/skills/report/review", { approved: false });
  expect(await save(ANN, "WHEN-MARK")).toBe("That skill exists already, and is denied.");
  // No owner can see a denied skill, or delete it, so it must not keep its name.
  expect(await save(BOB, "WHEN-MARK")).toContain("skill report, for bob-agent");
});

it("sends a review card to an owner who has just imported many skills", async () => {
  const stage = await startStage();
  for (let n = 0; n < 10; n++) await stage.api("POST", "/api/skills", { ...REPORT, name: `s${n}` });
  const result = await useTool(stage, BOSS, "knowledge_write", { title: "New", body: "BODY-MARK", skill: "WHEN-MARK" });
  expect(result).toContain("were sent it for review");
});

it("keeps many skills from crowding the prompt, and says how to list them all", async () => {
  const stage = await startStage();
  const skillAt = (n: number) => [`s${n}/SKILL.md`, strToU8(`---\ndescription: ${"word ".repeat(300)}\n---\nBODY`)];
  const body = new FormData();
  const zip = zipSync(Object.fromEntries(Array.from({ length: 40 }, (_, n) => skillAt(10 + n))));
  body.append("file", new Blob([zip]), "skills.zip");
  const headers = { authorization: `Bearer ${API_TOKEN}` };
  const send = (agents: string) => fetch(`${stage.url}/api/import?agents=${agents}`, { method: "POST", headers, body });
  expect(await (await send("nobody")).text()).toContain("agents: there is no agent");
  expect(await stage.db.note.count()).toBe(0);
  const before = (await promptOf(stage, ANN)) ?? "";
  expect((await send("ann-agent")).status).toBe(200);
  const after = (await promptOf(stage, ANN)) ?? "";
  expect(after.length - before.length).toBeLessThan(2800);
  expect(after).toContain('The name "*" lists them all');
  expect(await readAs(stage, ANN, { name: "*" })).toContain("- s49: word");
});

it("does not pass to the next agent of a deleted one's name", async () => {
  const stage = await startStage();
  await stage.agent({ id: "desk" });
  await stage.api("POST", "/api/skills", { ...REPORT, agents: ["desk", "griffin"] });
  await stage.api("DELETE", "/api/agents/desk");
  expect((await stage.api("GET", "/api/skills")).body.skills).toMatchObject([{ agents: ["griffin"] }]);
});

it("runs a skill's JavaScript, however long, with no more than the caller's tools", async () => {
  const stage = await startStage();
  const files = {
    "double.js": `// ${"long ".repeat(20_000)}\nreturn input * 2; // twice`,
    "write.js": `await tools.files_write({ path: "a.txt", content: "a" });`,
  };
  await stage.api("POST", "/api/skills", { ...REPORT, files, agents: ["griffin"] });
  await stage.talkTo(ANN, "griffin");
  const run = (path: string) =>
    useTool(stage, ANN, "run_script", { code: `return skills.run("report", "${path}", 21)` });
  expect(await readAs(stage, ANN)).toContain('skills.run("report"');
  expect(await run("double.js")).toContain("42");
  expect(await run("write.js")).toContain("does not include files_write");
});

it("says where a skill's JavaScript failed, and offers to run only what can run", async () => {
  const stage = await startStage();
  const files = { "a.js": "\n\nnull.total", "b.js": "\nlet let", "c.js": "module.exports = 1", "d.py": "import os" };
  await stage.api("POST", "/api/skills", { ...REPORT, files, agents: ["ann-agent"] });
  const run = (path: string) => useTool(stage, ANN, "run_script", { code: `\nawait skills.run("report", "${path}")` });
  expect(await run("a.js")).toMatch(/on line 2. TypeError.*\(a.js, line 3\)/);
  expect(await run("b.js")).toMatch(/SyntaxError.*\(b.js, line 2\)/);
  expect(await run("d.py")).toContain("runs only JavaScript");
  expect(await readAs(stage, ANN)).toContain("input)` runs a.js, b.js.");
  await stage.api("PATCH", "/api/agents/ann-agent", { tools: ["skill_read"] });
  expect(await readAs(stage, ANN)).not.toContain("skills.run");
});
