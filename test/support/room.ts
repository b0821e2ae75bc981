// One shared conversation on either messenger: a forum's topic on Telegram, a thread on Slack.
import { SLACK_ANN, SLACK_BOB, startBoth } from "./both.ts";
import { ANN, BOB } from "./deputy.ts";

export const MESSENGERS = ["telegram", "slack"] as const;

const ACCOUNTS = {
  ann: { telegram: ANN, slack: SLACK_ANN },
  bob: { telegram: BOB, slack: SLACK_BOB },
  stranger: { telegram: 50, slack: "UEVE" },
  bot: { telegram: 60, slack: "UOTHERBOT" },
};
type Who = keyof typeof ACCOUNTS;

export async function openRoom(messenger: (typeof MESSENGERS)[number], options?: Parameters<typeof startBoth>[0]) {
  const both = await startBoth(options);
  const { stage, slack, telegram, model } = both;
  const threads = new Map<number, string>();

  /** Delivers a message, and does not wait for an answer. Rooms with different numbers share a group. */
  async function post(who: Who, text: string, { mention = false, room = 1 } = {}) {
    if (messenger === "telegram") {
      const from = who === "bot" && { from: { id: ACCOUNTS.bot.telegram, is_bot: true, first_name: "Other" } };
      const words = mention ? `@${telegram.bot.username} ${text}` : text.replace("<@UBOB>", "@bob");
      telegram.says(ACCOUNTS[who].telegram, words, { chat: -1, thread: 900 + room, ...from });
      return;
    }
    const event = { ...(who === "bot" && { bot_id: "B2" }), ...(text.includes("<@") && { text }) };
    const { id, done } = slack.says(ACCOUNTS[who].slack, text, {
      chat: "C1",
      thread: threads.get(room),
      mention,
      event,
    });
    if (!threads.has(room)) threads.set(room, id);
    await done;
  }

  /** Lets all the work finish, and returns the model requests that it caused. */
  async function caused(act: () => unknown) {
    const before = model.requests.length;
    await act();
    await stage.settled();
    return model.requests.slice(before);
  }

  return {
    ...both,
    post,
    writes: (who: Who, text: string, room?: number) => caused(() => post(who, text, { room })),
    asks: (who: Who, text: string, room?: number) => caused(() => post(who, text, { mention: true, room })),
    inPrivate: (who: Who, text: string) =>
      caused(() =>
        messenger === "telegram"
          ? telegram.says(ACCOUNTS[who].telegram, text)
          : slack.says(ACCOUNTS[who].slack, text).done,
      ),
    /** Replies, with no mention, to Deputy's first message in the group that has these words. */
    repliesTo: (words: string, who: Who, text: string) =>
      caused(async () => {
        if (messenger === "telegram") {
          const replyTo = await telegram.sees(-1, words);
          return telegram.says(ACCOUNTS[who].telegram, text, { chat: -1, thread: replyTo.thread, replyTo });
        }
        const { id, thread = id } = await slack.sees("C1", words);
        return slack.says(ACCOUNTS[who].slack, text, { chat: "C1", thread }).done;
      }),
    /** Waits for a message in someone's private chat. */
    told: (who: Who, match: string | RegExp) =>
      messenger === "telegram" ? telegram.sees(ACCOUNTS[who].telegram, match) : slack.sees(ACCOUNTS[who].slack, match),
    /** Taps a button on the first message in someone's private chat that has it. */
    taps: async (who: Who, label: string) => {
      const hasIt = ({ buttons }: { buttons: { label: string }[] }) => buttons.some((button) => button.label === label);
      const { telegram: userId, slack: user } = ACCOUNTS[who];
      if (messenger === "telegram") await telegram.taps(userId, await telegram.sees(userId, hasIt), label);
      else await slack.taps(user, await slack.sees(user, hasIt), label).done;
      await stage.settled();
    },
    /** The group, as a job's `deliverTo`. */
    group: { channel: messenger, chat: messenger === "telegram" ? "-1" : "C1" },
    /** Unless it is `announced`, Deputy finds out only when it is refused. */
    removeBot: async ({ announced = true } = {}) => {
      if (messenger === "telegram") return telegram.removesBot(ACCOUNTS.stranger.telegram, -1, { announced });
      slack.closedChannels.add("C1");
      if (announced) await slack.emit({ type: "channel_left", channel: "C1", actor_id: ACCOUNTS.stranger.slack }).done;
    },
    /** What Deputy has posted in the group. */
    shown: () => (messenger === "telegram" ? telegram.in(-1) : slack.in("C1")).map(({ text }) => text),
  };
}
