import type { Link } from "../authority/chain.ts";
import type { Rule } from "../authority/rule.ts";
import type { Claims, Tokens } from "../authority/token.ts";
import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";
import type { Approval, CallStatus, RunKind } from "../db/generated/client.ts";
import type { Signals } from "../db/signals.ts";
import type { Store, Tx } from "../db/store.ts";
import type { Models, Part } from "../models/model.ts";
import type { Budget } from "../policy/limits.ts";
import type { Snapshot } from "../rules/snapshot.ts";
import type { Allowed, Held, Judged } from "./calls/gate.ts";
import type { Inbox } from "./inbox.ts";
import type { Claim } from "./lease.ts";
import type { PaidWork } from "./model/meter.ts";
import type { Run } from "./run.ts";
import type { Repeatable } from "./save.ts";
import type { Execution } from "./scripts/execution.ts";
import type { Toolbox } from "./tools/tool.ts";
import type { Said } from "./transcript/said.ts";
import type { Transcript } from "./transcript/transcript.ts";

/** What a worker is handed. */
export interface Engine {
  config: Config;
  log: Log;
  store: Store;
  signals: Signals;
  tokens: Tokens;
  models: Models;
  toolbox: Toolbox;
  decisions: Decisions;
  /** Turns a person's message into what the model sees, fetching whatever it refers to. May be repeated after a crash. */
  readMessage(said: Said, reading: MessageContext): Promise<MessageContent>;
  /** What becomes of the answer of a run that is neither a chat's nor a child. Called in the transaction that ends it. */
  reporters: Partial<Record<RunKind, (tx: Tx, run: Run, ending: Ending) => Promise<void>>>;
}

/** All that runs know of waiting for people. Each is called with the lock on the run's root caller held. */
export interface Decisions {
  /** Why no more cards may be sent for this caller just now, if so. */
  refusal(tx: Tx, root: Link): Promise<Rule | undefined>;
  /** Asks those who must agree, with one card each for all these calls. The run then gets news of each call. */
  hold(tx: Tx, run: Run, calls: Held[]): Promise<void>;
  /** Withdraws a held call, since an identical one is about to be made with no tap. */
  supersede(tx: Tx, held: Approval): Promise<void>;
  /** Keeps on record that pre-approvals stood in for taps on a call. */
  recordPreapproved(tx: Tx, run: Run, call: Allowed): Promise<void>;
  /** The same for a call that would have been held, had anyone been there to wait. A job's can be allowed for next time. */
  recordRefused(tx: Tx, run: Run, call: Judged, jobId?: string): Promise<void>;
  /** Shows those who approved a call what has become of it. */
  showOutcome(tx: Tx, callId: string, refusal?: string): Promise<void>;
  /** Closes whatever these runs, which have ended, were waiting for. */
  cancel(tx: Tx, runIds: string[], why: string): Promise<void>;
  /** Tells those whom it concerns, unless they have been told. This one takes its own locks. */
  alertOfBudget(store: Store, alert: BudgetAlert): Promise<void>;
}

/** A budget is nearly spent, or has just refused a call. */
export interface BudgetAlert {
  name: Budget;
  stage: "near" | "reached";
  limit: number;
  /** What is spent, with the call that was refused if one was. */
  total: number;
  root: Link;
  /** The key of its tally, which names the period and whose it is. */
  tally: string;
  /** By a policy, so the owners' setting is not what binds. */
  lowered: boolean;
  /** A job's schedule started the run, so nobody is waiting for its answer. */
  onSchedule: boolean;
}

/** Who must hear when a run or a call ends. */
export type Listeners = Pick<Engine, "decisions" | "reporters">;

export interface MessageContext {
  run: Run;
  signal: AbortSignal;
  /** The latest chat message that the model can still see in this session. */
  after?: string;
  /** Whether the run can compute on a file with a script. */
  canScript: boolean;
  /** The answers to other people that it can still see, by message. */
  overheard: ReadonlySet<string>;
  /** Says what is taking the time, or that it is over. */
  showStatus(status: string | undefined): void;
  /** Counts a transcription against the run's limits. Throws a `Problem` at one. */
  payForTranscription<T>(work: PaidWork<T>): Promise<T>;
}

/** What Deputy said to someone else in a group. The model gets it as a turn of its own. */
export interface Overheard {
  /** What was said there before it. Never empty. */
  leadUp: Part[];
  text: string;
  messageId: string;
}

export interface MessageContent {
  /** These come before the message, oldest first. */
  answers: Overheard[];
  /** Empty if the message held nothing that could be read. */
  parts: Part[];
  ownWords: string;
  /** Whose words it holds, and which addresses its sender typed. */
  marks: string[];
  /** What the sender should be told, such as why a file could not be read. */
  troubles: string[];
}

export interface Ending {
  status: "done" | "failed" | "cancelled";
  /** The answer, or why there is none. */
  text: string;
  /** Its requester ended it, and needs no word of that. */
  silent?: boolean;
  /** The limit that ended it, if its requester could be exempted from that. */
  limit?: string;
  /** A spent budget ended a scheduled run, and its creator has been told once for all their jobs. */
  overBudget?: boolean;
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
  /** From its last look. They may have changed since. */
  lastRules?: Snapshot;
  /** What the mirror holds already, and the next save will store. */
  unsaved?: Repeatable;
  /** The script that it is running just now. */
  script?: Execution;
  /** In a group, the message that the answer replies to. */
  replyTo?: string;
}
