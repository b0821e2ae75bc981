import { randomUUID } from "node:crypto";
import { findCommand } from "../../chat/commands/list.ts";
import type { Inbound, Sender } from "../../chat/messenger.ts";
import type { Address } from "../../outbox/channel.ts";
import type { Left, Message, MessageEvent, SlashCommand, Stop, Tap } from "./payloads.ts";
import { readSaid, toPlainText } from "./said.ts";
import type { Workspace } from "./workspace.ts";

/** The message id of a tap on the Home tab, which is not a message. */
export const HOME = "home";
/** Every other subtype is Slack reporting something, such as a join or a deletion. */
const SPOKEN = new Set([undefined, "file_share", "thread_broadcast", "me_message"]);
/** Of a user, a user group, or everyone. */
const MENTION = /<(?:@(\w+)|!(?:here|channel|everyone|subteam))/g;

const isDirect = (channel: string): boolean => channel.startsWith("D");
const privateChat = (from: Sender): Address => ({ channel: "slack", chat: from.userId });

type Command = { kind: "command"; name: string; argument: string };

function readCommand(line: string): Command {
  const [, name, argument = ""] = /^\/?(\S*)\s*(.*)$/s.exec(line) ?? [];
  return { kind: "command", name: name?.toLowerCase() || "help", argument };
}

/** Slash commands do not work in threads, so a message that begins with one counts as one. `/tmp is full` does not. */
function typedCommand(text: string): Command | undefined {
  if (!/^\/\S/.test(text)) return undefined;
  const command = readCommand(text);
  if (command.name === "deputy") return readCommand(command.argument);
  return findCommand(command.name) && command;
}

/** Turns Slack's payloads into neutral form. Throws if Slack cannot say who sent one. */
export class Translator {
  readonly #workspace: Workspace;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
  }

  /** A mention arrives as both `message` and `app_mention`, and either is enough. */
  async message(event: MessageEvent): Promise<Inbound | undefined> {
    const message = event.subtype === "message_changed" ? editOf(event) : event;
    const bot = await this.#workspace.bot();
    if (event.subtype === "bot_message" && !event.user) return integrationsPost(event);
    if (!message?.user || message.user === bot.user_id || !SPOKEN.has(message.subtype)) return undefined;

    const direct = isDirect(event.channel);
    const parent = message.thread_ts === message.ts ? undefined : message.thread_ts;
    const underBot = message.parent_user_id ? message.parent_user_id === bot.user_id : direct;
    const repliesTo = underBot ? parent : undefined;
    const mentioned = message.text.includes(`<@${bot.user_id}>`) || message.text.includes(`<@${bot.user_id}|`);
    const toOthers = [...message.text.matchAll(MENTION)].some(([, user]) => user !== bot.user_id);
    // Every message in a thread has the same parent, so being under the bot's message does not make it one for the bot.
    const addressed = direct || mentioned || event.type === "app_mention";
    if (!addressed && !parent) return undefined;

    const keys = keysOf(event.channel, message);
    const [sender, said] = await Promise.all([
      this.#workspace.sender(message.user, message.user_team ?? message.team),
      readSaid(message, this.#workspace),
    ]);
    // An app can post under a person's name. Those are not the person's words.
    const from = message.bot_id ? { ...sender, outsider: true } : sender;
    const at = this.#address(from, event.channel, direct ? parent : (parent ?? message.ts));
    const command = (addressed || underBot) && typedCommand(said.text);
    if (command) return said.edited ? undefined : { ...keys, from, at, ...command, messageId: message.ts };
    return {
      ...keys,
      from,
      at,
      kind: "message",
      said,
      addressed,
      ...(toOthers && { toOthers }),
      ...(repliesTo && { repliesTo }),
    };
  }

  async stop(event: Stop, eventId: string | undefined): Promise<Inbound> {
    const from = await this.#workspace.sender(event.user);
    const key = `stop:${event.channel}:${eventId ?? event.event_ts ?? randomUUID()}`;
    return { key, from, at: this.#address(from, event.channel, event.thread_ts), ...readCommand("stop") };
  }

  async left({ channel, event_ts }: Left, eventId: string | undefined): Promise<Inbound> {
    const { user_id: userId, user: name } = await this.#workspace.bot();
    const key = `left:${channel}:${eventId ?? event_ts ?? randomUUID()}`;
    return { key, from: { userId, name }, at: { channel: "slack", chat: channel }, kind: "removed" };
  }

  async tap({ user, channel, container, message, actions: [action], trigger_id }: Tap): Promise<Inbound> {
    const from = await this.#workspace.sender(user.id, user.team_id);
    const conversation = container?.channel_id ?? channel?.id;
    const messageId = container?.message_ts ?? message?.ts ?? HOME;
    const thread = container?.thread_ts ?? message?.thread_ts;
    const at = conversation
      ? this.#address(from, conversation, thread === messageId ? undefined : thread)
      : privateChat(from);
    const key = `tap:${user.id}:${messageId}:${action.value}:${action.action_ts ?? trigger_id ?? randomUUID()}`;
    return { key, from, at, kind: "tap", action: action.value, messageId };
  }

  /** A slash command works everywhere, even between two people. Where the bot cannot write, it answers in private. */
  async slashCommand(command: SlashCommand): Promise<Inbound> {
    const [from, inChannel] = await Promise.all([
      this.#workspace.sender(command.user_id, command.team_id),
      !isDirect(command.channel_id) && this.#workspace.isMemberOf(command.channel_id),
    ]);
    const at = inChannel ? { channel: "slack", chat: command.channel_id } : privateChat(from);
    const key = `command:${command.user_id}:${command.trigger_id ?? randomUUID()}`;
    return { key, from, at, ...readCommand(toPlainText(command.text)) };
  }

  #address(from: Sender, channel: string, thread: string | undefined): Address {
    if (isDirect(channel)) this.#workspace.rememberDirect(from.userId, channel);
    return { channel: "slack", chat: isDirect(channel) ? from.userId : channel, ...(thread && { thread }) };
  }
}

/** An integration has no user, and is never answered. In a channel's thread it still counts as someone else writing. */
function integrationsPost(event: MessageEvent): Inbound | undefined {
  const { channel, ts, thread_ts: thread, bot_id: userId } = event;
  if (!thread || !userId || isDirect(channel)) return undefined;
  return {
    ...keysOf(channel, event),
    from: { userId, name: userId, outsider: true },
    at: { channel: "slack", chat: channel, thread },
    kind: "message",
    said: { messageId: ts, text: "", quotes: [], attachments: [] },
    addressed: false,
  };
}

/** A mention's twin shares its `ts`, and a resend shares its `client_msg_id`. */
function keysOf(channel: string, { ts, client_msg_id, edited }: Message): Pick<Inbound, "key" | "twinKey"> {
  if (edited) return { key: `edit:${channel}:${ts}:${edited.ts}` };
  return { key: `message:${channel}:${ts}`, ...(client_msg_id && { twinKey: `sent:${channel}:${client_msg_id}` }) };
}

/** Slack also reports a change when it adds a link preview or counts a reply. */
function editOf({ message, previous_message }: MessageEvent): Message | undefined {
  return message?.edited && message.text !== previous_message?.text ? message : undefined;
}
