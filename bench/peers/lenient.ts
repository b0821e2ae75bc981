// The stand-ins refuse whatever Deputy should never send. Peers use more of each API, and must not pay for that.
import type { ServerResponse } from "node:http";
import { z } from "zod";
import { claudeWire } from "../../test/support/model-claude.ts";
import type { Wire } from "../../test/support/model-wire.ts";
import { BotApi } from "../../test/support/telegram-api.ts";
import type { Params } from "../../test/support/telegram-rules.ts";

export class LenientBotApi extends BotApi {
  override call(method: string, { parse_mode, ...params }: Params, res: ServerResponse): unknown {
    if (/^set(MyShortDescription|MessageReaction)$/.test(method)) return true;
    // The benchmark's answers hold no markup, so escapes are all there is to undo.
    if (parse_mode === "MarkdownV2") params.text = params.text?.replaceAll(/\\(.)/g, "$1");
    return super.call(method, params, res);
  }
}

const MARK_NUMBER = /(?<=request-)\d+/g;
const Blocks = z.object({ text: z.string().optional() }).array();
const Content = z.union([z.string(), Blocks.transform((blocks) => blocks.map(({ text }) => text).join("\n"))]);
const Body = z.object({
  model: z.string(),
  system: Content.default(""),
  tools: z.object({ name: z.string() }).array().default([]),
  messages: z.object({ role: z.enum(["user", "assistant"]), content: Content }).array(),
});

export const lenientClaude: Wire = {
  ...claudeWire,
  read(json) {
    const { model, system, tools, messages } = Body.parse(json);
    // A peer may quote the chat so far beside the new message. Only the newest mark says what to answer.
    const numbers = messages.flatMap(({ content }) => content.match(MARK_NUMBER) ?? []).map(Number);
    const newest = String(Math.max(...numbers));
    return {
      model,
      system,
      tools: tools.map(({ name }) => name),
      messages: messages.map(({ role, content }) => ({ role, text: content.replaceAll(MARK_NUMBER, newest) })),
    };
  },
  write(answer, body) {
    if (z.object({ stream: z.literal(true) }).safeParse(body).success) return claudeWire.write(answer, body);
    const whole = {
      content: answer.chunks.map((text) => ({ type: "text", text })),
      stop_reason: "end_turn",
      usage: { input_tokens: answer.usage.input, output_tokens: answer.usage.output },
    };
    return { content: [], ending: [JSON.stringify(whole)] };
  },
};
