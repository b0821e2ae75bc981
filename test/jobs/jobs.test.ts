import { describe, expect, it } from "vitest";
import { sweepJobs } from "../../src/jobs/fire.ts";
import { cancelled, endRuns } from "../../src/runs/end.ts";
import { SLACK_ANN, startBoth } from "../support/both.ts";
import { ANN, BOB, BOSS, call, latch, order } from "../support/deputy.ts";
import { until } from "../support/until.ts";
import { HOUR, jobDesk } from "./desk.ts";

describe("a job", () => {
  it("reminds its creator once, at their local time, and says which job it is", async () => {
    const { stage, telegram, create, tool, pass, jobRequests } = await jobDesk(() => "Call Sam.");
    await stage.person({ id: "ann", name: "Ann", role: "member", timezone: "Asia/Tokyo" });
    const day = new Date(Date.now() + 48 * HOUR).toISOString().slice(0, 10);
    const id = await create({ prompt: "Remind me about `Sam`", at: `${day}T09:00` });
    const { nextRunAt } = (await stage.api("GET", `/api/jobs/${id}`)).body;
    expect(nextRunAt).toBe(`${day}T00:00:00.000Z`);

    await pass(Date.parse(nextRunAt) - stage.now().getTime() - 60_000);
    expect(jobRequests()).toEqual([]);
    await pass(60_000);
    expect((await telegram.sees(ANN, "Call Sam.")).text).toContain("Job: Remind me about 'Sam'");
    await pass(48 * HOUR);
    expect(jobRequests()).toHaveLength(1);
    expect(await tool("jobs_list")).toContain("There are no jobs.");
  });

  it("answers on Slack if that is where its creator last wrote", async () => {
    const { stage, slack, telegram } = await startBoth();
    await slack.says(SLACK_ANN, order("jobs_create", { prompt: "Stretch", every: "1h" })).done;
    await slack.sees(SLACK_ANN, "Created job");
    await stage.advance(HOUR);
    await slack.sees(SLACK_ANN, /Job[^]*Echo:[^]*Stretch/);
    expect(telegram.in(ANN)).toEqual([]);
  });

  it("fires once for each tick, however many workers look, and once for all that downtime missed", async () => {
    const { stage, create, pass, jobRequests } = await jobDesk();
    const workers = [await stage.launch("worker"), await stage.launch("worker")];
    await create({ prompt: "tick", every: "1h" });
    for (const hours of [1, 1, 100]) {
      await Promise.all([pass(hours * HOUR), ...workers.map(({ services }) => sweepJobs(services))]);
      await stage.settled();
    }
    await pass(HOUR / 2);
    expect(jobRequests()).toHaveLength(3);
  });

  it("keeps firing every second when two processes save it", async () => {
    const { stage, jobRequests } = await jobDesk();
    const second = await stage.launch();
    const job = { id: "pulse", agent: "griffin", prompt: "tick", every: "1s" };
    const saves = await Promise.all([
      stage.api("POST", "/api/jobs", job),
      fetch(`${second.url}/api/jobs`, {
        method: "POST",
        headers: { authorization: `Bearer ${stage.env.DEPUTY_API_TOKEN}` },
        body: JSON.stringify(job),
      }),
    ]);
    expect(saves.map(({ status }) => status).sort((a, b) => a - b)).toEqual([200, 201]);
    await until(() => jobRequests().length > 0);
    await until(async () => {
      await Promise.all([stage.advance(1000), sweepJobs(second.services)]);
      await stage.settled();
      return jobRequests().length >= 3;
    });
    const runs = await stage.db.run.count();
    const { createdAt, nextAt } = await stage.db.job.findFirstOrThrow();
    expect(runs).toBeLessThanOrEqual((Number(nextAt) - Number(createdAt)) / 1000 - 1);
  });

  it("never overlaps itself, and fires again after its run was stopped", async () => {
    const slow = latch();
    const { stage, create, pass, jobRequests } = await jobDesk(() => slow.opened.then(() => "done"));
    const id = await create({ prompt: "tick", every: "1h" });
    await stage.advance(HOUR);
    await until(() => jobRequests().length === 1);
    await stage.advance(HOUR);
    expect((await stage.api("POST", `/api/jobs/${id}/run`)).status).toBe(409);
    expect(await stage.db.run.count({ where: { kind: "job" } })).toBe(1);

    await stage.services.store.transact((tx) => endRuns(tx, stage.services, { kind: "job" }, cancelled("Stopped.")));
    slow.open();
    await pass(HOUR);
    expect(jobRequests()).toHaveLength(2);
  });

  it("sends only its last answer, after its children finish", async () => {
    const { stage, telegram, create, pass } = await jobDesk(({ last }) => {
      if (last.text.includes("Echo: count")) return "There are nine.";
      return last.role === "tool" ? "Waiting." : { ...call("spawn", { request: "count" }), text: "Let me see." };
    });
    await create({ prompt: "how many?", every: "1h" });
    await stage.settled();
    const before = telegram.in(ANN).length;
    await pass(HOUR);
    await telegram.sees(ANN, "There are nine.");
    expect(telegram.in(ANN)).toHaveLength(before + 1);
  });

  it("sends nothing when it has nothing to say", async () => {
    const { stage, telegram, create, pass, jobRequests } = await jobDesk(() => "**NO_REPLY**");
    await create({ prompt: "anything new?", every: "1h" });
    await stage.settled();
    const before = telegram.in(ANN).length;
    await pass(HOUR);
    expect(jobRequests()[0].text).toContain("answer only NO_REPLY");
    expect(telegram.in(ANN)).toHaveLength(before);
  });

  it("reports each failure, and pauses after three in a row", async () => {
    let failing = true;
    const { stage, telegram, create, pass } = await jobDesk(() => (failing ? { status: 400 } : "All well."));
    const id = await create({ prompt: "check", every: "1h" });
    for (const fails of [true, true, false, true, true, true, true]) {
      failing = fails;
      await pass(HOUR);
    }
    const reports = telegram.in(ANN).filter(({ text }) => text.includes("Job failed"));
    expect(reports.map(({ text }) => text.includes("now paused"))).toEqual([false, false, false, false, true]);

    expect(await telegram.taps(ANN, reports[4], "Resume")).toContain("Next run");
    expect((await stage.api("GET", `/api/jobs/${id}`)).body).toMatchObject({ status: "active", failures: 0 });
  });

  it("is paused, resumed, run and deleted from /jobs, by its creator alone", async () => {
    const { stage, telegram, pass, jobRequests } = await jobDesk(() => "Tock.");
    await stage.api("POST", "/api/jobs", { id: "a".repeat(64), agent: "griffin", prompt: "tick", every: "1h" });
    telegram.says(BOSS, "/jobs");
    const card = await telegram.sees(BOSS, "every 1h");
    expect(await telegram.taps(BOB, card, "Delete")).toContain("not yours");

    await telegram.taps(BOSS, card, "Pause");
    await pass(5 * HOUR);
    expect(card.text).toContain("Paused.");
    await telegram.taps(BOSS, card, "Resume");
    await pass(HOUR / 2);
    expect(jobRequests()).toEqual([]);
    await telegram.taps(BOSS, card, "Run now");
    await telegram.sees(BOSS, "Tock.");
    await telegram.taps(BOSS, card, "Delete");
    await pass(5 * HOUR);
    expect(card.text).toContain("Deleted.");
    expect(jobRequests()).toHaveLength(1);
  });

  it("posts to the group that it was made in, where only such jobs are listed", async () => {
    const { stage, telegram, pass } = await jobDesk();
    const inGroup = (words: string) => telegram.says(ANN, `@${telegram.bot.username} \n${words}`, { chat: -50 });
    telegram.says(ANN, order("jobs_create", { prompt: "secret plan", every: "1h" }));
    await telegram.sees(ANN, "Created job");
    inGroup(order("jobs_create", { prompt: "open digest", every: "1h" }));
    await telegram.sees(-50, "Created job");
    inGroup(order("jobs_list"));
    await telegram.sees(-50, "Prompt: open digest");
    await pass(HOUR);
    await telegram.sees(-50, /from Ann.*open digest/s);
    await telegram.sees(ANN, ": secret plan");
    await stage.settled();
    expect(JSON.stringify(telegram.in(-50).map(({ text }) => text))).not.toContain("secret plan");
  });
});

describe("/api/jobs", () => {
  it("takes a job back as it came, changes its schedule, and names a bad field", async () => {
    const { stage } = await jobDesk();
    const job = { agent: "griffin", prompt: "report", cron: "0 9 * * 1-5", timezone: "Europe/Berlin" };
    const { status, body } = await stage.api("POST", "/api/jobs", job);
    expect([status, body.status]).toEqual([201, "active"]);
    expect(await stage.api("POST", "/api/jobs", body)).toEqual({ status: 200, body });
    const changed = await stage.api("PATCH", `/api/jobs/${body.id}`, { every: "2h" });
    expect([changed.body.cron, changed.body.every]).toEqual([undefined, "2h"]);
    expect((await stage.api("GET", "/api/jobs")).body).toEqual({ jobs: [changed.body], next: null });

    const far = { at: "9999-12-31T23:59-10:00", cron: null };
    for (const bad of [far, { cron: "x" }, { agent: "nobody" }, { timezone: "Mars" }, { deliverTo: "nobody" }]) {
      const refused = await stage.api("POST", "/api/jobs", { ...job, ...bad });
      expect([refused.status, JSON.stringify(refused.body)]).toEqual([
        400,
        expect.stringContaining(`${Object.keys(bad)[0]}:`),
      ]);
    }
  });
});
