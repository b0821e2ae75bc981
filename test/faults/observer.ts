// Moves what the messengers saw into the history, and keeps the stand-ins' own lists short.
import { EventEmitter, once } from "node:events";
import { get } from "node:http";
import { afterTest } from "../support/database.ts";
import type { FakeSlack } from "../support/slack.ts";
import { channelOf } from "../support/slack-workspace.ts";
import type { Telegram } from "../support/telegram.ts";
import { LONGEST_FLIGHT_MS, RETRY_MS } from "./check/in-flight.ts";
import type { History } from "./history.ts";
import type { Message } from "./messengers.ts";
import { isDraft, isStatusLine, serialIn } from "./words.ts";

const LOOK_EVERY_MS = 25;
const PROBE_EVERY_MS = 500;
/** Deputy waits this long for the answer to a preview, and longer for any other. */
const QUICKEST_TIMEOUT_MS = 4000;
/** The status with which the stand-in for Slack answers a call that it has carried out all the same. */
export const APPLIED_STATUS = 504;

const isPreview = ({ text }: Message) => isDraft(text) || isStatusLine(text);

/** `names` gives the name of the chat at each address. */
export function observe(history: History, telegram: Telegram, slack: FakeSlack, names: Map<string, string>) {
  const events = new EventEmitter().setMaxListeners(0);
  const chats = new Map([...names.values()].map((name) => [name, [] as { message: Message; at: number }[]]));
  const nameOf = (address: unknown) => names.get(String(address)) ?? `a stranger at ${String(address)}`;
  const seen = { telegram: 0, slack: 0 };
  /** By the address of the chat and the id of the message. */
  const editedAt = new Map<string, number>();
  const keyOf = (address: unknown, id: unknown) => `${String(address)} ${String(id)}`;
  const lastTryAt = ({ chat, id }: Message) => editedAt.get(keyOf(chat, id));

  function look(): void {
    const at = Date.now();
    for (const message of [...telegram.messages.slice(seen.telegram), ...slack.messages.slice(seen.slack)]) {
      const chat = nameOf(message.chat);
      if (!chats.has(chat)) chats.set(chat, []);
      chats.get(chat)?.push({ message, at });
      events.emit("message", chat, message);
    }
    Object.assign(seen, { telegram: telegram.messages.length, slack: slack.messages.length });

    for (const { chat, text } of telegram.drafts.splice(0)) history.glimpsed.push({ chat: nameOf(chat), text });
    for (const call of telegram.calls.splice(0)) {
      if (call.lost && call.method === "sendMessage")
        history.hiddenSends.push({ chat: nameOf(call.params.chat_id), at });
      if (call.params.message_id) editedAt.set(keyOf(call.params.chat_id, call.params.message_id), at);
      if (call.status === 409) history.pollConflicts.push(at);
      if (call.method === "getUpdates" && !call.status) telegram.calls.push(call);
    }
    // This also lifts the stand-in's limits for each minute, which the run's pace is far beyond.
    for (const { method, params, error } of slack.calls.splice(0)) {
      const hidden = method === "chat.postMessage" && error === String(APPLIED_STATUS);
      if (hidden) history.hiddenSends.push({ chat: nameOf(params.channel), at });
      if (params.ts) editedAt.set(keyOf(params.channel, params.ts), at);
    }
    events.emit("look");
  }

  /** A busy machine lets connections queue. They are served in order, so a new one waits for all that were sent before. */
  async function caughtUp(): Promise<void> {
    const probe = (url: string) =>
      new Promise((resolve) =>
        get(`${url}/file/bot/none`, { agent: false }, (res) => resolve(res.resume())).on("error", resolve),
      );
    await Promise.all([telegram.url, slack.url].map(probe));
    await once(events, "look");
  }

  let probedAt = Date.now();
  async function timeStandIns(): Promise<void> {
    const from = probedAt;
    probedAt = Date.now();
    await caughtUp();
    if (Date.now() - from > QUICKEST_TIMEOUT_MS) history.slowSpells.push({ from, to: Date.now() });
  }

  const timers = [setInterval(look, LOOK_EVERY_MS), setInterval(() => void timeStandIns(), PROBE_EVERY_MS)];
  afterTest(() => timers.map(clearInterval));

  /** Resolves to whether the condition came true in time. */
  async function until(condition: () => boolean, withinMs: number): Promise<boolean> {
    const deadline = Date.now() + withinMs;
    while (!condition() && Date.now() < deadline) await once(events, "look");
    return condition();
  }

  return {
    caughtUp,
    until,
    onMessage: (listener: (chat: string, message: Message) => void) => void events.on("message", listener),

    /** From now on, what the chat shows. */
    watch(name: string): () => string[] {
      const chat = chats.get(name) ?? [];
      const from = chat.length;
      return () => chat.slice(from).map(({ message }) => message.text);
    },

    /** Records the chats as they stand once no removal of a preview can still be hanging. */
    async finish(): Promise<void> {
      const isGoing = (message: Message) =>
        !message.deleted && isPreview(message) && Date.now() < (lastTryAt(message) ?? 0) + RETRY_MS;
      await until(() => ![...telegram.messages, ...slack.messages].some(isGoing), LONGEST_FLIGHT_MS);
      look();
      for (const [chat, messages] of chats) {
        for (const { message, at } of messages) {
          const texts = message.versions.map((version) => (typeof version === "string" ? version : version.text));
          if (!message.deleted) {
            const { text, buttons } = message;
            const edit = (isPreview(message) || serialIn(text) !== undefined) && { editedAt: lastTryAt(message) };
            const onlyFor = "onlyFor" in message && message.onlyFor ? nameOf(channelOf(message.onlyFor)) : undefined;
            history.shown.push({ chat, text, at, ...edit, onlyFor, hasButtons: buttons.length > 0 });
            texts.pop();
          }
          history.glimpsed.push(...texts.map((text) => ({ chat, text })));
        }
      }
    },
  };
}
