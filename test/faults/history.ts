// Everything that a fault run leaves for the checker. Times are by `Date.now()` in the process of the stand-ins.
import type { Route, Rules } from "./rules.ts";

export interface Person {
  id: string;
  role: "owner" | "member";
  messenger: "telegram" | "slack";
  /** Their pre-approval of the irreversible tool: on their own tap, or with none for a few small amounts. */
  preapproved?: "confirm" | "small";
}

/** Each messenger has one group, with all of its people in it. A private chat is named by its person's id. */
export const groupOf = ({ messenger }: Pick<Person, "messenger">) => `the ${messenger} group`;

/** Where a person talks to Deputy. */
export const chatsOf = ({ people }: History, id: string | null) =>
  people.flatMap((person) => (person.id === id ? [person.id, groupOf(person)] : []));

export interface Span {
  from: number;
  to: number;
}

/** A message or a command, in the order in which its messenger first sent it on. */
export interface Said {
  person: string;
  chat: string;
  /** In a group, the topic or thread. */
  thread?: number;
  text: string;
  at: number;
  /** Set if Slack sent it again, or changed connections under it. Until then, later messages could overtake it. */
  strayedUntil?: number;
}

/** A message from the bot, as the run left it. Each chat's are in the order in which they appear. */
export interface Shown {
  chat: string;
  text: string;
  at: number;
  /** For a reply, a draft or a status line, when Deputy last tried to edit or remove it. */
  editedAt?: number;
  hasButtons: boolean;
  /** The person who alone sees it. Only the answer to a tap on Slack has one. */
  onlyFor?: string;
}

export interface Tap {
  person: string;
  label: "Approve" | "Confirm" | "Deny";
  /** The card's text. */
  card: string;
  at: number;
  acknowledgedAt?: number;
}

export interface ModelRequest {
  /** Its place in `requests`, which its reply and its calls carry. */
  serial: number;
  at: number;
  /** When the latest thing that it contains happened. The rules for it cannot have been read before then. */
  causedAt: number;
  person: string;
  inGroup: boolean;
  route: Route;
  /** The serial of the session's latest reply. */
  follows?: number;
  tools: string[];
  /** Everyone whose text it holds, but for what a request in a group has from that group. */
  textOf: string[];
  /** The marks that no reply in it has named yet. */
  open: string[];
  /** It got an error, or a stream that broke off. */
  failed: boolean;
  /** Its worker was paused, and another made the same request before it could read the reply. */
  overtaken?: true;
}

export interface ToolCall {
  tool: string;
  args: { mark: string; reply: number; amount: number };
  at: number;
}

export interface AuditEvent {
  type: string;
  createdAt: string;
  person: string | null;
  run_id: string | null;
  detail: Record<string, unknown>;
}

export interface History {
  people: Person[];
  said: Said[];
  shown: Shown[];
  /** What a chat showed only for a while: drafts, previews, and messages before their edits. */
  glimpsed: Pick<Shown, "chat" | "text">[];
  taps: Tap[];
  /** Each time that a button was pressed on Slack, where a tap can take several. */
  presses: Pick<Tap, "person" | "at">[];
  requests: ModelRequest[];
  /** Why the model turned down each request that a real one would. */
  invalidRequests: string[];
  calls: ToolCall[];
  /** Each took effect at some moment between its request and its response. */
  edits: (Span & { rules: Rules })[];
  /** Of the gateway that was delivering, of Postgres, or of the link between them. Each lasts until what was sent before it has arrived. */
  crashes: Span[];
  /** Sends that a messenger carried out without its answer arriving. */
  hiddenSends: Pick<Shown, "chat" | "at">[];
  /** When the messengers themselves, short of CPU, took long enough for a send to time out. */
  slowSpells: Span[];
  /** When Telegram ended a poll because another had begun. */
  pollConflicts: number[];
  audit: AuditEvent[];
}

export const emptyHistory = (people: Person[]): History => ({
  people,
  said: [],
  shown: [],
  glimpsed: [],
  taps: [],
  presses: [],
  requests: [],
  invalidRequests: [],
  calls: [],
  edits: [],
  crashes: [],
  hiddenSends: [],
  slowSpells: [],
  pollConflicts: [],
  audit: [],
});
