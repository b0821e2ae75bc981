import { createCanvas } from "@napi-rs/canvas";
import { describe, expect, it } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, call, obedient, order, type Stage, startStage } from "../support/deputy.ts";
import { startSearch } from "../support/search.ts";
import { until } from "../support/until.ts";
import { useTool } from "../support/use-tool.ts";

const DAY = 86_400_000;
const PRICED = { DEPUTY_MODEL: "claude/claude-sonnet-4-5" };
const LONG = { timeout: 120_000 };
/** About 20,000 tokens. */
const PLAN = "The quarterly plan has many parts. ".repeat(2200);

const set = async ({ api }: Stage, settings: object) =>
  expect((await api("PATCH", "/api/settings", settings)).status).toBe(200);
const usageOf = async ({ api }: Stage) => (await api("GET", "/api/usage")).body;
const textsIn = ({ telegram }: Stage, chat: number) => telegram.in(chat).map(({ text }) => text);

/** Each answer costs one dollar. */
async function dollarAnAnswer() {
  const stage = await startStage({
    env: { DEPUTY_MODEL: "claude/own" },
    script: () => ({ text: "fine", usage: { input: 1000, output: 1000 } }),
  });
  await set(stage, { prices: { "claude/own": { input: 1, output: 999 } } });
  return stage;
}

async function withBuilds(run: () => string) {
  const stage = await startStage({ env: PRICED });
  const ci = await stage.connect("ci", { status: { readOnly: true, run } });
  await stage.api("PATCH", "/api/agents/ann-agent", { tools: ["ci_status"] });
  return { stage, ci };
}

describe("the default limits", () => {
  it("let a day of 60 turns on a long history finish, without a warning", LONG, async () => {
    // Each turn is three requests' worth of the history.
    const usage = { input: 500, cacheRead: 170_000, cacheWrite: 2000, output: 500 };
    const stage = await startStage({ env: PRICED, script: () => ({ text: "fine", usage }) });
    for (let turn = 0; turn < 60; turn++) await say(stage, ANN, `turn ${turn}`);
    expect(textsIn(stage, ANN)).toEqual(Array(60).fill("fine"));
    expect(textsIn(stage, BOSS)).toEqual([]);
  });

  it("let a task of 45 steps on a long history finish, even with no cache", LONG, async () => {
    const { stage, ci } = await withBuilds(() => "passed");
    stage.model.script = () => "Noted.";
    for (const part of [1, 2, 3]) await say(stage, ANN, `${part} ${PLAN}`);
    stage.model.script = () => ({
      ...(ci.calls.length < 45 ? call("ci_status", { build: ci.calls.length }) : { text: "All passed." }),
      usage: { input: 63_000 },
    });
    await say(stage, ANN, "Check every build.");
    expect([ci.calls.length, textsIn(stage, ANN).slice(3)]).toEqual([45, ["All passed."]]);
    expect(stage.model.requests.at(-1).text.length).toBeGreaterThan(3 * PLAN.length);
  });

  it("stop a loop whose every call is different", LONG, async () => {
    const { stage, ci } = await withBuilds(() => "passed");
    stage.model.script = () => call("ci_status", { build: ci.calls.length });
    await say(stage, ANN, "go");
    expect([ci.calls.length, textsIn(stage, ANN)]).toEqual([100, [expect.stringContaining("limit of 100 steps")]]);
  });

  it("let a status be read for as long as it changes, and not while it only goes back and forth", async () => {
    const statuses = "12345678abababababab".split("");
    const { stage, ci } = await withBuilds(() => statuses.shift() ?? "");
    stage.model.script = ({ last }) => (last.isError ? last.text : call("ci_status"));
    await say(stage, ANN, "go");
    expect(ci.calls).toHaveLength(8 + 9);
    expect(textsIn(stage, ANN).at(-1)).toContain("5 identical calls with identical results");
  });
});

describe("what counts", () => {
  it("is a tenth of the tokens that were read from a cache", async () => {
    const stage = await startStage({ script: () => ({ text: "fine", usage: { input: 10, cacheRead: 100_000 } }) });
    await set(stage, { limits: { dailyTokens: 31_000 } });
    for (const words of ["one", "two", "three", "four"]) await say(stage, ANN, words);
    expect(stage.model.requests).toHaveLength(3);
  });

  it("includes an answer that was stopped near its end", async () => {
    const usage = { input: 300, cacheRead: 2000 };
    const stage = await startStage({
      env: PRICED,
      script: () => ({ chunks: ["word ".repeat(12_000), "END"], hang: true, usage }),
    });
    await stage.api("POST", "/api/policies", { id: "thrift", scope: "company", limits: { dailyTokens: 15_000 } });
    const heard = new Promise<void>((resolve) =>
      stage.services.signals.on("progress", (event) => JSON.stringify(event).includes("END") && resolve()),
    );
    stage.telegram.says(ANN, "write a lot");
    await heard;
    await say(stage, ANN, "/stop");
    await until(() => stage.db.usage.count());
    const { total } = await usageOf(stage);
    expect(total).toMatchObject({ modelCalls: 1, inputTokens: 300, cacheReadTokens: 2000 });
    expect(total.outputTokens).toBeGreaterThan(12_000);
    stage.telegram.says(ANN, "again");
    await stage.telegram.sees(ANN, "limit of 15,000 tokens a day");
  });

  it("includes an answer that broke off, and not a request that was refused", async () => {
    const plans = [{ status: 529, retryAfter: "0" }, { text: "half", cut: true }, { text: "whole" }];
    const stage = await startStage({ script: () => ({ ...plans.shift(), usage: { input: 1000 } }) });
    await say(stage, ANN, "hi");
    expect((await usageOf(stage)).total).toMatchObject({ modelCalls: 2, inputTokens: 2000 });
  });

  it("includes a reply that was thrown away because the server cut its prompt", async () => {
    const stage = await startStage();
    Object.assign(stage.env, stage.model.openAiEnv, { DEPUTY_MODEL: "openai/local" });
    Object.assign(stage.model, { contextTokens: 8192, dropsSilently: true, script: () => "fine" });
    await stage.restart();
    for (const turn of [1, 2, 3, 4]) await say(stage, ANN, `${turn} ${PLAN.slice(0, 12_000)}`);
    expect(stage.model.overflows).toBeGreaterThan(0);
    expect(stage.logs).toContainEqual(expect.objectContaining({ code: "context_window_exceeded" }));
    expect((await usageOf(stage)).total.modelCalls).toBe(stage.model.requests.length);
  });

  it("includes a transcription, which is not made once no tokens are left", async () => {
    const stage = await startStage();
    Object.assign(stage.env, stage.model.openAiEnv);
    await stage.restart();
    stage.telegram.sends(ANN, { voice: { name: "voice.oga", data: "sound" } });
    await stage.telegram.sees(ANN, "words from a recording");
    await stage.settled();
    const [heard] = (await usageOf(stage)).models;
    expect([heard.model, heard.usd > 0, heard.tokens > 0]).toEqual(["openai/gpt-transcribe", true, true]);

    await set(stage, { limits: { dailyTokens: 3000 } });
    stage.telegram.sends(ANN, { voice: { name: "voice.oga", data: "more" } });
    await stage.telegram.sees(ANN, "limit of 3,000 tokens a day");
    expect(stage.model.transcriptions).toHaveLength(1);
  });
});

it("counts a web search at the owners' price, and makes none past the budget", async () => {
  const search = await startSearch();
  const stage = await startStage({ env: { SEARXNG_URL: search.url } });
  await set(stage, { limits: { dailyUsd: 0.015 }, prices: { "search/searxng": { call: 0.01 } } });
  expect(await useTool(stage, ANN, "web_search", { query: "cats" })).toContain("example.com");
  expect(await useTool(stage, ANN, "web_search", { query: "dogs" })).toContain("has been reached");
  expect([search.queries, (await usageOf(stage)).total]).toMatchObject([["cats"], { usd: 0.01, modelCalls: 4 }]);
  await say(stage, ANN, "/usage");
  expect(textsIn(stage, ANN).at(-1)).toContain("search/searxng: $0.01, 1 call\n");
});

it("names each model in use that a budget in dollars cannot bind, once one is set", async () => {
  const { api } = await startStage({ env: PRICED });
  const warningsAfter = async (settings: object) => (await api("PATCH", "/api/settings", settings)).body.warnings ?? [];
  await api("PATCH", "/api/agents/bob-agent", { model: "claude/unheard-of" });
  expect(await warningsAfter({ limits: { steps: 50 } })).toEqual([]);
  expect(await warningsAfter({ limits: { dailyUsd: 10 } })).toEqual([
    "prices: claude/unheard-of has no price, so no limit in dollars binds it",
  ]);
  expect(await warningsAfter({ limits: { dailyUsd: null } })).toEqual([]);
  await api("POST", "/api/policies", { id: "thrift", scope: "person:bob", limits: { dailyUsd: 2 } });
  expect(await warningsAfter({})).toHaveLength(1);
  expect(await warningsAfter({ prices: { "claude/unheard-of": { input: 0, output: 0 } } })).toEqual([]);
});

describe("usage", () => {
  it("is in money by person, agent, model and job, with names, and never shows an unpriced model as free", async () => {
    const usage = { input: 10_000, cacheRead: 100_000, cacheWrite: 10_000, output: 1000 };
    const stage = await startStage({ env: PRICED, script: () => ({ text: "fine", usage }) });
    await stage.api("PATCH", "/api/agents/bob-agent", { model: "claude/unheard-of" });
    await stage.api("POST", "/api/jobs", { id: "digest", agent: "griffin", prompt: "Sum up\nthe day", every: "1d" });
    await stage.api("POST", "/api/jobs/digest/run");
    await say(stage, ANN, "hi");
    await say(stage, BOB, "hi");
    // At $3, $0.30, $3.75 and $15 a million.
    const usd = 0.1125;
    const report = await usageOf(stage);
    expect(report.total).toMatchObject({ usd: 2 * usd, tokens: 363_000, unpricedCalls: 1 });
    expect(report.people).toContainEqual(expect.objectContaining({ name: "Ann", usd }));
    expect(report.agents.at(-1)).toMatchObject({ name: "Bob's agent", usd: null, tokens: 121_000 });
    expect(report.models).toMatchObject([
      { model: "claude/claude-sonnet-4-5" },
      { model: "claude/unheard-of", usd: null },
    ]);
    expect(report.jobs).toMatchObject([{ job: "digest", name: "Sum up the day", usd }]);

    await say(stage, BOSS, "/usage");
    expect(textsIn(stage, BOSS).at(-1)).toMatch(/\$0.23 \+ unpriced.*Ann: \$0.11.*Bob: unpriced.*Sum up the day/s);
    await say(stage, BOB, "/usage");
    expect(textsIn(stage, BOB).at(-1)).not.toMatch(/Ann|Sum up|sonnet/);
  });

  it("refuses a price or a limit that cannot be meant, and names it", async () => {
    const { api } = await startStage();
    for (const [settings, fault] of [
      [{ prices: { "claude/x": { input: 0.000003, output: 15 } } }, "input: expected dollars for a million"],
      [{ prices: { "claude/x": { input: 3 } } }, "expected input and output"],
      [{ prices: { x: { input: 3, output: 15 } } }, "expected a name such as"],
      [{ limits: { dailyUsd: -1 } }, "limits.dailyUsd"],
    ] as const) {
      const { status, body } = await api("PATCH", "/api/settings", settings);
      expect([status, JSON.stringify(body)]).toEqual([400, expect.stringContaining(fault)]);
    }
  });
});

describe("a budget", () => {
  it("warns once, stops at its limit, and is raised from the card by an owner alone", async () => {
    const stage = await dollarAnAnswer();
    const { telegram, model } = stage;
    await set(stage, { limits: { dailyUsd: 4.6 } });
    for (let turn = 0; turn < 4; turn++) await say(stage, ANN, "hi");
    expect(textsIn(stage, BOSS)).toEqual([expect.stringMatching(/Ann.*\$4.00 of the limit of \$4.60 a day/s)]);
    for (let turn = 0; turn < 3; turn++) await say(stage, ANN, "hi");
    expect(model.requests).toHaveLength(5);
    expect(textsIn(stage, ANN).filter((text) => text.includes("owners have been told"))).toHaveLength(1);
    expect(textsIn(stage, ANN).at(-1)).toContain("An owner can raise it");
    expect(await say(stage, BOB, "hi")).toHaveLength(1);

    const [warning, card] = telegram.in(BOSS);
    expect([telegram.in(BOSS).length, warning.buttons]).toEqual([2, []]);
    expect(await telegram.taps(ANN, card, "Raise to $9.20")).toContain("not yours");
    await telegram.taps(BOSS, card, "Raise to $9.20");
    await telegram.sees(ANN, "Boss raised the limit to $9.20 a day");
    expect(await say(stage, ANN, "hi")).toHaveLength(1);
  });

  it.each([
    ["monthlyUsd", 1],
    ["companyMonthlyUsd", 0],
  ])("of %s outlasts the day and not the month, and spares a free model", async (name, bobs) => {
    const stage = await dollarAnAnswer();
    await stage.advance(new Date(stage.now()).setUTCMonth(stage.now().getUTCMonth() + 2, 5) - Date.now());
    await set(stage, { retentionDays: 1, limits: { [name]: 1.2 }, prices: { "claude/free": { input: 0, output: 0 } } });
    await say(stage, ANN, "hi");
    await stage.db.tally.updateMany({ data: { createdAt: stage.now() } });
    await stage.advance(3 * DAY);
    expect(await say(stage, ANN, "hi")).toHaveLength(0);
    expect(await say(stage, BOB, "hi")).toHaveLength(bobs);
    await stage.api("PATCH", "/api/agents/griffin", { model: "claude/free" });
    expect(await say(stage, BOSS, "hi")).toHaveLength(1);
    await stage.advance(31 * DAY);
    expect(await say(stage, ANN, "hi")).toHaveLength(1);
  });

  it.each([
    ["the settings", "PATCH", "/api/settings", {}],
    ["a policy", "POST", "/api/policies", { id: "thrift", scope: "company" }],
  ])(
    "from %s that many due jobs outrun makes one message, pauses none, and loses no reminder",
    LONG,
    async (_, method, path, rest) => {
      const stage = await startStage();
      await stage.api(method, path, { ...rest, limits: { dailyTokens: 10 } });
      for (let job = 0; job < 30; job++)
        await stage.api("POST", "/api/jobs", { agent: "griffin", prompt: "Look", every: "10m" });
      const at = new Date(Date.now() + 60_000).toISOString();
      await stage.api("POST", "/api/jobs", { agent: "griffin", prompt: "Water the plants", at });
      await stage.settled();
      const before = textsIn(stage, BOSS).length;
      await stage.advance(DAY - (stage.now().getTime() % DAY) + 120_000);
      for (let tick = 0; tick < 3; tick++) {
        await stage.settled();
        await stage.advance(600_000);
      }
      await stage.settled();
      expect(textsIn(stage, BOSS).slice(before)).toEqual([
        expect.stringMatching(/has been reached.*jobs that repeat are skipped/s),
      ]);
      expect(await stage.db.job.count({ where: { pausedWhy: { not: null } } })).toBe(0);

      await stage.db.job.deleteMany({ where: { every: { not: null } } });
      await stage.api("DELETE", "/api/policies/thrift");
      await set(stage, { limits: { dailyTokens: null } });
      await stage.advance(3_600_000);
      await stage.telegram.sees(BOSS, /Echo.*Water the plants/s);
    },
  );
});

it("sends only the latest photos again, and opens an older one by its name", async () => {
  const stage = await startStage({ script: () => ({ text: "seen", thinking: "hm" }) });
  for (let turn = 0; turn < 10; turn++) {
    stage.telegram.sends(ANN, { photo: { name: "photo.png", data: createCanvas(8, 8).toBuffer("image/png") } });
    await stage.settled();
  }
  const shown = stage.model.requests.map(({ messages }) => messages.flatMap(({ images = [] }) => images).length);
  expect(shown).toEqual([1, 2, 3, 2, 3, 2, 3, 2, 3, 2]);
  const [, path] = /"path":"(.*?)"}]\n\[This image is no longer shown/.exec(stage.model.requests[9].text) ?? [];
  stage.model.script = obedient;
  const [, looking] = await say(stage, ANN, order("files_read", { path }));
  expect(looking.last.images).toHaveLength(1);
});
