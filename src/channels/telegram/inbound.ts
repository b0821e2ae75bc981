import { findCommand } from "../../chat/commands/list.ts";
import type { Inbound, Sender } from "../../chat/messenger.ts";
import type { Address } from "../../outbox/channel.ts";
import type { Attachment, Quote, Said } from "../../runs/transcript/said.ts";
import { CHANNEL } from "./client.ts";
import { attachmentsOf, describeOther, wordsOf } from "./content.ts";
import type { Content, Located, Message, Origin, Update, User } from "./update.ts";

export interface Bot {
  id: number;
  username: string;
}

const COMMAND = /^\/(\w+)(?:@(\w+))?(?:\s+|$)/;
const MENTION = /(?<![\w/])@\w/;
/** Clients cut a longer text into messages of at most 4096 characters, at a line or a word where they can. */
const NEARLY_FULL_CHARS = 3500;

/** What an update means to Deputy, if anything. Keys start with the bot's id, as a new bot numbers its messages anew. */
export function toInbound(update: Update, bot: Bot): Inbound | undefined {
  const { callback_query: tap, my_chat_member: membership, stopped_message_generation: stop } = update;
  const key = `${bot.id}:update:${update.update_id}`;
  if (update.message) return fromMessage(update.message, bot);
  if (update.edited_message) {
    const inbound = fromMessage(update.edited_message, bot);
    // Editing a command does not run it again, and a live location is edited every few seconds.
    if (inbound?.kind !== "message" || update.edited_message.location) return undefined;
    return { ...inbound, key, said: { ...inbound.said, edited: true } };
  }
  if (tap?.message && tap.data) {
    const happening = { key: `${bot.id}:tap:${tap.id}`, from: sender(tap.from), at: address(tap.message) };
    return { ...happening, kind: "tap", action: tap.data, messageId: String(tap.message.message_id) };
  }
  if (membership?.chat.type === "private") {
    const blocked = membership.new_chat_member.status === "kicked";
    return { key, from: sender(membership.from), at: address(membership), kind: "blocked", blocked };
  }
  if (membership && ["left", "kicked"].includes(membership.new_chat_member.status))
    return { key, from: sender(membership.from), at: address(membership), kind: "removed" };
  if (stop) {
    // Drafts exist only in private chats, whose id is the person's own.
    const at = address({ ...stop, is_topic_message: true });
    return { key, from: sender(stop.chat), at, kind: "command", name: "stop", argument: "" };
  }
  return undefined;
}

function fromMessage(message: Message, bot: Bot): Inbound | undefined {
  const { chat, sender_chat: mask, migrate_to_chat_id: newId, migrate_from_chat_id: oldId } = message;
  // Behind a chat's name, `from` is a placeholder account that everyone who hides shares.
  const from = mask ? { userId: String(mask.id), name: mask.title ?? "Anonymous", outsider: true } : undefined;
  const author = from ?? (message.from && sender(message.from));
  if (!author) return undefined;

  if (newId || oldId) {
    const at = { channel: CHANNEL, chat: String(oldId ?? chat.id) };
    return { key: `${bot.id}:moved:${at.chat}`, from: author, at, kind: "moved", chat: String(newId ?? chat.id) };
  }

  const happening = { key: `${bot.id}:${chat.id}:${message.message_id}`, from: author, at: address(message) };
  const source = sourceOf(message);
  const words = source ? "" : wordsOf(message);
  const text = words.replace(new RegExp(`(?<![\\w/])@${bot.username}\\b[,:]? ?`, "gi"), "");

  const [command, name, target] = COMMAND.exec(message.text ? text.trim() : "") ?? [];
  if (target && target.toLowerCase() !== bot.username.toLowerCase()) return undefined;
  // In a group, a name that Deputy does not have may be another bot's command, or a folder.
  if (command && name && (target || chat.type === "private" || findCommand(name.toLowerCase()))) {
    const argument = text.trim().slice(command.length);
    return { ...happening, kind: "command", name: name.toLowerCase(), argument, messageId: String(message.message_id) };
  }

  const content = source ? passedOn(message, "forward", source) : own(message, text.trim(), author.name);
  if (!content.text && content.quotes.length + content.attachments.length === 0 && !words) return undefined;

  const replied = repliedTo(message);
  const toBot = replied?.from?.id === bot.id && !replied.forward_origin;
  const context = replyContext(message, toBot);
  const entities = (!source && (message.entities ?? message.caption_entities)) || [];
  const mentioned = text !== words || entities.some((entity) => entity.user?.id === bot.id);
  const toOthers =
    MENTION.test(text) ||
    entities.some(({ user }) => user && user.id !== bot.id) ||
    (replied !== undefined && !toBot && replied.from?.id !== message.from?.id);
  return {
    ...happening,
    kind: "message",
    said: {
      messageId: String(message.message_id),
      text: content.text,
      quotes: [...context.quotes, ...content.quotes],
      attachments: [...content.attachments, ...context.attachments],
      ...(message.media_group_id && { album: message.media_group_id }),
      ...((message.text?.length ?? 0) >= NEARLY_FULL_CHARS && { unfinished: true }),
    },
    sentAtSeconds: message.date,
    addressed: chat.type === "private" || mentioned || toBot,
    ...(toOthers && { toOthers }),
    ...(toBot && { repliesTo: String(replied.message_id) }),
  };
}

type Parts = Pick<Said, "text" | "quotes" | "attachments">;

function own(content: Content, text: string, author: string): Parts {
  const other = describeOther(content);
  return {
    text: [other?.label, text].filter(Boolean).join(" "),
    quotes: other?.details ? [{ kind: "forward", author, text: other.details }] : [],
    attachments: attachmentsOf(content),
  };
}

function passedOn(content: Content, kind: Quote["kind"], author: string, excerpt?: string): Parts {
  const other = describeOther(content);
  const text = excerpt ?? [other?.label, other?.details, wordsOf(content)].filter(Boolean).join(" ");
  const attachments = attachmentsOf(content).map((file): Attachment => ({ ...file, forwarded: true }));
  return { text: "", quotes: text ? [{ kind, author, text }] : [], attachments };
}

/** Who wrote the message, when that is not its sender. */
function sourceOf({
  forward_origin: origin,
  via_bot: bot,
  is_automatic_forward: automatic,
}: Message): string | undefined {
  if (origin) return originName(origin);
  if (bot) return nameOf(bot);
  return automatic ? "a channel" : undefined;
}

/** Telegram presents every message in a topic as a reply to the topic's first. */
function repliedTo({ reply_to_message: replied }: Message): Message["reply_to_message"] {
  return replied?.forum_topic_created ? undefined : replied;
}

function replyContext(message: Message, toBot: boolean): Parts {
  const { external_reply: external, quote } = message;
  const replied = repliedTo(message);
  if (!replied) return passedOn(external ?? {}, "reply", originName(external?.origin ?? {}), quote?.text);
  const origin = replied.forward_origin ?? { sender_chat: replied.sender_chat, sender_user: replied.from };
  const parts = passedOn(replied, "reply", originName(origin), quote?.text);
  const userId =
    replied.forward_origin || replied.sender_chat || replied.via_bot ? undefined : String(replied.from?.id);
  // A file without a caption has an author too.
  const [said = { kind: "reply" as const, author: originName(origin), text: "[a file]" }] = parts.quotes;
  const quotes =
    parts.quotes.length + parts.attachments.length > 0
      ? [{ ...said, messageId: String(replied.message_id), userId }]
      : [];
  return { ...parts, quotes, attachments: toBot ? [] : parts.attachments };
}

function originName({ sender_user: user, sender_user_name: hidden, sender_chat: mask, chat }: Origin): string {
  return (mask ?? chat)?.title || hidden || (user ? nameOf(user) : "someone");
}

function nameOf(user: User): string {
  return [user.first_name, user.last_name].filter(Boolean).join(" ") || String(user.id);
}

function sender(user: User): Sender {
  return { userId: String(user.id), name: nameOf(user), ...(user.is_bot && { outsider: true }) };
}

/** A plain chain of replies has a thread id too, but only a topic is a conversation of its own. */
function address({ chat, message_thread_id: thread, is_topic_message: inTopic }: Located): Address {
  return { channel: CHANNEL, chat: String(chat.id), ...(inTopic && thread && { thread: String(thread) }) };
}
