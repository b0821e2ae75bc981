import { expect, it } from "vitest";
import { readValue } from "../../src/db/values.ts";
import { startStage } from "../support/deputy.ts";

it("stores only what owners chose, so that the other settings follow a later release's defaults", async () => {
  const { api, db } = await startStage();
  const { body: defaults } = await api("GET", "/api/settings");
  await api("PATCH", "/api/settings", { limits: { steps: 7, dailyUsd: 3 }, retentionDays: defaults.retentionDays });
  const { body } = await api("PATCH", "/api/settings", { limits: { dailyUsd: null } });
  expect(await readValue(db, "settings")).toEqual({ limits: { steps: 7 }, retentionDays: defaults.retentionDays });
  expect(body).toEqual({ ...defaults, limits: { ...defaults.limits, steps: 7 } });
});
