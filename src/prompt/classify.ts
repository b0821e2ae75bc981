import { choice, noul, TypeSafeClient } from "@typesafe-ai/sdk";
import * as z from "zod";
import type { Config } from "../config/environment.ts";
import type { Intent } from "./intent.ts";

const MAX_MESSAGE_CHARS = 2000;
const TIMEOUT_MS = 1500;

const TASKS = {
  chitchat: "A greeting, thanks or small talk, with nothing to find out or do",
  lookup: "A question with a short factual answer",
  analysis: "Comparing, explaining or working something out",
  document: "Writing, editing or summarising a text",
  action: "Changing, sending or scheduling something",
};

const SENSITIVITIES = {
  public: "Nothing that outsiders could not know",
  internal: "The company's own affairs",
  personal: "A person's private affairs",
  financial: "Money, such as pay, prices or accounts",
};

const Probability = z.number().min(0).max(1);
/** Only a label that was offered may become a tag, or reach a log. */
const oneOf = (criteria: object): z.ZodType<Intent["task"]> =>
  z.object({ choice: z.enum(Object.keys(criteria)), confidence: Probability });

/** Asks TypeSafe's Jev, once. Throws on any failure, with an error that may quote the message. */
export async function classify(
  config: Config,
  message: string,
  departments: { id: string; name: string }[],
  signal: AbortSignal,
): Promise<Intent> {
  const client = new TypeSafeClient({
    apiKey: config.TYPESAFE_API_KEY,
    baseURL: config.TYPESAFE_BASE_URL,
    timeout: TIMEOUT_MS,
    retry: { maxRetries: 0 },
    logLevel: "off",
  });
  const domains = { ...Object.fromEntries(departments.map(({ id, name }) => [id, name])), none: "No one department" };
  const questions = {
    task: choice("What kind of work does this message ask for?", TASKS),
    needs_company_knowledge: noul("Does a good answer depend on facts about the sender's company?"),
    sensitivity: choice("What is the most sensitive thing that the message is about?", SENSITIVITIES),
    ...(departments.length > 0 && { domain: choice("Which department's work is it about?", domains) }),
  };
  const state = message.slice(0, MAX_MESSAGE_CHARS).toWellFormed();
  const reply = await client.systemOne({ state, questions }, { signal });

  const { needs_company_knowledge: need, ...choices } = z
    .object({
      task: oneOf(TASKS),
      needs_company_knowledge: z.object({ noul: Probability }),
      sensitivity: oneOf(SENSITIVITIES),
      domain: oneOf(domains).optional().catch({ choice: "unknown", confidence: 0 }),
    })
    .parse(reply.answers);
  return { ...choices, domain: departments.length > 0 ? choices.domain : undefined, knowledgeNeed: need.noul };
}
