import { rowsFor } from "../agents/usable.ts";
import { recordEvent } from "../audit/events.ts";
import { agentLink } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import type { Rule } from "../authority/rule.ts";
import { deriveClaims, type Tokens } from "../authority/token.ts";
import { lockCaller } from "../db/locks.ts";
import type { Tx } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { limitRule } from "../policy/limits.ts";
import type { Snapshot } from "../rules/snapshot.ts";
import { HOUR_MS, MINUTE_MS, msAfter } from "../time/time.ts";
import { cancelled, endRuns } from "./end.ts";
import type { Engine } from "./engine.ts";
import { tellRun } from "./inbox.ts";
import { marksWith } from "./marks.ts";
import { type Run, runEvent } from "./run.ts";
import { startRun } from "./start.ts";
import { LIVE } from "./states.ts";
import type { CallContext } from "./tools/call-context.ts";
import type { Outcome } from "./tools/tool.ts";

const DETACH_AFTER_MS = 3 * MINUTE_MS;
/** Long enough to wait out a card and still act on it. */
const CHILD_HOURS = 48;

interface Child {
  request: string;
  /** Another agent, which adds the parent's agent to the chain. Without it, a subagent with the parent's own chain. */
  agentId?: string;
  role?: string;
  toolLimit?: string[];
  /** The parent's call stays open for the answer. */
  blocking?: boolean;
}

/** Runs under the caller's lock, as every tool's write does, so the count of children is exact across workers. */
export async function startChild(tx: Tx, tokens: Tokens, context: CallContext, child: Child): Promise<Outcome> {
  const { run, callId } = context;
  const children = await tx.db.run.count({ where: { parentId: run.id, status: { in: LIVE } } });
  const rule = await childObstacle(tx, context.snapshot, {
    depth: context.claims.depth,
    children,
    agentId: child.agentId,
  });
  if (rule) return { kind: "refused", rule };

  const id = newId();
  const { agentId = run.agentId, request, role, toolLimit, blocking } = child;
  await startRun(tx, tokens, {
    kind: "child",
    agentId,
    request,
    marks: await marksWith(tx.db, run.sessionId, request),
    claims: deriveClaims(context.claims, { runId: id, via: child.agentId && agentLink(run.agentId), toolLimit }),
    session: { ...run.session, originId: run.session.originId ?? run.sessionId },
    run: {
      parentId: run.id,
      callId,
      treeId: run.treeId,
      role,
      // A script waits for the answer however long it takes.
      detachAt: blocking && !context.inScript ? msAfter(tx.now, DETACH_AFTER_MS) : null,
      deadline: msAfter(tx.now, CHILD_HOURS * HOUR_MS),
    },
  });
  await recordEvent(tx, runEvent(run, "child_started", { child: id, childAgent: agentId }));
  return blocking
    ? { kind: "parked", blocking }
    : { kind: "parked", text: `Started subtask ${id}. Its answer will come as an event; do not poll for it.` };
}

/** Why a run at `depth`, with so many live children, may not start one more, if so. Without `agentId` it is a subagent. */
export async function childObstacle(
  { db, now }: Pick<Tx, "db" | "now">,
  { chainOnward, limits, person }: Snapshot,
  { depth, children, agentId }: { depth: number; children: number; agentId?: string },
): Promise<Rule | undefined> {
  if (agentId !== undefined) {
    const agent = await rowsFor(db, agentId, person?.id, now);
    if (!agent) throw new Problem("missing", `There is no agent "${agentId}".`);
    const missing = missingRow(agent, chainOnward);
    if (missing) return missing;
    if (chainOnward.some((caller) => caller.kind === "agent" && caller.id === agentId)) {
      return {
        kind: "limit",
        name: "cycle",
        text: `${agentId} is already in this chain, and delegation may not go round in a cycle.`,
      };
    }
  }
  if (depth >= limits.depth) return limitRule("depth", limits);
  return children >= limits.children ? limitRule("children", limits) : undefined;
}

/** Frees parents that have waited long enough for an answer, and gives up on children that are out of time. */
export async function sweepChildren(engine: Engine): Promise<void> {
  const { store } = engine;
  const now = store.now();
  const late = await store.hot.$queryRaw<
    (Pick<Run, "id" | "root" | "parentId" | "callId"> & { deadline: Date | null })[]
  >`
    SELECT id, root, "parentId", "callId", deadline FROM runs WHERE "detachAt" <= ${now} OR deadline <= ${now} LIMIT 200`;
  for (const { id, root, parentId, callId, deadline } of late) {
    await store.transact(async (tx) => {
      await lockCaller(tx, root);
      if (deadline && deadline <= now) {
        await endRuns(tx, engine, { id }, cancelled(`It timed out after ${CHILD_HOURS} hours.`));
        return;
      }
      const { count } = await tx.db.run.updateMany({
        where: { id, detachAt: { not: null } },
        data: { detachAt: null },
      });
      if (count === 0 || !parentId || !callId) return;
      const text = `No answer yet, so this goes on in the background as subtask ${id}. Its answer will come as an event.`;
      await tellRun(
        tx,
        parentId,
        { kind: "outcome", callId, tool: "ask_agent", text, isError: false },
        { awaited: false },
      );
      await tx.db.call.updateMany({ where: { id: callId, status: "asking" }, data: { status: "waiting" } });
    });
  }
}
