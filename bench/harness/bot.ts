// A bot as the benchmark sees it from outside: some processes between a stand-in Telegram and a scripted model.
import { afterTest } from "../../test/support/database.ts";
import { startModel } from "../../test/support/model.ts";
import type { Wire } from "../../test/support/model-wire.ts";
import { startTelegram } from "../../test/support/telegram.ts";
import type { BotApi } from "../../test/support/telegram-api.ts";
import { createDialogue } from "./dialogue.ts";

export type StandIns = Awaited<ReturnType<typeof startStandIns>>;

export interface Bot extends StandIns {
  /** Starts it again on the same data. */
  launch(): Promise<unknown>;
  /** Signals the process that was launched last, and waits for it to end. */
  stop(signal: NodeJS.Signals): Promise<void>;
  cpuMs(): number;
  mib(): number;
}

/** Hears of each item as a stand-in records it. Polling would blur the times and take CPU from Deputy. */
export function watch<T>(list: T[], listener: (item: T) => void): void {
  list.push = (...items) => {
    for (const item of items) listener(item);
    return Array.prototype.push.apply(list, items);
  };
}

export async function startStandIns(botApi?: BotApi, claude?: Wire) {
  const dialogue = createDialogue();
  const [telegram, model] = await Promise.all([startTelegram(botApi), startModel(dialogue.script, claude)]);
  afterTest(() => Promise.all([telegram.close(), model.close()]));
  watch(telegram.messages, ({ text }) => dialogue.delivered(text));
  watch(telegram.drafts, ({ text }) => dialogue.previewed(text));
  return { dialogue, telegram, model };
}
