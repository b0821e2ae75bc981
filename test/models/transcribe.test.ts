import { describe, expect, it } from "vitest";
import { Problem } from "../../src/input/problem.ts";
import type { ModelConfig } from "../../src/models/choice.ts";
import { createTranscriber } from "../../src/models/transcribe.ts";
import { serve } from "../support/serve.ts";
import { standIn } from "./harness.ts";

const VOICE = { name: "voice/file_3.oga", data: Buffer.from("OggS sound") };

function transcribe(config: ModelConfig, audio = VOICE, signal = new AbortController().signal): Promise<string> {
  return createTranscriber({ ...config, DEPUTY_TRANSCRIPTION_MODEL: "gpt-transcribe" })(audio, signal);
}

describe("transcribing", () => {
  it("sends a Telegram voice note as Ogg, and cleans the words", async () => {
    const model = await standIn();
    model.transcript = " Ship it\0 ";
    expect(await transcribe(model.openAiEnv)).toBe("Ship it\uFFFD");
    expect(model.transcriptions).toEqual([{ model: "gpt-transcribe", name: "audio.ogg", data: VOICE.data }]);
  });

  it("says why when it cannot", async () => {
    const model = await standIn();
    const config = model.openAiEnv;
    model.transcript = "";
    const faults: [() => Promise<string>, string][] = [
      [() => transcribe(model.env), "needs OPENAI_API_KEY"],
      [() => transcribe({ ...config, OPENAI_API_KEY: "wrong" }), "Check OPENAI_API_KEY"],
      [() => transcribe({ ...config, OPENAI_BASE_URL: model.url }), "does not transcribe"],
      [() => transcribe(config, { ...VOICE, name: "call.amr" }), "format"],
      [() => transcribe(config, { ...VOICE, data: Buffer.alloc(0) }), "empty"],
      [() => transcribe(config, { ...VOICE, data: Buffer.alloc(25_000_001) }), "25 MB"],
      [() => transcribe(config), "No speech"],
    ];
    for (const [attempt, words] of faults) {
      const error = await attempt().catch((thrown: unknown) => thrown);
      expect(error).toBeInstanceOf(Problem);
      expect(String(error)).toContain(words);
    }
  });

  it("sends a recording nowhere that a redirect names", async ({ onTestFinished }) => {
    let followed = false;
    const elsewhere = await serve((_, response) => void response.end(String((followed = true))));
    const moved = await serve((_, response) => void response.writeHead(307, { location: elsewhere.url }).end());
    onTestFinished(() => Promise.all([moved.close(), elsewhere.close()]).then(() => {}));
    const error = await transcribe({ OPENAI_BASE_URL: moved.url }).catch(String);
    expect([followed, error]).toEqual([false, expect.stringContaining("redirect")]);
  });

  it("stops with the signal's reason", async () => {
    const model = await standIn();
    const signal = AbortSignal.abort(new Error("stopped"));
    await expect(transcribe(model.openAiEnv, VOICE, signal)).rejects.toBe(signal.reason);
  });
});
