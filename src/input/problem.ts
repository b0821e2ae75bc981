import type { z } from "zod";
import { clip } from "../text/text.ts";
import { MIB } from "./bytes.ts";
import { PLAIN_WORDS } from "./plain-words.ts";

type ProblemKind = "invalid" | "missing" | "conflict" | "stale" | "forbidden" | "too-large" | "too-fast";

/**
 * Something the user can put right. Its message is written for them, and every edge shows it as it is:
 * HTTP as a 4xx, chat as a notice, a tool as its error, the CLI as one line. Throwing it rolls back the transaction.
 */
export class Problem extends Error {
  readonly kind: ProblemKind;
  /** What is wrong with each field, for a form. By default, the one that the message begins with. */
  readonly fields: Record<string, string> | undefined;

  constructor(kind: ProblemKind, message: string, fields = fieldsIn(message)) {
    super(message);
    this.kind = kind;
    this.fields = fields;
  }
}

function fieldsIn(message: string): Record<string, string> | undefined {
  const [, names, fault = ""] = /^([a-z][\w.-]*(?:, \w+)*): (.+)/s.exec(message) ?? [];
  return names ? Object.fromEntries(names.split(", ").map((name) => [name, fault])) : undefined;
}

export const fileTooLarge = (name: string, maxBytes: number): Problem =>
  new Problem("too-large", `${name} is over the limit of ${+(maxBytes / MIB).toFixed(1)} MB.`);

/** One line that names each faulty field. */
export function describeIssues(error: z.ZodError): string {
  return faultsOf(error)
    .map(([field, message]) => (field ? `${field}: ${message}` : message))
    .join("; ");
}

const faultsOf = (error: z.ZodError): [field: string, message: string][] =>
  error.issues
    .flatMap(faultsIn)
    .slice(0, 10)
    .map(({ path, message }) => [clip(path.join("."), 200), message]);

/** zod reports a faulty key on the object that holds it, or without saying what is wrong with it. */
function faultsIn(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys")
    return issue.keys.map((key) => ({ path: [...path, key], message: "unknown field" }));
  return issue.code === "invalid_key" ? issue.issues.map(({ message }) => ({ path, message })) : [issue];
}

export function parseInput<S extends z.ZodType>(schema: S, input: unknown): z.output<S> {
  const { success, data, error } = schema.safeParse(input, PLAIN_WORDS);
  if (success) return data;
  const named = faultsOf(error).filter(([field]) => field);
  throw new Problem("invalid", describeIssues(error), named.length > 0 ? Object.fromEntries(named) : undefined);
}
