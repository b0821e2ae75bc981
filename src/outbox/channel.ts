import * as z from "zod";
import type { Card } from "./card.ts";

/** Where a message goes. In a private chat, `chat` is the other side's user id, on every channel. */
export const Address = z.object({
  channel: z.string(),
  chat: z.string(),
  /** A forum topic or a Slack thread. */
  thread: z.string().optional(),
  /** In a private chat, whom it is for. The outbox finds their account again when it sends. */
  person: z.string().optional(),
});
export type Address = z.output<typeof Address>;

export type Outgoing =
  /** A model's words. The Markdown is untrusted: it may not draw buttons, ping anyone or load a URL. */
  | { kind: "answer"; markdown: string; replyTo?: string }
  | { kind: "card"; card: Card }
  | { kind: "file"; name: string; mediaType: string; caption?: string; data: Uint8Array };

/** One platform message that has gone out. */
export interface Sent {
  /** Unique within its chat, and equal to the id that a reply to it, or a tap on it, carries. */
  messageId: string;
  /** Present while more is to come. Given back to `send`, it carries on after this piece. */
  resume?: string;
}

/** The sending half of a messenger. Nothing here retries or waits out a limit: the outbox does. */
export interface Channel {
  readonly name: string;
  /** Sends a message of any length, piece by piece. Throws `SendError`. Repeating it can post twice. */
  send(to: Address, message: Outgoing, resume?: string): AsyncIterable<Sent>;
  /** Redraws a card that went out as `messageIds`. Throws `SendError`. Safe to repeat. */
  edit(to: Address, messageIds: string[], card: Card): Promise<void>;
  /** Why the platform would refuse a message there, if it says so. Never throws: one that cannot be asked refuses nothing. */
  whyNotSend?(to: Address): Promise<string | undefined>;
  /** Begins showing work in progress for `userId`. Makes no call by itself. */
  preview(to: Address, userId: string): Preview;
}

export interface Progress {
  /** The answer so far, as half-written Markdown. It goes back to empty when the model turns to a tool instead. */
  text: string;
  /** What the run is doing, in a few plain words. */
  status?: string;
  /** The message that the answer will reply to. */
  replyTo?: string;
}

/** Calls never overlap. A failure of `show` or `clear` is ignored. */
export interface Preview {
  /** The least time between two calls of `show`. */
  readonly intervalMs: number;
  /** Whether a rate limit that previews share has room to show this now. If so, that room is taken. */
  takeTurn?(progress: Progress): boolean;
  /** Also called with unchanged progress every few seconds, for indicators that fade. */
  show(progress: Progress): Promise<void>;
  /** Turns what was shown into the final answer, as `send` would deliver it. Absent where a plain `send` replaces it. */
  finish?(answer: Extract<Outgoing, { kind: "answer" }>): AsyncIterable<Sent>;
  /** Removes whatever is left of the preview. Always the last call, after `finish` too. */
  clear(): Promise<void>;
}

export type SendFailure =
  /** A rate limit. */
  | { kind: "wait"; ms: number }
  /** A network fault, a timeout or a 5xx. */
  | { kind: "unavailable" }
  /** The group has a new id. */
  | { kind: "moved"; chat: string }
  /** The platform will never take this message. With `shutOut` it takes none for that chat, which is gone or bars the bot. */
  | { kind: "rejected"; shutOut?: true };

/** The message names the cause, and holds neither a token nor the text that was sent. */
export class SendError extends Error {
  readonly failure: SendFailure;

  constructor(failure: SendFailure, message: string) {
    super(message);
    this.failure = failure;
  }
}

/** Deputy's own channels, whose history is the outbox. Every other is a messenger. */
export const OWN_CHANNELS = ["terminal", "console"];
