import type { Card } from "../outbox/card.ts";
import type { Address, Channel } from "../outbox/channel.ts";
import type { Attachment, Quote, Said } from "../runs/transcript/said.ts";

export interface Sender {
  /** The platform's own id: a number on Telegram, `<team>:<user>` on Slack. */
  userId: string;
  /** For display only. */
  name: string;
  /** An anonymous admin, a guest or someone from another workspace: a stranger, whatever the id. */
  outsider?: boolean;
  /** Where the platform knows it. */
  timezone?: string;
}

/** Something that happened on a messenger, in neutral form. */
export type Inbound = {
  /** The same for every delivery of one happening, and unique within the channel. */
  key: string;
  /** A second key, where a platform repeats a happening in two ways. A repeat of either is a repeat. */
  twinKey?: string;
  from: Sender;
  at: Address;
} & (
  | {
      kind: "message";
      said: Said;
      /** In a group: it mentions the bot, or replies to it and not just in its thread. Always true in private. */
      addressed: boolean;
      /** It mentions someone else, or replies to them. */
      toOthers?: boolean;
      /** The bot's message that this one replies to. */
      repliesTo?: string;
      /** By the platform's clock, on one that cuts long texts into several messages. */
      sentAtSeconds?: number;
    }
  /** `name` is in lower case, without its slash. A native stop button is the command `stop`. */
  | { kind: "command"; name: string; argument: string; messageId?: string }
  | { kind: "tap"; action: string; messageId: string }
  /** The group at `at` has a new id. */
  | { kind: "moved"; chat: string }
  /** The bot is no longer in the group at `at`. */
  | { kind: "removed" }
  | { kind: "blocked"; blocked: boolean }
);

export const isDirect = ({ at, from }: Inbound): boolean => at.chat === from.userId;

export type Message = Extract<Inbound, { kind: "message" }>;

/** How a messenger hands things to Deputy. */
export interface Intake {
  /**
   * Resolves once the happening is committed; only then may the platform be told that it arrived. Throws if it was not.
   * Safe to repeat. Calls for one chat take effect in the order they were made, so a whole batch can be passed at once.
   * A tap may get a few words to show to the tapper alone.
   */
  accept(inbound: Inbound): Promise<{ toast?: string }>;
  /** A person's own area, for a messenger that has a place to show it. Strangers get a card that says how to join. */
  home(channel: string, from: Sender): Promise<Card>;
  /** The commands, for the messenger's menu. */
  readonly menu: MenuEntry[];
}

export interface MenuEntry {
  name: string;
  summary: string;
  ownersOnly: boolean;
}

export type Earlier = Quote & { messageId: string };

/** A whole adapter. Creating one makes no call. Workers use it too, to download and to read threads. */
export interface Messenger extends Channel {
  /** Whether only one process at a time may `receive`. */
  readonly exclusive: boolean;
  /** For how long a follow-up in a thread needs no mention, where that is not the usual quarter of an hour. */
  readonly followUpMs?: number;
  /** Its commands do not say which thread they were typed in, so one with no thread is for the whole chat. */
  readonly commandsLackThread?: boolean;
  /** Receives until the signal aborts, and recovers from every fault by itself. Never throws. */
  receive(intake: Intake, signal: AbortSignal): Promise<void>;
  /** Where the platform calls Deputy over HTTP, if it does. */
  readonly webhook?: { path: string; handle(request: Request, intake: Intake): Promise<Response> };
  /** Why receiving is not working just now, if so. */
  fault(): string | undefined;
  /** Throws a `Problem` if the file is over `maxBytes` or cannot be had. */
  download(attachment: Attachment, maxBytes: number, signal: AbortSignal): Promise<Uint8Array>;
  /**
   * What was said in a thread after one message and before another, oldest first, or nothing if it could not be read.
   * Absent where the platform cannot tell.
   */
  earlier?(at: Address, range: { after?: string; before: string }): Promise<Earlier[] | undefined>;
  /** Deletes a person's message, and says whether it is gone. Never throws. Absent where a bot cannot. */
  erase?(at: Address, messageId: string): Promise<boolean>;
  /** Gives one person their own command menu, or with no entries the common one again. Never throws. */
  showMenu?(userId: string, entries: MenuEntry[]): Promise<void>;
  /** How someone redeems an invitation here: a link, or the words to send. */
  invitation(code: string): Promise<string>;
}
