import { expect, it } from "vitest";
import { ANN, BOSS } from "../support/deputy.ts";
import { until } from "../support/until.ts";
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

it("runs a person's reminder while hundreds of someone else's jobs, due before it, are stuck", async () => {
  const { stage, telegram, create } = await jobDesk(({ text }) =>
    text.includes("Water") ? "Water the plants." : new Promise(() => {}),
  );
  await stage.api("POST", "/api/jobs", { id: "look", agent: "griffin", prompt: "Look", every: "10m" });
  await stage.db.$executeRaw`
    INSERT INTO jobs SELECT (jsonb_populate_record(jobs, jsonb_build_object('id', 'look-' || n))).*
    FROM jobs, generate_series(1, 300) n`;
  await create({ prompt: "Water", every: "20m" });

  const queued = () => stage.db.run.count({ where: { kind: "job", status: "queued" } });
  await stage.advance(HOUR / 4);
  await until(async () => (await queued()) >= 50);
  await stage.advance(HOUR / 4);
  await telegram.sees(ANN, "Water the plants.");
  expect(await queued()).toBeLessThanOrEqual(51);
});
