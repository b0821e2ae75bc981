import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createTranscriber } from "../../src/models/transcribe.ts";
import { APIS, assistant, connect, results, user } from "./harness.ts";

describe("against aimock, a model server that was not written here", () => {
  const mock = new LLMock({ port: 0, chunkSize: 4 });
  beforeAll(async () => {
    mock.on({ hasToolResult: true }, { content: "It is sunny in Zürich." });
    mock.onMessage("weather", {
      reasoning: "Look it up.",
      toolCalls: [{ name: "lookup", arguments: { city: "Zürich" } }],
    });
    mock.onTranscription({ transcription: { text: "Ship it" } });
    await mock.start();
  });
  afterAll(() => mock.stop());

  it.each(APIS)("%s makes a call and answers from its result, with no key", async (api) => {
    const { ask } = connect(
      api === "messages" ? { ANTHROPIC_BASE_URL: mock.url } : { OPENAI_BASE_URL: `${mock.url}/v1`, OPENAI_API: api },
    );
    const messages = [user("How is the weather?")];
    const first = await ask({ messages, cacheKey: "session" });
    expect(first.calls).toMatchObject([{ name: "lookup", arguments: '{"city":"Zürich"}' }]);

    const second = await ask({ messages: [...messages, assistant(first), ...results(first)], cacheKey: "session" });
    expect(second).toMatchObject({ text: "It is sunny in Zürich.", stop: "complete" });
    expect(second.usage.inputTokens).toBeGreaterThan(0);
  });

  it("transcribes", async () => {
    const transcribe = createTranscriber({
      OPENAI_BASE_URL: `${mock.url}/v1`,
      DEPUTY_TRANSCRIPTION_MODEL: "gpt-transcribe",
    });
    expect(await transcribe({ name: "note.m4a", data: Buffer.from("sound") }, new AbortController().signal)).toBe(
      "Ship it",
    );
  });
});
