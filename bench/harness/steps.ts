// Models that check what their calls gave, so that a failure cannot pass for a fast answer.
import { expect } from "vitest";
import type { Steps } from "./dialogue.ts";

/** Makes these calls in one reply, and answers if the result of each is the expected text, or matches it. */
export const callingAll =
  (name: string, each: object[], expected: string | RegExp): Steps =>
  ({ number, request, answer }) => {
    if (number === 0) return { calls: each.map((args) => ({ name, args })) };
    const fitting = typeof expected === "string" ? expected : expect.stringMatching(expected);
    expect(request.messages.slice(-each.length).map(({ text }) => text)).toEqual(each.map(() => fitting));
    return answer;
  };

export const calling = (name: string, args: object, expected: string | RegExp): Steps =>
  callingAll(name, [args], expected);

export const scripting = (code: string, expected: string): Steps => calling("run_script", { code }, expected);
