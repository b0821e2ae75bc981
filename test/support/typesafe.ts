// A strict stand-in for TypeSafe's System One API.
import { onTestFinished } from "vitest";
import { z } from "zod";
import { serve } from "./serve.ts";

const KEY = "stand-in-typesafe-key";

const Question = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("noul"), instructions: z.string(), criteria: z.null().optional() }),
  z.strictObject({
    type: z.literal("choice"),
    instructions: z.string(),
    criteria: z.record(z.string(), z.string()).refine((labels) => Object.keys(labels).length >= 2),
  }),
]);
const Body = z.strictObject({
  model: z.literal("jev-latest"),
  state: z
    .string()
    .min(1)
    .refine((text) => text.isWellFormed()),
  questions: z.record(z.string(), Question),
});

/** For each question a probability, or a label and its confidence. A status fails, and "hang" never answers. */
export type Verdicts = Record<string, number | [string, number]> | number | "hang";

export async function startTypeSafe(verdicts: Verdicts) {
  const served = await serve((req, res, raw) => {
    const reply = (status: number, body: object) =>
      res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (req.method !== "POST" || req.url !== "/v1/systemone") return reply(404, {});
    if (req.headers.authorization !== `Bearer ${KEY}`) return reply(401, {});
    const { data: body } = Body.safeParse(JSON.parse(raw.toString()));
    if (!body) return reply(422, {});
    jev.requests.push(body);
    const given = jev.verdicts;
    if (given === "hang") return undefined;
    if (typeof given === "number") return reply(given, { message: `Could not classify: ${body.state}` });
    const answers = Object.entries(body.questions).map(([name, question]) => {
      if (question.type === "noul") return [name, { type: "noul", noul: given[name] ?? 0.9 }];
      const [choice = "", confidence] = [given[name] ?? [Object.keys(question.criteria)[1], 0.9]].flat();
      return [name, { type: "choice", choice, confidence, probabilities: { [choice]: confidence } }];
    });
    const usage = { input_tokens: 9, output_tokens: 4 };
    return reply(200, { model: "jev-1", answers: Object.fromEntries(answers), usage });
  });
  onTestFinished(served.close);
  const requests: z.output<typeof Body>[] = [];
  const jev = { verdicts, requests, env: { TYPESAFE_API_KEY: KEY, TYPESAFE_BASE_URL: served.url } };
  return jev;
}
