import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { AuditEvent } from "../../audit/events.ts";
import { isUnattended } from "../../authority/chain.ts";
import type { Rule } from "../../authority/rule.ts";
import { hasExpired } from "../../authority/token.ts";
import type { Approval } from "../../db/generated/client.ts";
import { TOOL_CALL, TOOL_SEARCH } from "../../policy/check.ts";
import type { Chooser } from "../../policy/deciders.ts";
import { marksOfConfirming, originOf } from "../../policy/doubts.ts";
import { limitRule } from "../../policy/limits.ts";
import { decide, type Verdict } from "../../policy/verdict.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { fromColumn, printJson } from "../../text/json.ts";
import { clip } from "../../text/text.ts";
import { audienceName } from "../audience.ts";
import type { Turn } from "../engine.ts";
import { toolsUnder } from "../look.ts";
import { type Run, runEvent } from "../run.ts";
import type { CallRecord } from "../save.ts";
import { offerFor, SEARCH_RULE } from "../tools/offer.ts";
import type { Tool } from "../tools/tool.ts";
import { About } from "../tools/tool.ts";
import { BAD_WRAPPER } from "../tools/wrapper.ts";
import { MAX_NESTING, parseArguments } from "./arguments.ts";
import { isFinal, readDoubts, reconsider, settingsIn } from "./circumstances.ts";
import { loginFor, withLogin } from "./logins.ts";
import { identicalCalls, sameResults, wasLostLately } from "./repeats.ts";
import { resolveNames } from "./resolve.ts";

const MAX_ARGUMENT_CHARS = 2_000_000;
/** A card shows every character, and nobody can check more. */
const MAX_HELD_CHARS = 100_000;

/** A call, with the gate's verdict on it. */
export type Judged = Pick<CallRecord, "id" | "fingerprint"> & {
  name: string;
  about?: About;
  /** An identical call was held, and has yet to end. */
  mayHaveTwin?: boolean;
  /** It is not to be made, but to wait for a sign-in and be judged again. */
  lacksLogin?: true;
} & (
    | (Extract<Verdict, { kind: "refuse" }> & { tool?: Tool })
    | (Extract<Verdict, { kind: "allow" }> & { tool: Tool })
    | (Extract<Verdict, { kind: "hold" }> & { tool: Tool })
  );

export type Allowed = Extract<Judged, { kind: "allow" }>;
export type Held = Extract<Judged, { kind: "hold" }>;

/**
 * Every call passes here, however it came. It looks up the names in the call, and judges it.
 * With `agreed`, those people have approved this very call, and so have answered any doubt about it.
 */
export type Gate = (id: string, name: string, json: string, agreed?: Chooser[]) => Promise<Judged>;

/** A gate for one moment. Calls that run side by side share one; any other call gets its own. */
export async function openGate(turn: Turn, snapshot: Snapshot): Promise<Gate> {
  const { store } = turn.engine;
  const tools = await toolsUnder(turn, snapshot);
  const settingOf = settingsIn(turn, snapshot);
  /** Calls that it has allowed or held, and of which the turn has no record yet. */
  const judged: Turn["calls"] = new Map();

  /** By the rules alone. */
  function judge(id: string, name: string, tool: Tool | undefined, read: ReadArguments): Judged {
    const account = loginFor(snapshot, tool)?.accountKey ?? "";
    const fingerprint = hash("sha256", `${name} ${tool?.address ?? ""}${account} ${read.canonical}`, "base64url");
    const call = { id, name: clip(name, 64), fingerprint };
    const refuse = (rule: Rule): Judged => ({ ...call, kind: "refuse", rule });

    if (hasExpired(turn.claims, store.now())) return refuse({ kind: "token", text: "This run's token has expired." });
    if (name === TOOL_CALL) return refuse(BAD_WRAPPER);
    if (!tool) return refuse({ kind: "unknown-tool", text: `There is no tool named ${call.name}.` });

    const verdict =
      name === TOOL_SEARCH ? judgeSearch(tool, read.input) : decide(snapshot, snapshot.policies, tool, read.input);
    if (read.fault && (!isFinal(verdict) || verdict.rule.kind === "arguments")) return refuse(read.fault);
    if (isFinal(verdict)) return { ...call, ...verdict, tool };

    if (!turn.calls.has(id) && !judged.has(id)) {
      if (sameResults(turn, fingerprint, judged) >= snapshot.limits.identicalCalls)
        return refuse(limitRule("identicalCalls", snapshot.limits));
      judged.set(id, { status: "waiting", fingerprint });
    }
    return { ...call, ...verdict, tool };
  }

  return async (id, name, json, agreed) => {
    const tool = name === TOOL_SEARCH ? offerFor(snapshot, tools).search : tools.find((each) => each.name === name);
    const read = readArguments(name, json, tool);
    const found = tool && !read.fault ? await resolveNames(store.db, snapshot, tool, read.input, turn) : {};
    const resolved =
      found.args === undefined
        ? { ...read, fault: read.fault ?? found.fault }
        : readArguments(name, printJson(found.args), tool);
    const first = judge(id, name, tool, resolved);
    if (!tool || isFinal(first)) return first;

    const setting = settingOf(id);
    const { doubts, voices } = agreed
      ? { doubts: [], voices: [] }
      : await readDoubts(store, snapshot, setting, tool, first.args);
    const identical = tool.effect === "read" ? [] : await identicalCalls(store.hot, [first.fingerprint]);
    const own = identical.filter(({ root }) => root === turn.run.root);
    // A job's next run is new work.
    const repeatsLost = own.some(
      (other) =>
        wasLostLately(other, store.now()) && (other.treeId === turn.run.treeId || !turn.claims.job?.onSchedule),
    );
    const verdict = await reconsider(snapshot, setting, tool, first, { doubts, agreed, repeatsLost });
    const call = { id, name, fingerprint: first.fingerprint, tool };
    if (verdict.kind === "hold" && json.length > MAX_HELD_CHARS) {
      const text = `A call that needs an approval can have at most ${MAX_HELD_CHARS} characters of arguments.`;
      return { ...call, kind: "refuse", rule: { kind: "arguments", text } };
    }
    const tapOnly = repeatsLost || tool.scope === "owner-in-private" || (tool.schedules && doubts.length > 0);
    const about = {
      ...found.about,
      ...aboutCall(tool, verdict, turn.run),
      voices,
      tapOnly,
      doubts: doubts.map(({ kind }) => kind),
    };
    if (agreed) return { ...call, ...verdict, about };
    const mayHaveTwin = !isUnattended(snapshot.chain) && own.some(({ held, status }) => held && status !== "unknown");
    return withLogin(snapshot, { ...call, ...verdict, about, mayHaveTwin });
  };
}

export const changesAnotherSystem = ({ connected, effect }: Tool): boolean => connected === true && effect !== "read";

function aboutCall(tool: Tool, verdict: Verdict, { treeId, session }: Run): About {
  const { title, effect, connected, personal } = tool;
  const doubts = verdict.kind === "hold" ? verdict.doubts : [];
  return {
    title,
    effect,
    account: connected ? (personal ? "personal" : "shared") : undefined,
    origin: originOf(tool, verdict.args),
    audience: audienceName(session),
    covers: marksOfConfirming(tool, doubts, treeId),
  };
}

function judgeSearch(search: Tool, input: unknown): Verdict {
  const parsed = search.args.safeParse(input);
  return parsed.success
    ? { kind: "allow", args: parsed.data, rule: SEARCH_RULE }
    : { kind: "refuse", rule: { kind: "arguments", text: `${TOOL_SEARCH} takes one text, "query".` } };
}

type ReadArguments = { input?: unknown; canonical: string; fault?: Rule };

function readArguments(name: string, json: string, tool?: Tool): ReadArguments {
  const broken = (why: string): { canonical: string; fault: Rule } => ({
    canonical: json,
    fault: { kind: "arguments", text: `The arguments for ${name} ${why}.` },
  });
  const maxChars = tool?.maxArgumentChars ?? MAX_ARGUMENT_CHARS;
  if (json.length > maxChars) return broken(`are longer than ${maxChars} characters`);
  try {
    return parseArguments(json, tool);
  } catch (error) {
    return broken(error instanceof RangeError ? `nest deeper than ${MAX_NESTING} levels` : "are not valid JSON");
  }
}

export function verdictEvent({ run }: Turn, { id, name, kind, rule, tool }: Judged): AuditEvent {
  // A name that matches no tool is only the model's text.
  const known = tool !== undefined || rule.kind !== "unknown-tool";
  return runEvent(run, "tool_verdict", {
    call: id,
    tool: known ? name : null,
    verdict: kind,
    rule: rule.kind,
    ruleName: rule.name,
  });
}

export const recordOf = ({ id, name, fingerprint }: Judged, status: CallRecord["status"], rule?: Rule): CallRecord => ({
  id,
  tool: name,
  fingerprint,
  status,
  rule,
});

/** Why an approval does not cover its call as the gate has just judged it, if so. A tap counts for what its card showed. */
export function whyStale(approval: Pick<Approval, "args" | "fingerprint" | "about">, call: Judged): Rule | undefined {
  const stale = (what: string): Rule => ({
    kind: "arguments",
    text: `${what} since the card was sent. It needs a new approval.`,
  });
  if (call.tool?.address && call.fingerprint !== approval.fingerprint)
    return stale(`The connection of ${call.name} has been pointed at another server or another account`);
  if (call.tool?.resolve && printJson(call.args) !== printJson(fromColumn(approval.args)))
    return stale(`A name in this call of ${call.name} has come to mean someone else`);
  const { facts, replaces, recordCreatedMs } = About.parse(approval.about);
  if (!isDeepStrictEqual(call.about?.replaces, replaces) || call.about?.recordCreatedMs !== recordCreatedMs)
    return stale(`The card is stale: what ${call.name} would replace has changed`);
  if (!isDeepStrictEqual(call.about?.facts, facts)) return stale(`What ${call.name} would do has changed`);
  if (call.kind !== "hold") return undefined;
  return { ...call.rule, text: `The approval that it has is no longer enough. ${call.rule.text}` };
}
