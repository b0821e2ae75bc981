// A strict stand-in for Telegram, and the people who use it. A positive chat id is private, a negative one a group.
import { BOT, BotApi, type BotMessage, chatOf, onWire } from "./telegram-api.ts";
import { serveBotApi, TOKEN } from "./telegram-server.ts";
import { until } from "./until.ts";

export type { BotMessage };
export type Telegram = Awaited<ReturnType<typeof startTelegram>>;

/** A message from a person, as the bot receives it. */
export type UserMessage = { message_id: number; chat: { id: number } } & Record<string, unknown>;

/** Any other field joins the message as it is. */
interface SayOptions extends Record<string, unknown> {
  chat?: number;
  /** A forum topic. */
  thread?: number;
  replyTo?: BotMessage | UserMessage;
}

type Media = Partial<
  Record<"photo" | "voice" | "document", { name: string; data: Uint8Array | string; mediaType?: string }>
>;
type Match = string | RegExp | ((message: BotMessage) => unknown);

const userOf = (id: number) => ({ id, is_bot: false, first_name: `User ${id}` });

function entitiesOf(text: string): object[] {
  return [...text.matchAll(/^\/\w+(@\w+)?|(?<!\w)@\w+/g)].map(({ 0: found, index }) => ({
    type: found.startsWith("/") ? "bot_command" : "mention",
    offset: index,
    length: found.length,
  }));
}

export async function startTelegram(api = new BotApi()) {
  const { updates } = api;
  const server = await serveBotApi(api);
  const visible = (chat: number): BotMessage[] => api.messages.filter((m) => m.chat === chat && !m.deleted);

  function write(userId: number, content: object, { chat = userId, thread, replyTo, ...raw }: SayOptions): UserMessage {
    const message = {
      message_id: api.nextMessageId++,
      date: Math.floor(Date.now() / 1000),
      chat: chatOf(chat),
      from: userOf(userId),
      ...(thread && { message_thread_id: thread, is_topic_message: true }),
      ...(replyTo && { reply_to_message: "message_id" in replyTo ? replyTo : onWire(replyTo) }),
      ...content,
      ...raw,
    };
    api.theirs.add(`${chat}:${message.message_id}`);
    return message;
  }

  function post(userId: number, content: object, options: SayOptions): UserMessage {
    const message = write(userId, content, options);
    updates.add("message", message);
    return message;
  }

  return {
    url: server.url,
    env: { TELEGRAM_BOT_TOKEN: TOKEN, TELEGRAM_API_ROOT: server.url },
    bot: BOT,
    /** What `getMe` says of groups. A test may change it. */
    settings: api.settings,
    /** The queue itself: what is `pending`, the `webhook`, and `add` for an update of any kind or shape. */
    updates,
    calls: server.calls,
    messages: api.messages,
    drafts: api.drafts,
    erased: api.erased,
    menu: (chat = 0) => (api.chatMenus.get(chat)?.length ? (api.chatMenus.get(chat) ?? []) : api.menu),
    in: visible,
    fail: server.fail,
    limits: server.limits,

    /** Takes the place of a stand-in that has closed: it shows these messages, and repeats none of the other's ids. */
    recalls(messages: BotMessage[]): void {
      api.messages.push(...messages);
      api.nextMessageId += 100_000;
      updates.nextId += 100_000;
    },

    /** Makes a message without delivering it. */
    record: (userId: number, text: string, options: SayOptions = {}): UserMessage =>
      write(userId, { text, entities: entitiesOf(text) }, options),

    says: (userId: number, text: string, options: SayOptions = {}): UserMessage =>
      post(userId, { text, entities: entitiesOf(text) }, options),

    sends(userId: number, media: Media, options: SayOptions = {}): UserMessage {
      const content = Object.entries(media).map(([kind, { name, data, mediaType }]) => {
        const bytes = Buffer.from(data);
        const file = { file_id: `file${api.files.size}`, file_size: bytes.length };
        api.files.set(file.file_id, bytes);
        if (kind === "photo") return [kind, [{ ...file, width: 1280, height: 960 }]];
        return [kind, { ...file, mime_type: mediaType, ...(kind === "document" && { file_name: name }) }];
      });
      return post(userId, Object.fromEntries(content), options);
    },

    edits(message: UserMessage, text: string): void {
      updates.add("edited_message", { ...message, text, entities: entitiesOf(text), edit_date: message.date });
    },

    /** Taps a button that the message has or once had, and resolves with the toast. `twice` doubles the delivery. */
    async taps(userId: number, message: BotMessage, label: string | RegExp, { twice = false } = {}) {
      const buttons = message.versions.toReversed().flatMap((version) => version.buttons);
      const button = buttons.find((b) => b.label === label) ?? buttons.find((b) => matches(b.label, label));
      if (!button) throw new Error(`No button ${label} among: ${buttons.map((b) => b.label).join(", ")}`);
      const id = `tap${updates.nextId}`;
      const query = { id, from: userOf(userId), message: onWire(message), chat_instance: "1", data: button.data };
      api.toasts.set(id, null);
      updates.add("callback_query", query);
      if (twice) updates.add("callback_query", query);
      await until(() => api.toasts.get(id) !== null);
      return api.toasts.get(id) ?? undefined;
    },

    /** Presses the stop button of the latest draft. */
    stops(userId: number): void {
      const draft = api.drafts.findLast(({ chat, canStop }) => chat === userId && canStop);
      if (!draft) throw new Error(`No draft with a stop button in chat ${userId}`);
      updates.add("stopped_message_generation", { chat: chatOf(userId), draft_id: draft.id });
    },

    blocks(userId: number, blocked = true, { announced = true } = {}): void {
      api.blocked[blocked ? "add" : "delete"](userId);
      const member = { user: BOT, status: blocked ? "kicked" : "member" };
      if (announced)
        updates.add("my_chat_member", { chat: chatOf(userId), from: userOf(userId), new_chat_member: member });
    },

    removesBot(userId: number, chat: number, { announced = true } = {}): void {
      api.blocked.add(chat);
      const change = { chat: chatOf(chat), from: userOf(userId), new_chat_member: { user: BOT, status: "left" } };
      if (announced) updates.add("my_chat_member", change);
    },

    addsBot: (chat: number) => void api.blocked.delete(chat),

    /** Turns a group into a supergroup, which Telegram announces in both. */
    upgrades(userId: number, chat: number, newChat: number): void {
      api.moved.set(chat, newChat);
      post(userId, { migrate_to_chat_id: newChat }, { chat });
      post(userId, { migrate_from_chat_id: chat }, { chat: newChat });
    },

    /** The first visible message that contains the text or matches, whether it has come yet or not. */
    async sees(chat: number, match: Match = "", timeoutMs?: number): Promise<BotMessage> {
      const test = typeof match === "function" ? match : ({ text }: BotMessage) => matches(text, match);
      return until(() => visible(chat).find(test), timeoutMs).catch(() => {
        const seen = visible(chat).map(({ text }) => text.slice(0, 300));
        throw new Error(`Chat ${chat} never showed ${String(match)}. It shows: ${JSON.stringify(seen, null, 1)}`);
      });
    },

    async close(): Promise<void> {
      updates.webhook = undefined;
      await server.close();
    },
  };
}

function matches(text: string, pattern: string | RegExp): boolean {
  return typeof pattern === "string" ? text.includes(pattern) : pattern.test(text);
}
