// What is wrong with a value, for someone who has never heard of zod. A schema's own message comes before these.
import type { z } from "zod";

const TYPES: Partial<Record<string, string>> = {
  string: "text",
  number: "a number in plain digits, such as 200000",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "an object",
  record: "an object",
};

const FORMATS: Partial<Record<string, string>> = {
  url: "an address such as https://example.com",
  datetime: "a time such as 2030-01-31T09:00:00Z",
  date: "a date such as 2030-01-31",
};

const UNITS: Partial<Record<string, string>> = { string: " characters", array: " items" };

const either = (choices: string[]): string =>
  [choices.slice(0, -1).join(", "), choices.at(-1)].filter(Boolean).join(" or ");

const amount = (bound: number | bigint, origin: string): string =>
  bound.toLocaleString("en-US", { maximumFractionDigits: 20 }) + (UNITS[origin] ?? "");

function inPlainWords(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return "is required";
  switch (issue.code) {
    case "invalid_type":
      return `expected ${TYPES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `expected ${either(issue.values.map(String))}`;
    case "invalid_format":
      if (issue.format === "regex") return `expected text that matches ${issue.pattern}`;
      return `expected ${FORMATS[issue.format] ?? `a valid ${issue.format}`}`;
    case "not_multiple_of":
      return `expected a multiple of ${issue.divisor}`;
    case "too_small":
      if (issue.minimum === 1 && UNITS[issue.origin]) return "cannot be empty";
      return `expected ${issue.inclusive ? "at least" : "more than"} ${amount(issue.minimum, issue.origin)}`;
    case "too_big":
      return `expected ${issue.inclusive ? "at most" : "less than"} ${amount(issue.maximum, issue.origin)}`;
    case "invalid_union": {
      const wanted = issue.errors.flatMap((faults) => faults.slice(0, 1));
      const inner = wanted.find(({ path }) => path.length > 0);
      if (inner) return `${inner.path.join(".")}: ${inner.message}`;
      const choices = new Set(wanted.map(({ message }) => message.replace(/^expected /, "")));
      return choices.size > 0 ? `expected ${either([...choices])}` : "is not one of the kinds allowed";
    }
    default:
      return undefined;
  }
}

/** For `safeParse`. */
export const PLAIN_WORDS = { error: inPlainWords };
