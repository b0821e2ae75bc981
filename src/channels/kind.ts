import type { Messenger } from "../chat/messenger.ts";
import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";

export interface Fault {
  problem: string;
  fix: string;
}

export interface Checked {
  /** How the platform knows the bot, if the token works. */
  bot?: string;
  faults: Fault[];
  /** What limits the bot, though private chats work regardless. */
  warnings?: Fault[];
}

type Token = Extract<keyof Config, `${string}_TOKEN`>;

/** All that the rest of Deputy knows of one messenger. Its SDK is loaded only by `open` and `check`. */
export interface MessengerKind {
  name: string;
  title: string;
  /** It is in use if this is set. */
  token: Token;
  open(config: Config, log: Log): Promise<Messenger>;
  /** Tries its settings, and posts nothing. */
  check(config: Config): Promise<Checked>;
  /** What `deputy init` tells the user to do or gives them to paste, and the secrets that it then asks for. */
  steps(): (string | { paste: string })[];
  secrets: [Token, label: string][];
}
