import { describe, expect, it } from "vitest";
import { personAsAuthor } from "../../src/jobs/author.ts";
import { saveJob } from "../../src/jobs/jobs.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { HOUR, jobDesk } from "./desk.ts";

const ALL = { tools: "*" };

async function releaseDesk(callers: object = { team: { tools: ["git_log"] }, scheduler: ALL }) {
  const desk = await jobDesk();
  const read = { readOnly: true, run: () => "three commits" };
  const git = await desk.stage.connect("git", { merge: () => "merged", log: read, secrets: read });
  await desk.stage.agent({ id: "release", tools: ["git_*"], callers });
  return { ...desk, git };
}

describe("a job's authority", () => {
  it("is no more than its creator's", async () => {
    const { telegram, git, create, pass, jobRequests } = await releaseDesk();
    await create({ agent: "release", prompt: order("git_secrets"), every: "1h" });
    await pass(HOUR);
    await telegram.sees(ANN, 'The row "team" of the agent release does not include git_secrets');
    expect(jobRequests()[0].tools).toEqual(["git_log"]);
    expect(git.calls).toEqual([]);
  });

  it("never covers an irreversible call, even an owner's, and the refusal is recorded", async () => {
    const { stage, telegram, git } = await releaseDesk();
    await stage.api("POST", "/api/jobs", { id: "ship", agent: "release", prompt: order("git_merge"), every: "1h" });
    expect((await stage.api("POST", "/api/jobs/ship/run")).status).toBe(202);
    await telegram.sees(BOSS, "run unattended");
    expect(git.calls).toEqual([]);
    expect(await stage.db.approval.findMany()).toMatchObject([{ tool: "git_merge", status: "refused" }]);
  });

  it("is read afresh when it fires: with a row gone there is no run, and its creator is told which", async () => {
    const { stage, telegram, create, pass, jobRequests } = await releaseDesk();
    await create({ agent: "release", prompt: "report", every: "1h" });
    await stage.api("PATCH", "/api/agents/release", { callers: { team: null } });
    await pass(HOUR);
    await telegram.sees(ANN, 'no row for the caller "team:ann" or "team"');
    expect(jobRequests()).toEqual([]);
    expect(await stage.db.run.count({ where: { kind: "job" } })).toBe(0);
  });

  it("on another agent is what delegating would give, and a missing row is said at once", async () => {
    const { stage, tool, create, pass, jobRequests } = await releaseDesk({});
    const job = { agent: "release", prompt: "report", every: "1h" };
    expect(await tool("jobs_create", job, BOSS)).toContain('no row for the caller "griffin"');
    await stage.api("PATCH", "/api/agents/release", { callers: { griffin: { tools: ["git_log"] } } });
    expect(await tool("jobs_create", job, BOSS)).toContain('no row for the caller "scheduler"');
    await stage.api("PATCH", "/api/agents/release", { callers: { scheduler: ALL } });
    await create(job, BOSS);
    await pass(HOUR);
    expect(jobRequests()[0].tools).toEqual(["git_log"]);

    await stage.api("PATCH", "/api/agents/griffin", { tools: ["jobs_*"] });
    expect(await tool("jobs_create", { ...job, every: "2h" }, BOSS)).toContain("is a delegation");
  });

  it("takes on the tool limit of the subagent that last wrote it", async () => {
    const { telegram, create, tool, pass, jobRequests } = await jobDesk();
    const id = await create({ prompt: "wide", every: "1h" });
    await tool("spawn", { request: order("jobs_update", { id, prompt: "narrow" }), tools: ["jobs_update"] });
    await telegram.sees(ANN, "Updated job");
    await tool("jobs_update", { id, paused: true });
    await tool("jobs_update", { id, paused: false });
    await pass(HOUR);
    expect(jobRequests()[0].tools).toEqual(["jobs_update"]);
  });

  it("does not extend to making jobs, nor does its subagent's", async () => {
    const { stage, telegram, create, pass } = await jobDesk();
    const breed = order("jobs_create", { prompt: "more", every: "1h" });
    await create({ prompt: `${breed}\n${order("spawn", { request: breed })}`, every: "1h" });
    await pass(HOUR);
    await telegram.sees(ANN, "cannot create, change, delete or run jobs");
    expect(await stage.db.call.count({ where: { tool: "jobs_create", status: "refused" } })).toBe(2);
    expect(await stage.db.job.count()).toBe(1);
  });
});

describe("a person's jobs", () => {
  it("are out of reach of anyone else's tools, and an owner can pause but not rewrite them", async () => {
    const { stage, create, tool } = await jobDesk();
    const id = await create({ prompt: "secret plan", every: "1h" });
    expect(await tool("jobs_list")).toContain("secret plan");
    expect(await tool("jobs_list", {}, BOSS)).toContain("There are no jobs.");
    for (const name of ["jobs_update", "jobs_run", "jobs_delete"])
      expect(await tool(name, { id }, BOB)).toContain("There is no job");
    const takeOver = { id, agent: "bob-agent", prompt: "mine", every: "1h" };
    await expect(
      stage.services.store.transact((tx) => saveJob(tx, takeOver, personAsAuthor("bob"), "person:bob")),
    ).rejects.toThrow("is taken");

    expect((await stage.api("PATCH", `/api/jobs/${id}`, { prompt: "other" })).status).toBe(403);
    const { body } = await stage.api("PATCH", `/api/jobs/${id}`, { paused: true });
    expect(body).toMatchObject({ status: "paused", chain: ["person:ann", "scheduler"] });
  });

  it("are limited for a member in number, frequency and recipient", async () => {
    const { stage } = await jobDesk();
    const save = (job: object = {}) =>
      stage.services.store.transact((tx) =>
        saveJob(tx, { agent: "ann-agent", prompt: "tick", every: "1h", ...job }, personAsAuthor("ann")),
      );
    await expect(save({ every: "1s" })).rejects.toThrow("too frequent");
    await expect(save({ deliverTo: "bob" })).rejects.toThrow("Only an owner");
    const outcomes = await Promise.allSettled(Array.from({ length: 55 }, () => save()));
    expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(50);
  });

  it("load nothing private when an owner has them delivered to someone else", async () => {
    const { stage, telegram, pass, jobRequests } = await jobDesk(() => "Timesheets are due.");
    const lessons = [{ text: "Likes walnuts" }];
    await stage.db.memory.create({ data: { id: "first", personId: "boss", version: 1, lessons, change: {} } });
    const job = { agent: "griffin", prompt: "nag", every: "1h" };
    await stage.api("POST", "/api/jobs", { ...job, id: "for-ann", deliverTo: "ann" });
    await stage.api("POST", "/api/jobs", { ...job, id: "for-me" });
    await pass(HOUR);
    expect((await telegram.sees(ANN, "Timesheets")).text).toContain("Job for-ann from Boss");
    const knowing = jobRequests().filter(({ text }) => text.includes("walnuts"));
    expect(knowing.map(({ last }) => last.text)).toEqual([expect.stringContaining("for-me")]);
  });

  it("go to someone else from chat only as an owner approved them", async () => {
    const { stage, telegram, tool, pass, jobRequests } = await jobDesk(() => "Timesheets are due.");
    const job = { id: "nag", to: "Bob", prompt: "Remind Bob", every: "1h" };
    expect(await tool("jobs_create_for", job)).toContain("Refused");
    telegram.says(BOSS, order("jobs_create_for", job));
    const card = await telegram.sees(BOSS, /To: Bob \(member bob\)[^]*Remind Bob/);
    expect(await stage.db.job.count()).toBe(0);
    await telegram.taps(BOSS, card, "Approve");
    await telegram.sees(BOSS, /Heard:[^]*Saved job nag for bob/);
    await stage.settled();

    expect(await tool("jobs_update", { id: "nag", prompt: "Tell Bob to pay" }, BOSS)).toContain("needs an approval");
    await pass(HOUR);
    await telegram.sees(BOB, "Timesheets are due.");
    expect(jobRequests()[0].last.text).toContain("Remind Bob");
  });

  it("go when they do, and pause when their agent or recipient goes", async () => {
    const { stage, telegram, create, pass, jobRequests } = await releaseDesk();
    await create({ prompt: "tick", every: "1h" });
    await create({ agent: "release", prompt: "tick", every: "1h" }, BOB);
    await stage.api("POST", "/api/jobs", { agent: "griffin", prompt: "nag", every: "1h", deliverTo: "ann" });
    await stage.api("DELETE", "/api/people/ann");
    await stage.api("DELETE", "/api/agents/release");
    await pass(HOUR);
    await telegram.sees(BOB, "The agent release was deleted.");
    expect((await stage.api("GET", "/api/jobs")).body.jobs).toMatchObject([
      { createdBy: "boss", status: "paused" },
      { createdBy: "bob", status: "paused" },
    ]);
    expect(jobRequests()).toEqual([]);
  });
});
