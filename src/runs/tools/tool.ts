import * as z from "zod";
import type { Rule } from "../../authority/rule.ts";
import type { ToolOutline } from "../../authority/tools.ts";
import type { Db, Tx } from "../../db/store.ts";
import type { ToolSpec } from "../../models/model.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import type { CallContext } from "./call-context.ts";

/** What a card shows of a call beside its arguments. */
export const About = z.object({
  /** The tool's own title. */
  title: z.string().optional(),
  effect: z.enum(["read", "write", "irreversible"]).optional(),
  /** For a connected tool, whose account it uses. */
  account: z.enum(["shared", "personal"]).optional(),
  /** The origin that a web tool reaches. */
  origin: z.string().optional(),
  /** Who will see the answer, as pre-approvals name them. */
  audience: z.string().optional(),
  /** The other people whose words the session holds. */
  voices: z.array(z.string()).optional(),
  /** The marks that its session gets once it is approved. */
  covers: z.array(z.string()).optional(),
  /** Why it is doubted, whether or not that takes its requester's tap. */
  doubts: z.array(z.string()).optional(),
  /** No pre-approval can stand in for a tap on it. */
  tapOnly: z.boolean().optional(),
  /** Whom the id in `to` stands for. */
  to: z.string().optional(),
  /** What the call will do, where its arguments alone do not say. The approval is for these alone. */
  facts: z.array(z.object({ label: z.string(), text: z.string() })).optional(),
  /** The record that the call replaces, as it was when the card was drawn. The approval is for that one alone. */
  replaces: z.record(z.string(), z.unknown()).optional(),
  /** When the record that the call changes or removes was made. The approval is not for a later one with the same id. */
  recordCreatedMs: z.number().optional(),
  /** That account's name at the service. */
  accountName: z.string().optional(),
  /** An identical call was made before, and nobody knows how it came out. */
  lostBefore: z.boolean().optional(),
});
export type About = z.output<typeof About>;

/** `Needs` names the services, if any, that a built-in tool is handed beside its call. */
export interface Tool<Args = unknown, Needs = void> extends ToolSpec, ToolOutline {
  /** For people, on a card. */
  title?: string;
  /** What it returns was written by neither the person nor an owner. That is so of every connected tool. */
  readsOutside?: boolean;
  /** It acts on another system, so unless it only reads, its start is recorded and it is never repeated. */
  connected?: boolean;
  /** Which system that is, where an owner can change it. Never shown. The same arguments sent elsewhere are another call. */
  address?: string;
  /** In place of the gate's own limit. */
  maxArgumentChars?: number;
  /** Where it is called with a login. `signIn` parks calls on that connection until there is one, and sends nothing. */
  login?: { connectionId: string; signIn: (calls: NamedCall[], context: CallContext) => Promise<Outcome | Write> };
  /** Checks the arguments. What it returns is what policies see, what a card shows and what `run` gets. */
  args: z.ZodType<Args>;
  /**
   * Turns names into ids before policies see a call, so that no other spelling slips past one, and an approval is for
   * one definite thing. `about` goes on the card. It only reads, and a `Problem` refuses the call. A preview has no run.
   */
  resolve?(args: Args, db: Db, during?: Pick<CallContext, "run" | "signal">): Promise<{ args: Args; about?: About }>;
  /** A `Problem` becomes the call's error. Any other throw from a connected, non-read tool means "outcome unknown". */
  run(args: Args, context: CallContext, needs: Needs): Promise<Outcome | Write> | Outcome | Write;
}

export interface NamedCall {
  id: string;
  name: string;
  args: unknown;
}

/** A tool as it is listed and offered. */
export type ListedTool = Omit<Tool, "run">;

export type Outcome =
  | { kind: "result"; text: string }
  /** It did not work, and that is known. */
  | { kind: "error"; text: string }
  /** The request left and no answer came back. */
  | { kind: "unknown"; text: string }
  /** Its outcome comes later, through the run's inbox. The model is told `text` meanwhile, or with `blocking` is not asked. */
  | { kind: "parked"; text?: string; blocking?: boolean }
  /** A row or a limit stood in the way that only the tool could know of. */
  | { kind: "refused"; rule: Rule };

/** Changes to Deputy's own records. They commit together with the call's result, or not at all. */
export type Write = (tx: Tx) => Promise<Outcome>;

/** The tools that exist just now. */
export interface Toolbox {
  /** In a stable order. `revision` is the stored connections' revision, read together with the run's rows.
   * With the root person's `logins`, a personal connection has the tools that it lists for them. */
  list(revision: number, logins?: Snapshot["logins"]): Promise<readonly Tool[]>;
  /** The same tools, read through `db` alone, so that a transaction can ask without waiting for a second connection. */
  outline(db: Db): Promise<(ToolOutline & Pick<ToolSpec, "description" | "inputSchema">)[]>;
}

export const result = (text: string): Outcome => ({ kind: "result", text });
export const failure = (text: string): Outcome => ({ kind: "error", text });
