import { describe, expect, it } from "vitest";
import { checkModel } from "../../src/models/check.ts";
import { chooseTarget, type ModelConfig } from "../../src/models/choice.ts";
import type { ModelChoice } from "../../src/models/model.ts";
import { connect, setUp, standIn } from "./harness.ts";

const CLAUDE = { ANTHROPIC_API_KEY: "a" };
const OPENAI = { OPENAI_API_KEY: "o" };
const LOCAL = { OPENAI_BASE_URL: "http://localhost:11434/v1", DEPUTY_MODEL: "openai/meta/llama" };

describe("choosing a model", () => {
  it.each<[ModelConfig, ModelChoice, string, string]>([
    [{ ...CLAUDE, ...OPENAI }, {}, "claude/claude-sonnet-5-6", "messages"],
    [OPENAI, { provider: null, model: null }, "openai/gpt-6.2-sol", "responses"],
    [{ ...OPENAI, OPENAI_API: "chat" }, {}, "openai/gpt-6.2-sol", "chat"],
    [LOCAL, {}, "openai/meta/llama", "chat"],
    [{ ...LOCAL, OPENAI_API: "responses" }, { provider: "openai" }, "openai/meta/llama", "responses"],
    [LOCAL, { model: "qwen/qwen4" }, "openai/qwen/qwen4", "chat"],
    [{ ...LOCAL, ...CLAUDE }, { model: "claude/opus" }, "claude/opus", "messages"],
    [CLAUDE, { provider: "claude", model: "claude/opus" }, "claude/opus", "messages"],
    [{ ...LOCAL, ...CLAUDE }, { provider: "claude" }, "claude/claude-sonnet-5-6", "messages"],
  ])("with %j, %j is %s", (config, choice, ref, api) => {
    expect(chooseTarget(config, choice)).toMatchObject({ ref, api });
    expect(connect(config).models.warningFor(choice)).toBeUndefined();
  });

  it.each<[ModelChoice, string]>([
    [{ provider: "cursor", model: "composer" }, '"cursor" is not available'],
    [{ provider: "claude", model: "opus" }, "Set ANTHROPIC_API_KEY"],
  ])("warns of %j, and the default stands in", (choice, words) => {
    expect(connect(LOCAL).models.warningFor(choice)).toContain(words);
    expect(chooseTarget(LOCAL, choice).ref).toBe("openai/meta/llama");
  });

  it.each<[ModelConfig, string]>([
    [{}, "Set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL"],
    [{ DEPUTY_MODEL: "openai/any" }, "Set OPENAI_API_KEY"],
    [{ ANTHROPIC_API_KEY: "sk-ant-…" }, "ANTHROPIC_API_KEY holds a character"],
  ])("says what to set when there is only %j", async (config, words) => {
    await expect(connect(config).ask()).rejects.toMatchObject({
      code: "rejected",
      message: expect.stringContaining(words),
    });
  });

  it("sends nothing while warming up", async () => {
    const { models, model } = await setUp("messages");
    await models.warmUp();
    expect([model.requests, model.violations]).toEqual([[], []]);
  });
});

describe("checking the models", () => {
  it("finds no fault when the default and the fallback both answer", async () => {
    const model = await standIn();
    expect(
      await checkModel({ ...model.env, ...model.openAiEnv, DEPUTY_FALLBACK_MODEL: "openai/spare" }),
    ).toBeUndefined();
    expect(model.requests.map((request) => request.model)).toEqual(["claude-sonnet-5-6", "spare"]);
  });

  it("does not let a working fallback hide a wrong key", async () => {
    const model = await standIn();
    const config = { ...model.env, ...model.openAiEnv, DEPUTY_FALLBACK_MODEL: "openai/spare" };
    const fault = await checkModel({ ...config, ANTHROPIC_API_KEY: "sk-wrong" });
    expect(fault).toContain("Check ANTHROPIC_API_KEY");
    expect(fault).not.toContain("sk-wrong");
  });

  it("names a fallback that cannot be used", async () => {
    const model = await standIn();
    const fault = await checkModel({ ...model.env, DEPUTY_FALLBACK_MODEL: "openai/spare" });
    expect(fault).toMatch(/^DEPUTY_FALLBACK_MODEL: .*OPENAI_API_KEY/);
  });
});
