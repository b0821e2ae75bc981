import { expect, it } from "vitest";
import { BOSS } from "../support/deputy.ts";
import { HOUR, jobDesk } from "./desk.ts";

it("tells of the first few jobs that fail in an hour, and of all the others once", async () => {
  const { stage, telegram, pass } = await jobDesk();
  const titles = () => telegram.in(BOSS).map(({ text }) => text.replace(/^Job|[.\n].*/gs, "").trim());
  await pass(HOUR - (stage.now().getTime() % HOUR));
  for (let job = 0; job < 20; job++)
    await stage.api("POST", "/api/jobs", { agent: "griffin", prompt: "Look", every: "61m" });
  await stage.api("PATCH", "/api/agents/griffin", { callers: { scheduler: null } });

  const told = [...Array(5).fill("failed"), "More of your jobs have failed"];
  await pass(HOUR + 90_000);
  expect(titles()).toEqual(told);
  await pass(HOUR + 90_000);
  expect(titles()).toEqual([...told, ...told]);
  expect(await stage.db.job.count({ where: { failures: 2 } })).toBe(20);
});
