import type { Readable, Writable } from "node:stream";
import * as clack from "@clack/prompts";
import { type Config, Environment } from "../../config/environment.ts";
import { Problem } from "../../input/problem.ts";

export interface Streams {
  input: Readable;
  output: Writable;
}

/** The questions that setting up is made of. Each throws a `Problem` if the person cancels. */
export interface Dialogue {
  choose<T extends string>(message: string, labels: Partial<Record<T, string>>): Promise<T>;
  /** Shows a dot for each character. */
  secret(message: string, options?: { optional: boolean }): Promise<string>;
  /** An empty answer takes the usual address. */
  url(message: string, usual: string): Promise<string>;
  text(message: string, suggested?: string, options?: { optional: boolean }): Promise<string>;
  /** Prints text bare, so that it can be copied. */
  show(text: string): void;
  tell(kind: "info" | "step" | "success" | "warn" | "error", text: string): void;
}

export type Answers = Partial<
  Record<Extract<keyof Config, `${string}_${"TOKEN" | "KEY" | "URL" | "MODEL" | "ID"}`>, string>
>;

export function createDialogue(streams: Streams): Dialogue {
  const required = (value?: string): string | undefined => (value?.trim() ? undefined : "This is needed.");
  const Url = Environment.shape.OPENAI_BASE_URL.unwrap();
  const Key = Environment.shape.BRAVE_API_KEY;
  return {
    async choose<T extends string>(message: string, labels: Partial<Record<T, string>>) {
      const options = Object.entries<string | undefined>(labels).flatMap(([value, label]) =>
        label ? { value, label } : [],
      );
      return (await answered(clack.select({ ...streams, message, options }))) as T;
    },
    secret(message, options) {
      function validate(value = ""): string | undefined {
        if (!value.trim()) return options?.optional ? undefined : required(value);
        return Key.safeParse(value).success ? undefined : "No key has spaces, or signs such as … or •. Copy it again.";
      }
      return answered(clack.password({ ...streams, message, validate, clearOnError: true }));
    },
    async url(message, placeholder) {
      const validate = (value = ""): string | undefined =>
        Url.safeParse(value.trim() || placeholder).success ? undefined : `Expected an address such as ${placeholder}.`;
      return Url.parse((await answered(clack.text({ ...streams, message, placeholder, validate }))) || placeholder);
    },
    text: (message, initialValue, options) =>
      answered(clack.text({ ...streams, message, initialValue, validate: options?.optional ? undefined : required })),
    show: (text) => void streams.output.write(`\n${text}\n\n`),
    tell: (kind, text) => clack.log[kind](text, streams),
  };
}

async function answered(asking: Promise<string | symbol | undefined>): Promise<string> {
  const answer = await asking;
  if (typeof answer === "symbol") throw new Problem("missing", "Stopped. Run deputy init to go on.");
  return answer?.trim() ?? "";
}
