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
  expect((await api("POST", "/api/jobs/preview", { ...when, cron: "soon" })).body.fields).toHaveProperty("cron");
});

it("refuses a time of day until a zone is given or known", async () => {
  const { api, db } = await startStage();
  const post = async (when: object) =>
    (await api("POST", "/api/jobs", { agent: "griffin", prompt: "Count.", ...when })).body;
  const cron = "0 9 * * *";
  const refusal = { fields: { timezone: expect.stringContaining("Europe/Berlin") } };
  for (const when of [{ cron }, { at: "2090-01-31T09:00" }]) {
    expect(await post(when)).toMatchObject(refusal);
    expect((await api("POST", "/api/jobs/preview", when)).body).toMatchObject(refusal);
  }
  expect(await db.job.count()).toBe(0);

  const reschedule = async ({ id }: { id: string }) => (await api("PATCH", `/api/jobs/${id}`, { cron })).body;
  const [hourly, inUtc] = [await post({ every: "1h" }), await post({ cron: "0 8 * * *", timezone: "UTC" })];
  expect(await reschedule(hourly)).toMatchObject(refusal);
  const once = await post({ at: "2090-01-31T09:00+02:00" });
  expect(once).toMatchObject({ at: "2090-01-31T07:00:00.000Z" });

  await api("PATCH", "/api/company", { timezone: "Asia/Tehran" });
  expect(await post({ cron })).toMatchObject({ timezone: "Asia/Tehran" });
  expect(await reschedule(hourly)).toMatchObject({ cron, timezone: "Asia/Tehran" });
  expect(await reschedule(inUtc)).toMatchObject({ cron, timezone: "UTC" });
  expect((await reschedule(once)).fields.timezone).toMatch(/UTC.*or Asia\/Tehran/);
});
