import { expect, it } from "vitest";
import { startStage } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

const HOUR = 3_600_000;

it("shows a job that was refused when due as failed, with the reason and no older run", async () => {
  const { stage, api } = await openShop();
  const job = { agent: "desk", prompt: "Count." };
  await api("POST", "/api/jobs", { ...job, id: "hourly", every: "1h" });
  await api("POST", "/api/jobs", { ...job, id: "once", at: new Date(Date.now() + 1.5 * HOUR).toISOString() });
  async function anHourLater(id: string) {
    await stage.advance(HOUR + 1000);
    await stage.settled();
    return (await api("GET", `/api/jobs/${id}`)).body;
  }
  expect(await anHourLater("hourly")).toHaveProperty("lastRunId");

  await api("PATCH", "/api/agents/desk", { callers: { scheduler: null } });
  const refused = await anHourLater("hourly");
  expect(refused).toMatchObject({ status: "active", lastError: expect.stringContaining("no row") });
  expect(refused).not.toHaveProperty("lastRunId");
  expect((await api("GET", "/api/jobs/once")).body).toMatchObject({ status: "failed", lastError: refused.lastError });

  await api("PATCH", "/api/agents/desk", { callers: { scheduler: { tools: [] } } });
  expect(await anHourLater("hourly")).not.toHaveProperty("lastError");
});

it("gives a schedule in words and local time, saved or not", async () => {
  const { api } = await startStage();
  const job = { agent: "griffin", prompt: "Count.", timezone: "America/New_York" };
  const { body: once } = await api("POST", "/api/jobs", { ...job, at: "2090-01-31T09:00" });
  expect(once).toMatchObject({ atLocal: "2090-01-31T09:00", nextRuns: ["2090-01-31T14:00:00.000Z"] });
  expect((await api("POST", "/api/jobs", once)).body).toEqual(once);

  const when = { cron: "0 9 31 1 *", timezone: "Asia/Tehran" };
  const { body: preview } = await api("POST", "/api/jobs/preview", when);
  expect(preview.schedule).toBe("At 09:00, on day 31 of the month, only in January (Asia/Tehran)");
  expect(preview.nextRuns).toEqual(Array(4).fill(expect.stringContaining("-01-31T05:30")));
  expect((await api("POST", "/api/jobs", { ...job, ...when })).body).toMatchObject(preview);
  expect((await api("POST", "/api/jobs/preview", { every: "1h30m" })).body.schedule).toBe("Every 1 hour 30 minutes");
  expect((await api("POST", "/api/jobs/preview", { cron: "soon" })).body.fields).toHaveProperty("cron");
});

it("says so when a time of day falls back on UTC", async () => {
  const { api } = await startStage();
  const post = async (when: object) =>
    (await api("POST", "/api/jobs", { agent: "griffin", prompt: "Count.", ...when })).body;
  const cron = "0 9 * * *";
  expect(await post({ cron })).toMatchObject({ timezone: "UTC", warnings: [expect.stringContaining("UTC")] });
  expect(await post({ cron, timezone: "UTC" })).not.toHaveProperty("warnings");
  const hourly = await post({ every: "1h" });
  expect(hourly).not.toHaveProperty("warnings");
  expect((await api("PATCH", `/api/jobs/${hourly.id}`, { cron })).body).toHaveProperty("warnings");
  await api("PATCH", "/api/company", { timezone: "Asia/Tehran" });
  expect(await post({ cron })).not.toHaveProperty("warnings");
});
