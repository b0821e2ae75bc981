import { describe, expect, it } from "vitest";
import { dependsOnZone } from "../../src/jobs/schedule.ts";
import { SLACK_ANN } from "../support/both.ts";
import { order } from "../support/deputy.ts";
import { MESSENGERS, openRoom } from "../support/room.ts";

const DIGEST = { prompt: "Post a digest", cron: "0 9 * * *" };

describe.each(MESSENGERS)("the right hour on %s", (messenger) => {
  it("is asked for once when no zone is known, and remembered", async () => {
    const { stage, inPrivate, asks } = await openRoom(messenger);
    const [first, refused] = await inPrivate("ann", order("jobs_create", DIGEST));
    expect(first?.last.text).toContain("Their zone is unknown");
    expect(refused?.last.text).toContain("ask where the person is");
    expect(await stage.db.job.count()).toBe(0);

    await inPrivate("ann", order("jobs_create", { ...DIGEST, timezone: "Asia/Tokyo" }));
    const [next] = await asks("ann", order("jobs_create", DIGEST));
    expect(next?.last.text).toContain("(Asia/Tokyo)]");
    const jobs = await stage.db.job.findMany();
    expect(jobs.map(({ nextAt }) => nextAt?.getUTCHours())).toEqual([0, 0]);

    await inPrivate("ann", order("jobs_create", { ...DIGEST, timezone: "Europe/Oslo" }));
    expect((await stage.api("GET", "/api/people/ann")).body.timezone).toBe("Asia/Tokyo");
  });

  it("is not needed for an interval, and is the company's for someone without their own", async () => {
    const { stage, inPrivate } = await openRoom(messenger);
    // Models fill in every field, and this zone is not one that the person gave.
    await inPrivate("ann", order("jobs_create", { prompt: "Look", every: "2h", timezone: "UTC" }));
    const { id } = await stage.db.job.findFirstOrThrow();
    const change = order("jobs_update", { id, cron: DIGEST.cron });
    expect((await inPrivate("ann", change))[1]?.last.text).toContain("ask where the person is");

    await stage.api("PATCH", "/api/company", { timezone: "Asia/Dubai" });
    expect((await inPrivate("ann", change))[0]?.last.text).toContain("(Asia/Dubai)]");
    expect((await stage.db.job.findFirstOrThrow()).nextAt?.getUTCHours()).toBe(5);
    expect((await stage.api("POST", "/api/jobs", { agent: "griffin", ...DIGEST })).body.timezone).toBe("Asia/Dubai");
  });
});

it("follows a person's Slack profile until they choose a zone", async () => {
  const { stage, slack, inPrivate } = await openRoom("slack");
  async function nowIn(tz: string) {
    slack.describe(SLACK_ANN, { name: "Ann", tz });
    // Profiles are kept for a minute.
    await stage.restart();
    return (await inPrivate("ann", "hello"))[0]?.last.text;
  }
  expect(await nowIn("Asia/Tokyo")).toContain("(Asia/Tokyo)]");
  expect(await nowIn("Europe/Oslo")).toContain("(Europe/Oslo)]");
  await inPrivate("ann", "/timezone Asia/Dubai");
  expect(await nowIn("Asia/Tokyo")).toContain("(Asia/Dubai)]");
});

it("needs a zone only for a schedule that names an hour or a day", () => {
  const crons = ["0 9 * * *", "*/5 * * * 1", "0 0 9 * * *", "@daily", "0 */2 * * *", "*/5 * * * * *", "@hourly"];
  expect(crons.filter((cron) => !dependsOnZone({ cron }))).toEqual(crons.slice(4));
  const times = ["2030-01-31T09:00", "2030-01-31T09:00Z", "2030-01-31T09:00:00-05:00"];
  expect(times.filter((at) => dependsOnZone({ at }))).toEqual(times.slice(0, 1));
});
