// One private chat for each person, which looks the same on Telegram and on Slack.
import { setTimeout as sleep } from "node:timers/promises";
import type { FakeSlack, SlackMessage } from "../support/slack.ts";
import { channelOf } from "../support/slack-workspace.ts";
import type { BotMessage, Telegram } from "../support/telegram.ts";
import { chatOf } from "../support/telegram-api.ts";
import type { Said, Tap } from "./history.ts";

export type Message = BotMessage | SlackMessage;

/** A message that has its id, and that the messenger has yet to send on. Each call of it does so. */
export type Written = (said?: Said) => Promise<void>;

export interface Chat {
  /** The person's field in the API. */
  identity: { telegramId: number } | { slackId: string };
  /** How the messenger's API names the chat. */
  address: string;
  write(text: string): Written;
  /** Taps a button as this person, whoever's card it is. Resolves to whether Deputy was heard to take it. */
  tap(card: Message, label: Tap["label"], twice: boolean): Promise<boolean>;
}

export function telegramChat(telegram: Telegram, id: number): Chat {
  let messages = 0;
  return {
    identity: { telegramId: id },
    address: String(id),
    write(text) {
      const message = {
        message_id: 1_000_000 + messages++,
        date: Math.floor(Date.now() / 1000),
        chat: chatOf(id),
        from: { id, is_bot: false, first_name: `User ${id}` },
        text,
        entities: text.startsWith("/") ? [{ type: "bot_command", offset: 0, length: text.split(" ")[0]?.length }] : [],
      };
      return async () => void telegram.updates.add("message", message);
    },
    tap: (card, label, twice) =>
      telegram.taps(id, { ...(card as BotMessage), chat: id }, label, { twice }).then(
        () => true,
        () => false,
      ),
  };
}

export function slackChat(slack: FakeSlack, user: string): Chat {
  const { courier } = slack;
  const connection = () => `${courier.connections} ${courier.sockets.length}`;
  return {
    identity: { slackId: `${slack.team}:${user}` },
    address: channelOf(user),
    write(text) {
      const event = { ...slack.record(user, text), type: "message", channel_type: "im" };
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
      const press = () => slack.taps(user, { ...(card as SlackMessage), chat: channelOf(user) }, label);
      for (let pauseMs = 500; ; pauseMs *= 2) {
        const delivery = press();
        if (twice) press();
        await delivery.done;
        if (delivery.acked) return true;
        await sleep(pauseMs);
      }
    },
  };
}
