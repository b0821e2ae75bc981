import { Callers } from "../agents/agents.ts";
import { GRIFFIN } from "../agents/personal.ts";
import { answerQuestion } from "../approvals/questions.ts";
import { missingRow } from "../authority/rows.ts";
import { rootClaims, type Tokens } from "../authority/token.ts";
import { newId } from "../config/ids.ts";
import { Problem } from "../config/problem.ts";
import type { Db, Tx } from "../db/store.ts";
import { cancelRuns } from "../runs/cancel.ts";
import { Inbox, tellRun } from "../runs/inbox.ts";
import { LIVE, lockTree } from "../runs/run.ts";
import { startRun } from "../runs/start.ts";
import { type Bearer, lockPeer, peerLink } from "./peers.ts";
import { getTask, openQuestion } from "./state.ts";

const MAX_LIVE_TASKS = 20;
const MAX_UNREAD_MESSAGES = 20;

/** The agents that have a row for this peer. It learns of no others. */
export function agentsFor(db: Db, peer: Bearer): Promise<{ id: string; label: string; domain: string }[]> {
  return db.$queryRaw`SELECT id, label, domain FROM agents WHERE callers ? ${peerLink(peer.id)} ORDER BY id LIMIT 100`;
}

/** Returns the task's id, which is also its first run's. */
export async function startTask(
  tx: Tx,
  tokens: Tokens,
  peer: Bearer,
  request: string,
  agent?: string,
): Promise<string> {
  await lockPeer(tx, peer);
  const agentId = agent ?? (await defaultAgent(tx.db, peer));
  const id = await startWork(tx, tokens, peer, { agentId, request });
  await tx.db.task.createMany({ data: { id, runId: id, peerId: peer.id, createdAt: tx.now } });
  return id;
}

/** Answers the task's question if it has one. Otherwise the message joins the work, or takes it up again. */
export async function replyToTask(tx: Tx, tokens: Tokens, peer: Bearer, id: string, text: string): Promise<void> {
  await lockPeer(tx, peer);
  const { run } = await getTask(tx.db, peer, id);
  await lockTree(tx, run.id);
  const question = await openQuestion(tx.db, run);
  if (question) return answerQuestion(tx, question.id, { link: run.root, name: run.root, isOwner: false }, text);

  const live = await tx.db.run.findFirst({ where: { id: run.id, status: { in: LIVE } }, select: { inbox: true } });
  if (live && Inbox.parse(live.inbox).length >= MAX_UNREAD_MESSAGES)
    throw new Problem("too-fast", `This task has ${MAX_UNREAD_MESSAGES} messages still to read. Wait for it first.`);
  if (await tellRun(tx, run.id, { kind: "request", text }, { awaited: false })) return;

  const runId = await startWork(tx, tokens, peer, { agentId: run.agentId, sessionId: run.sessionId, request: text });
  await tx.db.task.updateMany({ where: { id }, data: { runId } });
}

/** A task that has ended stays as it ended. */
export async function cancelTask(tx: Tx, peer: Bearer, id: string): Promise<void> {
  await lockPeer(tx, peer);
  const { run } = await getTask(tx.db, peer, id);
  await cancelRuns(tx, { id: run.id }, `${run.root} cancelled the task.`);
}

async function defaultAgent(db: Db, peer: Bearer): Promise<string> {
  const ids = (await agentsFor(db, peer)).map(({ id }) => id);
  if (ids.length > 1 && !ids.includes(GRIFFIN)) throw new Problem("invalid", `agent: name one of ${ids.join(", ")}`);
  return ids.includes(GRIFFIN) ? GRIFFIN : (ids[0] ?? GRIFFIN);
}

async function startWork(
  tx: Tx,
  tokens: Tokens,
  peer: Bearer,
  work: { agentId: string; request: string; sessionId?: string },
): Promise<string> {
  const root = peerLink(peer.id);
  const agent = await tx.db.agent.findUnique({ where: { id: work.agentId }, select: { callers: true } });
  // An agent that does not exist is refused in the same words, so a peer cannot find out which do.
  const rows = { id: work.agentId, callers: Callers.parse(agent?.callers ?? {}) };
  const missing = missingRow(rows, [{ kind: "peer", user: peer.id }]);
  if (missing) throw new Problem("forbidden", missing.text);
  if ((await tx.db.run.count({ where: { root, kind: "peer", status: { in: LIVE } } })) >= MAX_LIVE_TASKS)
    throw new Problem("too-fast", `A peer can have ${MAX_LIVE_TASKS} tasks under way. Wait for one, or cancel one.`);

  const runId = newId();
  await startRun(tx, tokens, { ...work, kind: "peer", claims: rootClaims(runId, [root], tx.now) });
  return runId;
}
