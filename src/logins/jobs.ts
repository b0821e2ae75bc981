import { recordEvent } from "../audit/events.ts";
import { idsIn } from "../authority/chain.ts";
import type { Tx } from "../db/store.ts";
import { notice } from "../outbox/card.ts";
import { usualChat } from "../outbox/chats.ts";
import { pauseEvent } from "../outbox/pause-jobs.ts";
import { cardTo, post } from "../outbox/post.ts";

/** Also how the jobs to resume are found, once there is a login again. */
export const needsLogin = (connectionId: string): string => `It needs a sign-in to ${connectionId}.`;

/**
 * Pauses the jobs that have called this connection, and tells each creator once. `roots` hold personal logins; without
 * them the login is shared. `runningId` is a job that has just found it missing, and is paused even if that was its only run.
 */
export async function pauseJobsNeeding(
  tx: Tx,
  connectionId: string,
  roots: string[] | undefined,
  runningId?: string,
): Promise<void> {
  const pausedWhy = needsLogin(connectionId);
  const theirs = { needs: { has: connectionId }, root: roots && { in: roots } };
  const told = await tx.db.job.findMany({ where: { ...theirs, pausedWhy }, select: { root: true } });
  const paused = await tx.db.job.updateManyAndReturn({
    where: { ...theirs, pausedWhy: null, OR: [{ nextAt: { not: null } }, ...(runningId ? [{ id: runningId }] : [])] },
    data: { nextAt: null, pausedWhy },
    select: { id: true, agentId: true, root: true },
  });
  await recordEvent(tx, ...paused.map((job) => pauseEvent(job)));
  const untold = new Set(paused.map(({ root }) => root));
  for (const { root } of told) untold.delete(root);
  const card = notice(
    `There is no working login for ${connectionId}, so your jobs that need it are paused.`,
    `They go on once ${roots ? "you sign" : "an owner signs"} in with /connect ${connectionId}`,
  );
  for (const personId of idsIn([...untold], "person")) await post(tx, cardTo(await usualChat(tx.db, personId), card));
}
