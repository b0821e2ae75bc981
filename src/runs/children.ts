import { Callers } from "../agents/agents.ts";
import { recordEvent } from "../audit/events.ts";
import { agentLink } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import type { Rule } from "../authority/rule.ts";
import { deriveClaims } from "../authority/token.ts";
import { newId } from "../config/ids.ts";
import { Problem } from "../config/problem.ts";
import { HOUR_MS, MINUTE_MS, msAfter } from "../config/time.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { limitRule } from "../policy/limits.ts";
import type { CallContext } from "./call-context.ts";
import { cancelRuns } from "./cancel.ts";
import { awaitNews, tellRun } from "./inbox.ts";
import { LIVE, lockTree, runEvent } from "./run.ts";
import type { Standing } from "./standing.ts";
import { startRun } from "./start.ts";
import { type Outcome, result } from "./tool.ts";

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

/** Runs under the tree's lock, as every tool's write does, so the count of children is exact across workers. */
export async function startChild(tx: Tx, context: CallContext, child: Child): Promise<Outcome> {
  const { engine, run, callId } = context;
  const children = await tx.db.run.count({ where: { parentId: run.id, status: { in: LIVE } } });
  const rule = await childObstacle(tx.db, context.standing, {
    depth: context.claims.depth,
    children,
    agentId: child.agentId,
  });
  if (rule) return { kind: "refused", rule };

  const id = newId();
  const { agentId = run.agentId, request, role, toolLimit, blocking } = child;
  await startRun(tx, engine.tokens, {
    kind: "child",
    agentId,
    request,
    claims: deriveClaims(context.claims, { runId: id, via: child.agentId && agentLink(run.agentId), toolLimit }),
    session: { ...run.session, originId: run.session.originId ?? run.sessionId },
    run: {
      parentId: run.id,
      callId,
      treeId: run.treeId,
      role,
      detachAt: blocking ? msAfter(tx.now, DETACH_AFTER_MS) : null,
      deadline: msAfter(tx.now, CHILD_HOURS * HOUR_MS),
    },
  });
  await awaitNews(tx, run.id);
  await recordEvent(tx, runEvent(run, "child_started", { child: id, childAgent: agentId }));
  return blocking
    ? { kind: "parked", blocking }
    : result(`Started subtask ${id}. Its answer will come as an event; do not poll for it.`);
}

/** Why a run at `depth`, with so many live children, may not start one more, if so. Without `agentId` it is a subagent. */
export async function childObstacle(
  db: Db,
  { chainOnward, limits }: Standing,
  { depth, children, agentId }: { depth: number; children: number; agentId?: string },
): Promise<Rule | undefined> {
  if (agentId !== undefined) {
    const agent = await db.agent.findUnique({ where: { id: agentId }, select: { id: true, callers: true } });
    if (!agent) throw new Problem("missing", `There is no agent "${agentId}".`);
    const missing = missingRow({ id: agentId, callers: Callers.parse(agent.callers) }, chainOnward);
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
export async function sweepChildren(store: Store): Promise<void> {
  const now = store.now();
  const late = await store.db.run.findMany({
    where: { OR: [{ detachAt: { lte: now } }, { deadline: { lte: now } }] },
    select: { id: true, treeId: true, parentId: true, callId: true, deadline: true },
    take: 200,
  });
  for (const { id, treeId, parentId, callId, deadline } of late) {
    await store.transact(async (tx) => {
      await lockTree(tx, treeId);
      if (deadline && deadline <= now) {
        await cancelRuns(tx, { id }, `It timed out after ${CHILD_HOURS} hours.`);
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
    });
  }
}
