// What a person can do in their private chat and in the group, which looks the same on Telegram and on Slack.
import { setTimeout as sleep } from "node:timers/promises";
import type { FakeSlack, SlackMessage } from "../support/slack.ts";
import { channelOf } from "../support/slack-workspace.ts";
import type { BotMessage, Telegram } from "../support/telegram.ts";
import type { Said, Tap } from "./history.ts";

/** How each messenger's API names its group. */
export const GROUPS = { telegram: -1, slack: "C1" };

/** The run waits for every tap to be taken. */
const LONGEST_PAUSE_MS = 60_000;

export type Message = BotMessage | SlackMessage;

/** A message that has its id, and that the messenger has yet to send on. Each call of it does so. */
export type Written = (said?: Said) => Promise<void>;

export interface Chat {
  /** The person's field in the API. */
  identity: { telegramId: number } | { slackId: string };
  /** How the messenger's API names their private chat. */
  address: string;
  /** With a thread, it mentions the bot in that topic or thread of the group. */
  write(text: string, thread?: number): Written;
  /** Taps a button as this person, whoever's card it is. Resolves to whether Deputy was heard to take it. */
  tap(card: Message, label: Tap["label"], twice: boolean): Promise<boolean>;
}

const isInGroup = ({ chat }: Message) => Object.values(GROUPS).includes(chat);

export function telegramChat(telegram: Telegram, id: number): Chat {
  return {
    identity: { telegramId: id },
    address: String(id),
    write(text, thread) {
      const [mention, topic] = [`@${telegram.bot.username}`, { chat: GROUPS.telegram, thread }];
      const inGroup = text.startsWith("/") ? text.replace(" ", `${mention} `) : `${mention} ${text}`;
      const message = thread ? telegram.record(id, inGroup, topic) : telegram.record(id, text);
      return async () => void telegram.updates.add("message", message);
    },
    tap: (card, label, twice) =>
      telegram
        .taps(id, { ...(card as BotMessage), chat: isInGroup(card) ? GROUPS.telegram : id }, label, { twice })
        .then(
          () => true,
          () => false,
        ),
  };
}

/** `threads` has the first message of each thread, and is shared by everyone. */
export function slackChat(slack: FakeSlack, user: string, threads: Map<number, string>, onPress: () => void): Chat {
  const { courier } = slack;
  const connection = () => `${courier.connections} ${courier.sockets.length}`;
  return {
    identity: { slackId: `${slack.team}:${user}` },
    address: channelOf(user),
    write(text, thread) {
      const heard = slack.record(
        user,
        text,
        thread ? { chat: GROUPS.slack, thread: threads.get(thread), mention: true } : {},
      );
      if (thread && !threads.has(thread)) threads.set(thread, heard.ts);
      const event = { ...heard, type: "message", channel_type: thread ? "channel" : "im" };
      // The stand-in spends its retries in seconds, and Slack spreads them over six minutes.
      return async (said) => {
        const before = connection();
        for (let retry = 0; ; retry = 1) {
          const delivery = slack.emit(event, retry);
          await delivery.done;
          if (said && (retry > 0 || delivery.attempts > 1 || connection() !== before)) said.strayedUntil = Date.now();
          if (delivery.acked) return;
        }
      };
    },
    // Slack never retries a tap. It shows an error, and the person taps again, less and less often.
    async tap(card, label, twice) {
      const chat = isInGroup(card) ? GROUPS.slack : channelOf(user);
      const press = () => {
        onPress();
        return slack.taps(user, { ...(card as SlackMessage), chat }, label);
      };
      for (let pauseMs = 500; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
        const delivery = press();
        if (twice) press();
        await delivery.done;
        if (delivery.acked) return true;
        await sleep(pauseMs);
      }
    },
  };
}
