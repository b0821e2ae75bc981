// Which of a turn's open calls go next, and under which reading of the rules.

import type { Approval, Person } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { asChooser } from "../../policy/deciders.ts";
import type { Snapshot } from "../../rules/snapshot.ts";
import { fromColumn, printJson } from "../../text/json.ts";
import type { Turn } from "../engine.ts";
import type { Inbox } from "../inbox.ts";
import { toolsUnder } from "../look.ts";
import { commit } from "../save.ts";
import { canScript, RUN_SCRIPT } from "../scripts/calls.ts";
import { failScript } from "../scripts/execution.ts";
import { About } from "../tools/tool.ts";
import { type Allowed, type Held, openGate, whyStale } from "./gate.ts";
import { holdCalls, settleTwin } from "./hold.ts";
import type { Sourced } from "./outcome.ts";
import { awaitLogin, makeCalls, refuseCall, takePreapprovals } from "./settle.ts";

const MAX_READS_AT_ONCE = 10;

export type Unsettled = Sourced<{ id: string; name: string; json: string }>;

type Next =
  | { kind: "make"; calls: Sourced<Allowed>[] }
  | { kind: "refuse"; call: Sourced }
  | { kind: "sign in"; calls: Sourced<Allowed>[] }
  | { kind: "hold"; calls: Sourced<Held>[] };

/** The next call to make or refuse, or the next reads side by side. Those that must wait come last, and together. */
async function judgeNext(turn: Turn, snapshot: Snapshot, calls: Unsettled[]): Promise<Next> {
  const judge = await openGate(turn, snapshot);
  const reads: Sourced<Allowed>[] = [];
  const held: Sourced<Held>[] = [];
  const lacking: Sourced<Allowed>[] = [];
  for (const { id, name, json, from } of calls) {
    const call = { ...(await judge(id, name, json)), from };
    if (call.kind === "hold") held.push(call);
    else if (call.kind === "allow" && call.lacksLogin) lacking.push(call);
    else if (call.kind === "allow" && onlyReads(call)) reads.push(call);
    else if (reads.length > 0) break;
    else return call.kind === "allow" ? { kind: "make", calls: [call] } : { kind: "refuse", call };
    if (reads.length === MAX_READS_AT_ONCE) break;
  }
  if (reads.length > 0) return { kind: "make", calls: reads };
  const [sameLogin] = groupBy(lacking, ({ tool }) => tool.login?.connectionId).values();
  return sameLogin ? { kind: "sign in", calls: sameLogin } : { kind: "hold", calls: held };
}

const onlyReads = ({ tool, preapprovals }: Allowed): boolean =>
  tool.effect === "read" && tool.name !== RUN_SCRIPT && !preapprovals;

export async function settleCalls(turn: Turn, snapshot: Snapshot, calls: Unsettled[]): Promise<void> {
  if (turn.script && !canScript(snapshot)) return failScript(turn, turn.script, "This run may no longer run scripts.");
  const next = await judgeNext(turn, snapshot, calls);
  if (next.kind === "make") return makeAllowed(turn, snapshot, next.calls);
  if (next.kind === "sign in") return awaitLogin(turn, snapshot, next.calls);
  return next.kind === "hold" ? holdCalls(turn, next.calls) : refuseCall(turn, next.call, next.call.rule);
}

/**
 * Spares a round trip for calls that the rules of the last look simply allow: the statement that saves the verdict reads
 * the rules again. Returns false if they have changed, or if the calls need anything more. No call is made then.
 */
export async function makeByLastRules(turn: Turn, calls: Unsettled[]): Promise<boolean> {
  const { lastRules: rules } = turn;
  if (!rules || (turn.script && !canScript(rules))) return false;
  const tools = await toolsUnder(turn, rules);
  // An irreversible call is never simply allowed, so judging it here would be wasted.
  if (tools.find(({ name }) => name === calls[0]?.name)?.effect === "irreversible") return false;
  const next = await judgeNext(turn, rules, calls);
  if (next.kind !== "make" || next.calls.some((call) => call.preapprovals ?? call.mayHaveTwin)) return false;
  return makeCalls(turn, rules, next.calls, { checkRules: true });
}

interface Approved extends Pick<Approval, "tool" | "args" | "fingerprint" | "about" | "deciderId"> {
  /** Those who have agreed, with the roles that they have now. */
  people: Pick<Person, "id" | "name" | "role">[];
}

/** Makes the stored call, not anything that the model says now, and only if its approval still covers it. */
export async function makeApprovedCall(turn: Turn, snapshot: Snapshot, callId: string, news: Inbox): Promise<void> {
  const [approval] = await turn.engine.store.hot.$queryRaw<Approved[]>`
    SELECT held.tool, args, held.fingerprint, about, "deciderId", to_json(ARRAY(
      SELECT json_build_object('id', id, 'name', name, 'role', role) FROM people WHERE id = ANY(agreed))) AS people
    FROM approvals held JOIN calls USING (id) WHERE id = ${callId} AND calls.status = 'approved'`;
  if (!approval) {
    // It had begun before a crash, and its outcome is news of its own.
    await commit(turn, { took: news });
    return;
  }
  const judge = await openGate(turn, snapshot);
  const agreed = approval.people.map(asChooser);
  const call = { ...(await judge(callId, approval.tool, printJson(fromColumn(approval.args)), agreed)), from: news };
  const stale = call.kind === "refuse" ? call.rule : whyStale(approval, call);
  if (stale || call.kind !== "allow") return refuseCall(turn, call, stale ?? call.rule);
  const rule = { kind: "allowed" as const, name: `approved:${approval.deciderId}`, text: "It was approved." };
  return makeAllowed(turn, snapshot, [{ ...call, rule, about: About.parse(approval.about) }]);
}

/** If a pre-approval has just been used up by someone else, the next pass judges the call without it. */
async function makeAllowed(turn: Turn, snapshot: Snapshot, calls: Sourced<Allowed>[]): Promise<void> {
  for (const call of calls) {
    if (call.mayHaveTwin && (await settleTwin(turn, call)) === "joined") return;
    if (call.preapprovals && !(await takePreapprovals(turn, call))) return;
  }
  await makeCalls(turn, snapshot, calls);
}
