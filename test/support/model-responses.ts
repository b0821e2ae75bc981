import { z } from "zod";
import { CallId, countsOf, ImageUrl, openAiErrors, Parameters, seeCall, seeUser, ToolName } from "./model-openai.ts";
import { checkToolSchema, insist, namedEvent, type SeenMessage, type Wire } from "./model-wire.ts";

const text = z.string().regex(/\S/);
const Part = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("input_text"), text }),
  z.strictObject({ type: z.literal("input_image"), detail: z.string(), image_url: ImageUrl }),
]);
const Item = z.union([
  z.strictObject({ type: z.literal("user").default("user"), role: z.literal("user"), content: Part.array().min(1) }),
  z.strictObject({ type: z.literal("said").default("said"), role: z.literal("assistant"), content: text }),
  z.object({
    type: z.literal("message"),
    role: z.literal("assistant"),
    phase: z.string(),
    content: z.object({ type: z.literal("output_text"), text: z.string() }).array(),
  }),
  z.object({ type: z.literal("reasoning"), id: z.string(), encrypted_content: z.string().endsWith("sealed") }),
  z.object({ type: z.literal("function_call"), call_id: CallId, name: ToolName, arguments: z.string() }),
  z.strictObject({ type: z.literal("function_call_output"), call_id: CallId, output: z.string() }),
]);
const Tool = z.strictObject({
  type: z.literal("function"),
  name: ToolName,
  description: z.string(),
  parameters: Parameters,
  strict: z.literal(false),
});
const Body = z.strictObject({
  model: z.string(),
  stream: z.literal(true),
  store: z.literal(false),
  prompt_cache_key: z.string().max(64).optional(),
  instructions: z.string().default(""),
  tools: Tool.array().default([]),
  input: Item.array().min(1),
});

function see(items: z.output<typeof Item>[]): SeenMessage[] {
  const seen: SeenMessage[] = [];
  for (const [index, item] of items.entries()) {
    if (item.type === "reasoning") {
      const next = items[index + 1]?.type;
      insist(next === "message" || next === "function_call", "a reasoning item lacks its required following item");
    } else if (item.type === "user") {
      const texts = item.content.flatMap((part) => (part.type === "input_text" ? [part.text] : []));
      const urls = item.content.flatMap((part) => (part.type === "input_image" ? [part.image_url] : []));
      seen.push(seeUser(texts, urls));
    } else if (item.type === "function_call_output") {
      seen.push({ role: "tool", text: item.output, callId: item.call_id });
    } else if (item.type === "function_call") {
      const last = seen.at(-1);
      const call = seeCall(item.call_id, item.name, item.arguments);
      if (last?.role === "assistant") last.calls = [...(last.calls ?? []), call];
      else seen.push({ role: "assistant", text: "", calls: [call] });
    } else {
      seen.push({
        role: "assistant",
        text: item.type === "said" ? item.content : item.content.map((p) => p.text).join(""),
      });
    }
  }
  return seen;
}

export const responsesWire: Wire = {
  ...openAiErrors,

  read(json) {
    const { model, instructions, tools, input } = Body.parse(json);
    for (const tool of tools) checkToolSchema(tool.parameters);
    return { model, system: instructions, tools: tools.map(({ name }) => name), messages: see(input) };
  },

  write(answer) {
    const { id, thinking, chunks, calls, stop } = answer;
    const content = [namedEvent("response.created", { response: { id: `resp_${id}`, status: "in_progress" } })];
    const output: object[] = [];

    function add(item: object, finished: object, deltas: string[] = []): void {
      const output_index = output.push({ ...item, ...finished }) - 1;
      content.push(
        namedEvent("response.output_item.added", { output_index, item }),
        ...deltas.map((delta) => namedEvent("response.output_text.delta", { output_index, delta })),
        namedEvent("response.output_item.done", { output_index, item: output.at(-1) }),
      );
    }

    if (thinking !== undefined) {
      add(
        { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: "part" },
        { encrypted_content: `${thinking} sealed` },
      );
    }
    if (chunks.length > 0) {
      const phase = calls.length > 0 ? "commentary" : "final_answer";
      const said = [{ type: "output_text", text: chunks.join(""), annotations: [] }];
      add({ type: "message", id: `msg_${id}`, role: "assistant", phase, content: [] }, { content: said }, chunks);
    }
    for (const call of calls) {
      add(
        { type: "function_call", id: `fc_${call.id}`, call_id: call.id, name: call.name, arguments: "" },
        { arguments: call.json },
      );
    }

    const { input, details } = countsOf(answer);
    const usage = { input_tokens: input, output_tokens: answer.usage.output, input_tokens_details: details };
    const status = stop === "complete" ? "completed" : "incomplete";
    const incomplete_details =
      stop === "complete" ? null : { reason: stop === "refused" ? "content_filter" : "max_output_tokens" };
    return {
      content,
      ending: [namedEvent(`response.${status}`, { response: { status, incomplete_details, output, usage } })],
    };
  },
};
