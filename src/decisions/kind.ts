// Everything that waits for a person is a decision. `lifecycle.ts` opens, redraws and closes one, `choose.ts` takes
// taps and typed replies, and each file in `kinds/` says only what is particular to its kind.

import type * as z from "zod";
import type { Link } from "../authority/chain.ts";
import type { Effect } from "../authority/tools.ts";
import type { Db, Tx } from "../db/store.ts";
import type { Card } from "../outbox/card.ts";
import type { Address } from "../outbox/channel.ts";
import type { Chooser } from "../policy/deciders.ts";
import type { Toolbox } from "../runs/tools/tool.ts";

export interface Decision<Payload = unknown> {
  id: string;
  kind: Kind<Payload>;
  /** The root caller who asked, if anyone known did. */
  root: Link | null;
  runId: string | null;
  /** `owners`, or the link of the one caller who decides. */
  decider: string;
  /** Shared by decisions about the same thing, such as the cards of several approvers for one call. */
  key: string;
  payload: Payload;
  /** `pending`, or how it was closed. */
  status: string;
}

/** How a decision was closed. */
export interface Closing {
  /** One word, such as `approved`. */
  status: string;
  /** Shown on every copy of the card. */
  outcome: string;
}

/** What settling may need of the rest of Deputy. */
export interface DecisionServices {
  toolbox: Toolbox;
  connections: { classify(tx: Tx, id: string, effects: Record<string, Effect>, by?: string): Promise<void> };
  /** The names of the built-in tools. */
  builtIns: string[];
}

export interface Chosen<Payload> {
  tx: Tx;
  services: DecisionServices;
  decision: Decision<Payload>;
  by: Chooser;
  /** What they typed, or the number on their button. */
  input?: string | number;
  /** The chat that they chose in, if any. */
  at?: Address;
}

export interface Choice<Payload> {
  /** Its button's action ends in a number, such as an option's. */
  numbered?: boolean;
  /** It takes words: a tap gets this prompt, and the person's next message settles it. */
  prompt?: string;
  /** A reply to the card itself counts as those words. */
  takesReplies?: boolean;
  /** The decision is open, and theirs. Returns how to close it. A choice that closes it itself returns only a toast. */
  settle(chosen: Chosen<Payload>): Promise<Closing | string>;
}

export interface Kind<Payload = unknown> {
  name: string;
  payload: z.ZodType<Payload>;
  /** It neither expires nor counts among a caller's open cards. */
  waitsForever?: boolean;
  /** From stored data alone. A button's action is `<choice>:<id>`. */
  draw(db: Db, decision: Decision<Payload>, closing?: Closing): Promise<Card> | Card;
  /** By the start of their buttons' actions, which no two kinds share. */
  choices: Record<string, Choice<Payload>>;
  /** It has expired or been cancelled. */
  lapse?(tx: Tx, decision: Decision<Payload>, closing: Closing): Promise<unknown>;
}
