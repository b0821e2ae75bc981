// Calls that wait for a tap: which of them share a card, and which join an identical call that has one.

import type { Approval } from "../../db/generated/client.ts";
import { groupBy } from "../../db/group-by.ts";
import { lockCaller } from "../../db/locks.ts";
import type { Tx } from "../../db/store.ts";
import { printJson } from "../../text/json.ts";
import type { Turn } from "../engine.ts";
import { tellRun } from "../inbox.ts";
import { getRun, type Run } from "../run.ts";
import { save, transact } from "../save.ts";
import { scriptOf } from "../scripts/calls.ts";
import { UNENDED } from "../states.ts";
import { type Allowed, type Held, type Judged, recordOf, verdictEvent } from "./gate.ts";
import { outcomeStep, type Sourced, saveOutcome } from "./outcome.ts";

const MAX_BATCH_CHARS = 100_000;
/** Counting each call as at least this long keeps a card to 200 calls. */
const MIN_CALL_CHARS = 500;

const JOINED = {
  kind: "parked" as const,
  text: "An identical call is already waiting for approval. It will run once, and its outcome will come as an event.",
};

/** Parks calls for a decision. Those that need the same people share a card, and one that is held already gets none. */
export function holdCalls(turn: Turn, calls: Sourced<Held>[]): Promise<void> {
  const { engine, run } = turn;
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    for (const alike of inBatches(calls)) {
      const full = await engine.decisions.refusal(tx, run.root);
      const twins = await heldTwins(tx, run, alike);
      const batch: Held[] = [];
      const parked: Parked[] = [];
      for (const call of alike) {
        const twin = batch.find(({ fingerprint }) => fingerprint === call.fingerprint) ?? twins.get(call.fingerprint);
        if (!twin && full) {
          await saveOutcome(tx, turn, call, { kind: "refused", rule: full });
          continue;
        }
        if (!twin) batch.push(call);
        parked.push({ call, twin });
      }
      await park(tx, turn, parked);
      if (batch.length > 0) await engine.decisions.hold(tx, run, batch);
    }
  });
}

/**
 * For a call that needs no tap, while an identical one has a card from before it became so. Only one of them is made: this
 * one if the card still waits, and otherwise the one that was approved.
 */
export function settleTwin(turn: Turn, call: Sourced<Allowed>): Promise<"joined" | "go on"> {
  const { engine, run } = turn;
  return transact(turn, async (tx) => {
    await lockCaller(tx, run.root);
    const twin = (await heldTwins(tx, run, [call])).get(call.fingerprint);
    if (!twin?.approval?.deciders.length) return "go on";
    if (twin.approval.status !== "pending") {
      await park(tx, turn, [{ call, twin }]);
      return "joined";
    }
    // The fence: a worker that has lost the run closes no card.
    await save(tx, turn, {});
    await engine.decisions.supersede(tx, twin.approval);
    return "go on";
  });
}

interface Parked {
  call: Sourced;
  twin: Held | Twin | undefined;
}

/** Leaves each call waiting for its own card, or for the outcome of its twin. */
async function park(tx: Tx, turn: Turn, parked: Parked[]): Promise<void> {
  // A session hears a call's outcome once, so only one that joins from another session waits for it too.
  const awaits = ({ twin }: Parked): boolean => !twin || ("run" in twin && twin.run.sessionId !== turn.run.sessionId);
  // One that comes from a sign-in gets no entry, so the model hears of the join as news.
  for (const { call } of parked.filter((each) => !awaits(each))) {
    const news = { kind: "outcome" as const, callId: call.id, tool: call.name, text: JOINED.text, isError: false };
    if (Array.isArray(call.from) && !scriptOf(call.id)) await tellRun(tx, turn.run.id, news, { awaited: false });
  }
  await save(tx, turn, {
    entries: parked.flatMap(
      ({ call, twin }) => outcomeStep(turn, call, twin ? JOINED : { kind: "parked" }).entries ?? [],
    ),
    calls: parked.map(({ call, twin }) => ({ ...recordOf(call, "waiting", call.rule), joins: twin?.id })),
    events: parked.map(({ call }) => verdictEvent(turn, call)),
    took: parked.flatMap(({ call }) => (Array.isArray(call.from) ? call.from : [])),
    awaits: parked.filter(awaits).length,
  });
}

/** Calls that need the same people, in their order, as many together as one person can read. */
function inBatches(calls: Sourced<Held>[]): Sourced<Held>[][] {
  const batches: Sourced<Held>[][] = [];
  for (const alike of groupBy(calls, ({ deciders }) => deciders.toSorted().join()).values()) {
    let room = 0;
    for (const call of alike) {
      const chars = Math.max(printJson(call.args).length, MIN_CALL_CHARS);
      if (chars > room) {
        batches.push([]);
        room = MAX_BATCH_CHARS;
      }
      batches.at(-1)?.push(call);
      room -= chars;
    }
  }
  return batches;
}

interface Twin {
  id: string;
  run: { sessionId: string };
  approval: Approval | null;
}

/** By fingerprint: identical calls, for the same root caller and audience, that were held and have not ended. */
async function heldTwins(tx: Tx, run: Run, calls: Judged[]): Promise<Map<string, Twin>> {
  const { audience, channel, chat } = run.session;
  const held = await tx.db.call.findMany({
    where: {
      fingerprint: { in: calls.map(({ fingerprint }) => fingerprint) },
      status: { in: UNENDED },
      approval: { isNot: null },
      run: { root: run.root, session: audience === "group" ? { audience, channel, chat } : { audience } },
    },
    select: { id: true, fingerprint: true, approval: true, run: { select: { sessionId: true } } },
  });
  const twins = new Map<string, Twin>();
  for (const twin of held)
    if (!twins.has(twin.fingerprint) && !(await waitsFor(tx, twin.id, run))) twins.set(twin.fingerprint, twin);
  return twins;
}

/** Whether a call ends only after this run does, which therefore cannot join it. */
async function waitsFor(tx: Tx, id: string, { callId, parentId }: Run): Promise<boolean> {
  if (!callId || !parentId) return false;
  return callId === id || scriptOf(callId) === id || waitsFor(tx, id, await getRun(tx.db, parentId));
}
