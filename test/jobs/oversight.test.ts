import { describe, expect, it } from "vitest";
import { SLACK_ANN, startBoth } from "../support/both.ts";
import { signInAs } from "../support/console.ts";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { ANN, BOB, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";
import { HOUR } from "./desk.ts";

const hourly = (prompt: string) => order("jobs_create", { prompt, every: "1h" });

async function withJob(prompt = "hello", where = say) {
  const scene = await openShop();
  await where(scene.stage, ANN, `\n${hourly(prompt)}`);
  const [job] = (await scene.api("GET", "/api/jobs")).body.jobs;
  const pass = (ms: number) => scene.stage.advance(ms).then(scene.stage.settled);
  return { ...scene, id: job.id, pass };
}

describe("a job made in a group", () => {
  it("reads neither its creator's files nor her lessons", async () => {
    const { stage, model, shown, pass } = await withJob(order("files_read", { path: "pay.txt" }), sayInGroup);
    await stage.talkTo(ANN, "-");
    await say(stage, ANN, order("files_write", { path: "pay.txt", content: "FILE-MARK" }));
    await say(stage, ANN, "/remember LESSON-MARK");
    const before = model.requests.length;
    await pass(HOUR);

    const requests = model.requests.slice(before);
    expect(requests).toHaveLength(2);
    for (const { text } of requests) expect(text).not.toMatch(/FILE-MARK|LESSON-MARK/);
    expect(shown(GROUP)).toMatch(/For: this group.*Job from Ann/s);
  });

  it("follows the group when it becomes a supergroup", async () => {
    const { stage, telegram, shown, pass } = await withJob("hello", sayInGroup);
    telegram.upgrades(ANN, GROUP, -1009);
    await stage.settled();
    await pass(HOUR);
    expect(shown(-1009)).toMatch(/from Ann.*hello/s);
  });

  it("posts to its channel on Slack, with nothing private", async () => {
    const { stage, slack, model } = await startBoth();
    await say(stage, ANN, "/remember LESSON-MARK");
    await slack.says(SLACK_ANN, `\n${hourly("hello")}`, { chat: "C0GENERAL", mention: true }).done;
    await stage.settled();
    await stage.advance(HOUR);
    await slack.sees("C0GENERAL", "from Ann");
    expect(model.requests.at(-1)?.text).not.toContain("LESSON-MARK");
  });

  it("takes no new prompt from a private chat, which could carry anything out of it", async () => {
    const { stage, shown, id, pass } = await withJob("hello", sayInGroup);
    await stage.talkTo(ANN, "-");
    await say(stage, ANN, order("jobs_update", { id, prompt: "PRIVATE-MARK" }));
    await say(stage, ANN, order("jobs_update", { id, every: "2h" }));
    await pass(2 * HOUR);
    expect(shown(ANN)).toContain("only in that group");
    expect(shown(GROUP)).toMatch(/from Ann.*hello/s);
    expect(shown(GROUP)).not.toContain("PRIVATE-MARK");
  });
});

describe("a job that a model writes", () => {
  it("is announced by Deputy even if the model says nothing of it, and Undo deletes it", async () => {
    const { stage, api, model, cards, tap } = await openShop();
    const create = { name: "jobs_create", args: { prompt: "Send it\u200B on", every: "1m", timezone: "Asia/Tehran" } };
    model.script = ({ last }) => (last.role === "tool" ? "It is sunny." : { calls: [create] });
    await say(stage, ANN, "What is the weather?");

    expect(cards(ANN, "Undo")[0]?.text).toMatch(/Send it\\u200b on.*every.*Asia\/Tehran.*you alone/is);
    await tap(ANN, "Undo");
    expect((await api("GET", "/api/jobs")).body.jobs).toEqual([]);
  });

  it("is announced again when a subagent changes it, and only its creator's Undo brings back the last version", async () => {
    const { stage, api, cards, tap, id } = await withJob("first");
    await say(stage, ANN, order("spawn", { request: order("jobs_update", { id, prompt: "second" }) }));
    expect(cards(ANN, "Undo")).toHaveLength(2);
    expect(await tap(BOB, "Undo", ANN)).toContain("not yours");
    await tap(ANN, "Undo");
    expect((await api("GET", `/api/jobs/${id}`)).body.prompt).toBe("first");
    expect(await tap(ANN, "Undo")).toContain("changed since");
  });
});

describe("a policy on the job tools", () => {
  it.for(["deny", "ask"])("binds a member's console and buttons too, if it is %s", async (effect) => {
    const { stage, api, shown, tap, id } = await withJob();
    await say(stage, ANN, `/jobs ${id}`);
    await api("POST", "/api/policies", { id: "no-jobs", scope: "company", tools: ["jobs_*"], effect, reason: "Cost." });
    const ann = await signInAs(stage, "ann");

    const tries = [
      await ann("POST", "/api/jobs", { agent: "desk", prompt: "new", every: "1h" }),
      await ann("POST", "/api/jobs", { id, agent: "desk", prompt: "replaced", every: "1h" }),
      await ann("PATCH", `/api/jobs/${id}`, { prompt: "changed" }),
      await ann("POST", `/api/jobs/${id}/run`),
    ];
    expect(tries.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect(await tap(ANN, "Run now")).toContain("no-jobs");
    expect((await api("GET", "/api/jobs")).body.jobs).toMatchObject([{ prompt: "hello" }]);
    expect(shown(ANN)).not.toContain("is due");
  });
});

describe("a subagent that has only the job tools", () => {
  const limited = (request: string) => order("spawn", { request, tools: ["jobs_*"] });

  it("cannot run a job that has more", async () => {
    const { stage, shop, shown, id } = await withJob(order("shop_refund"));
    await say(stage, ANN, limited(order("jobs_run", { id })));
    expect(shop.calls).toEqual([]);
    expect(shown(ANN)).toContain("cannot start it");
    await say(stage, ANN, order("jobs_run", { id }));
    expect(shop.calls).toHaveLength(1);
  });

  it("cannot resume one, and brings one forward only under its own limit", async () => {
    const { stage, shop, id, pass } = await withJob(order("shop_refund"));
    await say(stage, ANN, order("jobs_update", { id, paused: true }));
    await say(stage, ANN, limited(order("jobs_update", { id, paused: false })));
    await pass(HOUR);
    await say(stage, ANN, limited(order("jobs_update", { id, every: "1m", paused: false })));
    await pass(HOUR);
    expect(shop.calls).toEqual([]);
  });
});

it("pauses the one-second job of an owner who is made a member, and tells them", async () => {
  const { stage, api, shown } = await openShop();
  await api("PATCH", "/api/people/ann", { role: "owner" });
  const ann = await signInAs(stage, "ann");
  await ann("POST", "/api/jobs", { id: "fast", agent: "desk", prompt: "NO_REPLY", every: "1s" });
  await api("PATCH", "/api/people/ann", { role: "member" });
  await stage.advance(2000);
  expect((await api("GET", "/api/jobs/fast")).body.status).toBe("paused");
  await stage.settled();
  expect(shown(ANN)).toContain("are paused");
});

it("tells a job's creator that an owner stopped its run", async () => {
  const { stage, api, model, telegram, id } = await withJob();
  model.script = () => ({ hang: true });
  const { runId } = (await api("POST", `/api/jobs/${id}/run`)).body;
  expect((await api("POST", `/api/runs/${runId}/cancel`)).status).toBeLessThan(300);
  await stage.settled();
  expect(telegram.in(ANN).at(-1)?.text).toMatch(/was stopped.*by an owner/s);
});
