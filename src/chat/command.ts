import type { Tx } from "../db/store.ts";
import type { Card } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import type { Sender } from "./messenger.ts";
import type { Services } from "./services.ts";

export interface Speaker {
  id: string;
  name: string;
  role: "owner" | "member";
  departmentId: string | null;
  /** Their own agent. */
  agentId: string;
}

/** Everything here commits together with the receipt of the message or tap, so it happens once. */
export interface ChatContext {
  tx: Tx;
  services: Services;
  person: Speaker;
  from: Sender;
  at: Address;
  /** The agent that answers them in this chat. */
  agentId: string;
}

export interface Command {
  name: string;
  /** What follows the name, for `/help`. */
  usage?: string;
  summary: string;
  ownersOnly?: boolean;
  /** Its answer is nobody else's business, so in a group it goes to the sender's private chat. */
  personal?: boolean;
  /** Whether the message must be deleted. */
  holdsSecret?(argument: string): boolean;
  /** A `Problem` undoes everything and becomes the answer. */
  run(context: ChatContext, argument: string): Promise<Card | Card[]> | Card;
}

/** What a button does. Anyone can send any action, so each one checks the person for itself. */
export interface Action {
  /** The start of a button's action, up to a colon. */
  verb: string;
  /** May return a few words for the tapper alone, or a card for the chat. A `Problem` undoes everything and is shown. */
  tap(context: ChatContext, argument: string): Promise<string | Card>;
  /** Completes the action with the message that `awaitReply` asked for. */
  typed?(context: ChatContext, argument: string, text: string): Promise<unknown>;
}

/** Intake names the person in the address of their private chat, and of no other. */
export const inPrivate = ({ at }: { at: Address }): boolean => at.person !== undefined;

/** Here if that is private, and otherwise the sender's own chat. */
export const privately = ({ at, from, person }: Pick<ChatContext, "at" | "from" | "person">): Address =>
  inPrivate({ at }) ? at : { channel: at.channel, chat: from.userId, person: person.id };
