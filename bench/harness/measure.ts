import { setTimeout as sleep } from "node:timers/promises";
import type { Bot } from "./bot.ts";
import type { Steps } from "./dialogue.ts";
import type { Install } from "./install.ts";

export type Say = (text: string) => unknown;

export const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index + 1);

export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1] ?? Number.NaN;

export const median = (values: number[]): number => percentile(values, 0.5);

export const onTelegram =
  ({ telegram }: Bot, userId: number): Say =>
  (text) =>
    telegram.says(userId, text);

/** A model that takes this long. */
export const slowly =
  (ms: number): Steps =>
  ({ answer }) =>
    sleep(ms, answer);

/** One message, timed to its first model request and to its answer. */
export async function exchange({ dialogue }: Bot, say: Say, steps?: Steps, words?: string) {
  const { id, text } = dialogue.compose(steps, words);
  const marks = [dialogue.when(`request-${id}`), dialogue.when(`answer-${id}`)] as const;
  const sentAt = performance.now();
  const [askedAt, answeredAt] = await Promise.all([...marks, say(text)]);
  return { modelMs: askedAt - sentAt, replyMs: answeredAt - sentAt };
}

/** Does something `count` times, one after another. `cpuMs` is the mean for one. */
export async function series<T>(bot: Bot, count: number, one: (number: number) => Promise<T>) {
  const before = bot.cpuMs();
  const results: T[] = [];
  for (const number of range(count)) results.push(await one(number));
  return { results, cpuMs: (bot.cpuMs() - before) / count };
}

/** Turns one after another, each from the next of the first 20 members unless `say` is given. */
export async function turns(bot: Bot, count: number, given: { say?: Say; steps?: Steps; words?: string } = {}) {
  const { results, cpuMs } = await series(bot, count, (number) =>
    exchange(bot, given.say ?? onTelegram(bot, (number % 20) + 1), given.steps, given.words),
  );
  const [model, reply] = [results.map(({ modelMs }) => modelMs), results.map(({ replyMs }) => replyMs)];
  return { model, reply, modelMs: median(model), replyMs: median(reply), cpuMs };
}

/** The first `users` members write at the same moment. */
export async function burst(bot: Bot, users: number, steps?: Steps) {
  const before = bot.cpuMs();
  const all = await Promise.all(range(users).map((user) => exchange(bot, onTelegram(bot, user), steps)));
  const reply = all.map(({ replyMs }) => replyMs);
  return { reply, lastMs: Math.max(...reply), cpuMs: (bot.cpuMs() - before) / users };
}

/** As if everyone had sent /new, so that one case's history does not weigh on the next. */
export const newSessions = (install: Install) => install.sql(`UPDATE sessions SET current = false WHERE current`);

/** Lets V8 compile the path of a turn, which would otherwise flatter whatever is measured later. */
export async function warmUp(install: Install): Promise<void> {
  for (const _ of range(8)) await burst(install, 20);
  await newSessions(install);
}

/** CPU milliseconds a second while nothing happens. */
export async function idleCpu(bot: Bot, seconds = 3): Promise<number> {
  return (await series(bot, seconds, () => sleep(1000))).cpuMs;
}

/** Waits, for a minute at most, until the bot uses under a twentieth of a core. */
export async function settle(bot: Bot): Promise<void> {
  for (const _ of range(30)) if ((await idleCpu(bot, 2)) < 50) return;
}

/** The most memory in use at any sample during some work. */
export async function withPeak<T>(bot: Bot, work: () => Promise<T>, everyMs = 500): Promise<T & { peakMib: number }> {
  let peakMib = 0;
  const sample = () => (peakMib = Math.max(peakMib, bot.mib()));
  const sampler = setInterval(sample, everyMs);
  const result = await work().finally(() => clearInterval(sampler));
  return { ...result, peakMib: sample() };
}

/** The size of the system prompt and the tools, as the request for a "hi" has them. */
export async function promptBytes(bot: Bot, userId: number): Promise<number> {
  await exchange(bot, onTelegram(bot, userId), undefined, "hi");
  const body = bot.model.requests.at(-1)?.body;
  return Buffer.byteLength(JSON.stringify([body?.system, body?.tools]));
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
