import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../test/support/until.ts";
import type { Bot, StandIns } from "./bot.ts";
import { exchange, onTelegram, range, settle } from "./measure.ts";

const POLL_WITHIN_MS = 300_000;
/** A bot that limits how many turns it runs at once never has them all at the model. */
const REACH_MODEL_MS = 10_000;

/** Resolves when Telegram is next asked for messages. */
export function nextPoll({ telegram: { calls } }: StandIns): Promise<unknown> {
  const from = calls.length;
  return until(() => calls.slice(from).some(({ method }) => method === "getUpdates"), POLL_WITHIN_MS);
}

/**
 * From a launch to the first reply. The message waits for a poll, since some bots drop older ones. It is taken once,
 * since OpenClaw does not start its channels after three restarts in five minutes.
 */
export async function restartMs(bot: Bot): Promise<number> {
  await settle(bot);
  await bot.stop("SIGTERM");
  const launchedAt = performance.now();
  await Promise.all([nextPoll(bot), bot.launch()]);
  await exchange(bot, onTelegram(bot, 1));
  return performance.now() - launchedAt;
}

/** `kill -9` while the model holds up a message from each of `users`, then a launch. `lastMs` counts from the kill. */
export async function crash(bot: Bot, users: number, waitMs: number) {
  const { dialogue, telegram } = bot;
  let killed = false;
  const ids = range(users).map((user) => {
    const { id, text } = dialogue.compose(({ answer }) => (killed ? answer : { hang: true }));
    telegram.says(user, text);
    return id;
  });
  const asked = ids.map((id) => dialogue.when(`request-${id}`));
  await Promise.race(asked);
  await Promise.race([Promise.all(asked), sleep(REACH_MODEL_MS)]);
  await bot.stop("SIGKILL");
  killed = true;

  const killedAt = performance.now();
  const answered = Promise.all(ids.map((id) => dialogue.when(`answer-${id}`)));
  await bot.launch();
  const times = await Promise.race([answered, sleep(waitMs, undefined, { ref: false })]);
  return {
    /** NaN if some message was never answered. */
    lastMs: times ? Math.max(...times) - killedAt : Number.NaN,
    /** How many answers each message has had by now. */
    answers: () => ids.map((id) => telegram.messages.filter(({ text }) => text.endsWith(`answer-${id}`)).length),
  };
}
