import { expect, it } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

const MADE_UP_ID = /[0-9a-f]{12}/;

it("calls a job that was given no id by its prompt, and people and agents by their names", async () => {
  const { stage, api } = await openShop({ desk: { label: "Front desk" } });
  const { telegram } = stage;
  await say(stage, ANN, order("jobs_create", { prompt: "Count the beans", every: "1h" }));
  const { text: announced } = await telegram.sees(ANN, "Job scheduled");
  expect(announced).toContain("Agent: Front desk");
  const { id } = await stage.db.job.findFirstOrThrow();
  await api("POST", `/api/jobs/${id}/run`);
  await telegram.sees(ANN, "Job: Count the beans");

  await api("POST", "/api/preapprovals", { for: `job:${id}`, tools: ["shop_pay"], agent: "desk" });
  await say(stage, BOSS, "/preapprovals");
  await telegram.sees(BOSS, "The job “Count the beans” may call shop_pay on Front desk, with no tap. Given by Boss.");

  const { body: job } = await api("POST", "/api/jobs", { agent: "desk", prompt: "Hi", every: "1h", deliverTo: "bob" });
  await api("POST", `/api/jobs/${job.id}/run`);
  await telegram.sees(BOB, "Job from Boss");
  await say(stage, BOSS, "/jobs");
  expect((await telegram.sees(BOSS, "For: Bob")).text).not.toMatch(MADE_UP_ID);

  await stage.person({ id: "other", name: "Boss", role: "member" });
  await api("POST", `/api/jobs/${job.id}/run`);
  await telegram.sees(BOB, "Job from Boss (boss)");
});

it("says that a department's pre-approval is for anyone in it", async () => {
  const { stage, api } = await openShop();
  await api("POST", "/api/departments", { id: "sales", name: "Sales" });
  await api("POST", "/api/preapprovals", { for: "department:sales", tools: ["shop_pay"] });
  await say(stage, BOSS, "/preapprovals");
  await stage.telegram.sees(BOSS, "Anyone in Sales may call shop_pay with no tap.");
});

it("names no id of a member's own restriction", async () => {
  const { stage, api } = await openShop();
  await api("POST", "/api/me/restrictions", { tools: ["files_write"], effect: "ask", reason: "Careful." });
  await say(stage, BOSS, order("files_write", { path: "a.txt", content: "a" }));
  expect((await stage.telegram.sees(BOSS, "Rule:")).text).toMatch(/Rule: A personal restriction .*Careful/);
});

it("says on the card what goes with a person", async () => {
  const { stage } = await openShop();
  await say(stage, BOSS, order("team_remove", { what: "person", id: "bob" }));
  expect((await stage.telegram.sees(BOSS, "team_remove")).text).toContain("Also: Their agent, jobs");
});
