import { describe, expect, it } from "vitest";
import { ANN, BOSS, call, startStage } from "../support/deputy.ts";
import { type Script } from "../support/model.ts";
import { assistant, configFor, connect, setUp, standIn, user } from "./harness.ts";

const prose = (chars: number) => "The quarterly report lists every open order. ".repeat(chars / 45);
const loaded = (context_length: number) => ({ models: [{ name: "qwen3:latest", context_length }] });

describe("a model's window", () => {
  it.each<[string, Record<string, unknown>, number | undefined]>([
    ["Ollama", { "/api/ps": loaded(4096) }, 4096],
    ["Ollama, before the model is loaded", { "/api/ps": { models: [] } }, undefined],
    ["llama.cpp", { "/props": { default_generation_settings: { n_ctx: 8192 } } }, 8192],
    ["vLLM", { "/v1/models": { data: [{ id: "qwen3", max_model_len: 32_768 }] } }, 32_768],
    [
      "OpenRouter",
      {
        "/v1/models": {
          data: [
            { id: "other", context_length: 9 },
            { id: "qwen3", context_length: 40_960 },
          ],
        },
      },
      40_960,
    ],
    ["Mistral", { "/v1/models": { data: [{ id: "qwen3", max_context_length: 131_072 }] } }, 131_072],
    [
      "a server that talks nonsense",
      { "/props": [1], "/v1/models": { data: [{ id: "qwen3", max_model_len: -1 }] } },
      undefined,
    ],
  ])("is asked of %s", async (_, pages, tokens) => {
    const model = Object.assign(await standIn(), { pages });
    const { models } = connect({ ...configFor("chat", model), DEPUTY_MODEL: "openai/qwen3" });
    expect(await models.windowOf({})).toBe(tokens);
  });

  it("is measured when a session grows and the server's count does not", async () => {
    const { ask, model, models } = await setUp("chat");
    Object.assign(model, { contextTokens: 4096, dropsSilently: true });
    const messages = [user(prose(8000))];
    const talk = async () => {
      for (;;) messages.push(assistant(await ask({ messages, cacheKey: "session" })), user(prose(1500)));
    };
    await expect(talk()).rejects.toMatchObject({ code: "overflow" });
    expect([model.overflows, await models.windowOf({})]).toEqual([1, 4096]);
  });

  it("is not trusted to have held a request that was estimated to fit, but counted nearly full", async () => {
    const { ask, model } = await setUp("chat", () => ({ text: "ok", usage: { input: 4000 } }));
    model.pages = { "/api/ps": { models: [{ name: "gpt-6.2-sol", context_length: 4096 }] } };
    await expect(ask({ messages: [user(prose(9000))] })).rejects.toMatchObject({ code: "overflow" });
  });

  it.each([
    ["padding", " ".repeat(30_000) + prose(7000), 1700],
    ["a count of only the uncached part", prose(40_000), 300],
  ])("is not guessed from %s", async (_, text, input) => {
    const { ask, models } = await setUp("chat", () => ({ text: "ok", usage: { input } }));
    await ask({ messages: [user(text)] });
    expect(await models.windowOf({})).toBeUndefined();
  });
});

describe("on a server that drops old messages and says nothing", () => {
  const QUESTION = "What is the report about?";
  const reader: Script = ({ system, messages, last }) => {
    if (system.startsWith("Summarise")) return "Some talk.";
    if (!messages.some(({ text }) => text.includes(QUESTION))) return "Hello there";
    return last.role === "tool" ? "It is about orders" : call("x_report");
  };

  async function onOllama(contextTokens: number, declares: boolean, script = reader) {
    const model = await standIn((request) => {
      if (declares) model.pages["/api/ps"] = loaded(model.contextTokens);
      return script(request);
    });
    Object.assign(model, { contextTokens, dropsSilently: true, pages: declares ? { "/api/ps": { models: [] } } : {} });
    const stage = await startStage({ env: { ...model.openAiEnv, DEPUTY_MODEL: "openai/qwen3" } });
    await stage.connect("x", { report: { readOnly: true, run: () => prose(45_000) } });
    await stage.agent({ id: "desk", tools: ["x_*"], callers: { team: { tools: "*" } } });
    await stage.talkTo(ANN, "desk");
    const say = async (who: number, text: string) => {
      const before = stage.telegram.in(who).length;
      stage.telegram.says(who, text);
      await stage.settled();
      return stage.telegram
        .in(who)
        .slice(before)
        .map((message) => message.text);
    };
    return { model, say };
  }

  it.each([true, false])(
    "a long result does not push out the question (window known at first: %s)",
    async (declares) => {
      const { model, say } = await onOllama(4096, declares);
      expect(await say(ANN, QUESTION)).toEqual(["It is about orders"]);
      expect(model.requests.at(-1)?.last.text).toMatch(/Cut here to fit.*offset by \d+/);
      expect(model.overflows).toBe(declares ? 0 : 1);
    },
  );

  it("a task of many steps keeps its question, whatever the summary says", async () => {
    let steps = 0;
    const { model, say } = await onOllama(4096, true, (request) =>
      request.last.role === "tool" && steps++ < 4 ? call("x_report", { page: steps }) : reader(request),
    );
    expect(await say(ANN, QUESTION)).toEqual(["It is about orders"]);
    expect(model.requests.at(-1)?.text).toContain("Some talk.");
    expect(model.overflows).toBe(0);
  });

  it("the sender hears that a message was too long to be seen whole", async () => {
    const { model, say } = await onOllama(2048, true, () => "Read");
    await say(ANN, "hello");
    expect(await say(ANN, `First words. ${"数据库迁移".repeat(600)} Last words.`)).toEqual([
      expect.stringContaining("sees only part"),
      "Read",
    ]);
    expect(model.requests.at(-1)?.last.text).toMatch(/First words.*left out here.*Last words/s);
  });

  it("a window with little room is answered in, and named once", async () => {
    const { model, say } = await onOllama(100_000, false);
    await say(BOSS, "hello");
    const needed = Math.ceil(JSON.stringify(model.requests[0]?.body).length / 4);
    const tight = await onOllama(needed + 1100, true);
    expect(await tight.say(BOSS, "hello")).toEqual([expect.stringContaining("OLLAMA_CONTEXT_LENGTH"), "Hello there"]);
    expect(await tight.say(BOSS, "hello again")).toEqual(["Hello there"]);
  });

  it.each([true, false])(
    "an owner is answered without the tools that do not fit (window declared: %s)",
    async (known) => {
      const { model, say } = await onOllama(3200, true);
      if (known) model.pages["/api/ps"] = loaded(3200);
      expect(await say(BOSS, "hello")).toEqual([expect.stringContaining("use /console"), "Hello there"]);
      expect(model.requests.at(-1)?.tools).toContain("web_fetch");
      expect(model.requests.at(-1)?.tools).not.toContain("agent_save");
    },
  );

  it("a window with no room is named, and raising it takes effect at once", async () => {
    const { model, say } = await onOllama(2048, true);
    expect(await say(BOSS, "hello")).toEqual([expect.stringMatching(/too small.*2,048.*OLLAMA_CONTEXT_LENGTH/)]);
    Object.assign(model, { contextTokens: 32_768, pages: { "/api/ps": loaded(32_768) } });
    expect(await say(BOSS, "hello")).toEqual(["Hello there"]);
  });
});

it("a grown session that is refused gets a shorter try, and stays whole if that is refused too", async () => {
  const stage = await startStage();
  const say = async (text: string) => {
    stage.telegram.says(ANN, text);
    await stage.settled();
    return stage.telegram.in(ANN).at(-1)?.text;
  };
  async function growThen(refuse: Script) {
    stage.model.script = () => "fine";
    for (const text of ["/new", `first ${prose(3000)}`, `second ${prose(3000)}`, `third ${prose(3000)}`])
      await say(text);
    stage.model.script = refuse;
  }

  for (const refusal of [
    {
      status: 429,
      message: "Request too large for gpt on tokens per min (TPM). The input or output tokens must be reduced.",
    },
    { status: 429, message: "This would exceed your input tokens a minute", retryAfter: "60" },
    { status: 400, message: "Zu viel Text" },
    { status: 422 },
  ]) {
    await growThen(({ system, text }) =>
      system.startsWith("Summarise") ? "Earlier talk." : text.includes("first The") ? refusal : "shorter",
    );
    expect(await say("and now?"), JSON.stringify(refusal)).toBe("shorter");
    const asked = stage.model.requests.length;
    expect(await say("and then?")).toBe("shorter");
    expect(stage.model.requests.length).toBe(asked + 1);
  }

  await growThen(({ system }) => (system.startsWith("Summarise") ? "Talk." : { status: 400 }));
  expect(await say("and now?")).toContain("rejected the request");
  stage.model.script = ({ text }) => (text.includes("first The") ? "whole" : "shortened");
  expect(await say("and then?")).toBe("whole");
});

it("an owner reads the provider's own words without the key, and a member and the log do not", async () => {
  const stage = await startStage();
  stage.model.script = () => ({ status: 400, message: `Region closed for ${stage.model.env.ANTHROPIC_API_KEY}` });
  for (const who of [BOSS, ANN]) stage.telegram.says(who, "hello");
  await stage.settled();
  expect(stage.telegram.in(BOSS).at(-1)?.text).toContain("The provider said: Region closed for [redacted]");
  expect(JSON.stringify([stage.telegram.in(ANN), stage.logs])).not.toContain("Region closed");
});
