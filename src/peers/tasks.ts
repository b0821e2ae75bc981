import { GRIFFIN } from "../agents/personal.ts";
import { rowsFor } from "../agents/usable.ts";
import { peerLink } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import { rootClaims, type Tokens } from "../authority/token.ts";
import type { Services } from "../chat/services.ts";
import { lockCaller } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { choose } from "../decisions/choose.ts";
import { question } from "../decisions/kinds/question.ts";
import { newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { typedMarks } from "../policy/marks.ts";
import { audienceOf } from "../runs/audience.ts";
import { cancelled, endRuns } from "../runs/end.ts";
import type { Listeners } from "../runs/engine.ts";
import { Inbox, tellRun } from "../runs/inbox.ts";
import { addMarks } from "../runs/marks.ts";
import { startRun } from "../runs/start.ts";
import { LIVE } from "../runs/states.ts";
import { type Bearer, lockPeer } from "./peers.ts";
import { getTask, openQuestion } from "./state.ts";

const MAX_LIVE_TASKS = 20;
const MAX_UNREAD_MESSAGES = 20;

/** The agents that have a row for this peer. It learns of no others. */
export function agentsForPeer(db: Db, peer: Bearer): Promise<{ id: string; label: string; domain: string }[]> {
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
export async function replyToTask(tx: Tx, services: Services, peer: Bearer, id: string, text: string): Promise<void> {
  await lockPeer(tx, peer);
  const { run } = await getTask(tx.db, peer, id);
  await lockCaller(tx, run.root);
  const asked = await openQuestion(tx.db, run);
  const by = { link: run.root, name: run.root, isOwner: false };
  if (asked) {
    await choose({ tx, services, by, input: text }, question, "answer", asked.id);
    return;
  }

  const live = await tx.db.run.findFirst({ where: { id: run.id, status: { in: LIVE } }, select: { inbox: true } });
  if (live && Inbox.parse(live.inbox).length >= MAX_UNREAD_MESSAGES)
    throw new Problem("too-fast", `This task has ${MAX_UNREAD_MESSAGES} messages still to read. Wait for it first.`);
  if (await tellRun(tx, run.id, { kind: "request", text }, { awaited: false }))
    return addMarks(tx, run.sessionId, typedMarks(text));

  const runId = await startWork(tx, services.tokens, peer, {
    agentId: run.agentId,
    session: { id: run.sessionId },
    request: text,
  });
  await tx.db.task.updateMany({ where: { id }, data: { runId } });
}

/** A task that has ended stays as it ended. */
export async function cancelTask(tx: Tx, listeners: Listeners, peer: Bearer, id: string): Promise<void> {
  await lockPeer(tx, peer);
  const { run } = await getTask(tx.db, peer, id);
  await endRuns(tx, listeners, { id: run.id }, cancelled(`${run.root} cancelled the task.`, { silent: true }));
}

async function defaultAgent(db: Db, peer: Bearer): Promise<string> {
  const ids = (await agentsForPeer(db, peer)).map(({ id }) => id);
  if (ids.length > 1 && !ids.includes(GRIFFIN)) throw new Problem("invalid", `agent: name one of ${ids.join(", ")}`);
  return ids.includes(GRIFFIN) ? GRIFFIN : (ids[0] ?? GRIFFIN);
}

async function startWork(
  tx: Tx,
  tokens: Tokens,
  peer: Bearer,
  work: { agentId: string; request: string; session?: { id: string } },
): Promise<string> {
  const root = peerLink(peer.id);
  // An agent that does not exist is refused in the same words, so a peer cannot find out which do.
  const rows = (await rowsFor(tx.db, work.agentId, undefined, tx.now)) ?? { id: work.agentId, callers: {} };
  const missing = missingRow(rows, [{ kind: "peer", user: peer.id }]);
  if (missing) throw new Problem("forbidden", missing.text);
  if ((await tx.db.run.count({ where: { root, kind: "peer", status: { in: LIVE } } })) >= MAX_LIVE_TASKS)
    throw new Problem("too-fast", `A peer can have ${MAX_LIVE_TASKS} tasks under way. Wait for one, or cancel one.`);

  const runId = newId();
  await startRun(tx, tokens, {
    session: audienceOf(root),
    ...work,
    kind: "peer",
    claims: rootClaims(runId, [root], tx.now),
  });
  return runId;
}
