import type { Claims, Tokens } from "../authority/token.ts";
import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";
import type { CallStatus, RunKind } from "../db/generated/client.ts";
import type { Signals } from "../db/signals.ts";
import type { Store, Tx } from "../db/store.ts";
import type { Models, Part } from "../models/model.ts";
import type { Inbox } from "./inbox.ts";
import type { Claim } from "./lease.ts";
import type { Run } from "./run.ts";
import type { Said } from "./said.ts";
import type { Toolbox } from "./tool.ts";
import type { Transcript } from "./transcript.ts";

/** What a worker is handed. */
export interface Engine {
  config: Config;
  log: Log;
  store: Store;
  signals: Signals;
  tokens: Tokens;
  models: Models;
  toolbox: Toolbox;
  /** Turns a person's message into what the model sees, fetching whatever it refers to. May be repeated after a crash. */
  hear(said: Said, hearing: Hearing): Promise<Heard>;
  /** What becomes of the answer of a run that is neither a chat's nor a child. Called in the transaction that ends it. */
  reporters: Partial<Record<RunKind, (tx: Tx, run: Run, ending: Ending) => Promise<void>>>;
}

export interface Hearing {
  run: Run;
  signal: AbortSignal;
  /** The latest chat message that the model can still see in this session. */
  after?: string;
  /** Says what is taking the time, or that it is over. */
  showStatus(status: string | undefined): void;
}

export interface Heard {
  /** Empty if the message held nothing that could be read. */
  parts: Part[];
  ownWords: string;
  /** What the sender should be told, such as why a file could not be read. */
  troubles: string[];
}

export interface Ending {
  status: "done" | "failed" | "cancelled";
  /** The answer, or why there is none. */
  text: string;
}

/** One worker's hold on one run. It mirrors what is stored, and `save` keeps it so. */
export interface Turn {
  engine: Engine;
  run: Claim;
  /** Aborts when the run is stopped, the lease is lost or the worker must leave. */
  signal: AbortSignal;
  claims: Claims;
  transcript: Transcript;
  inbox: Inbox;
  steps: number;
  calls: Map<string, { status: CallStatus; fingerprint: string }>;
  /** In a group, the message that the answer replies to. */
  replyTo?: string;
}
