import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { type Case, NOWHERE } from "./channels.ts";
import type { Steps } from "./dialogue.ts";
import type { Install } from "./install.ts";
import { exchange, timed } from "./measure.ts";
import type { User } from "./users.ts";

interface Calls {
  name: string;
  each: object[];
  /** A global pattern, which the model must find once for each call. */
  expected: RegExp;
  /** What the person asks. */
  words?: string;
}

/** The time that the person waits: for the card, and then from their tap to the answer. */
export async function approving(install: Install, user: User, { name, each, expected, words }: Calls): Promise<number> {
  if (!user.card) return NOWHERE;
  const steps: Steps = ({ number, request, answer }) => {
    if (number === 0) return { calls: each.map((args) => ({ name, args })) };
    expect(request.text.match(expected)?.length).toBeGreaterThanOrEqual(each.length);
    return answer;
  };
  const turn = exchange(install, user.say, steps, words);
  const agree = await user.card();
  // Nobody taps before the run has parked.
  const pausedMs = await timed(() => sleep(30));
  const [{ replyMs }] = await Promise.all([turn, agree()]);
  return replyMs - pausedMs;
}

/** From a command, through a tap on its card, to the notice that it is done. */
export const approvingCommand =
  (command: string, notice: string): Case =>
  async (_, { say, told, card }) => {
    if (!told || !card) return NOWHERE;
    return timed(async () => {
      const [agree] = await Promise.all([card(), say(command)]);
      await Promise.all([told(notice), agree()]);
    });
  };
