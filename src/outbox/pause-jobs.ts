import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import { idsIn } from "../authority/chain.ts";
import type { Prisma } from "../db/generated/client.ts";
import type { Tx } from "../db/store.ts";
import { notice } from "./card.ts";
import { usualChat } from "./chats.ts";
import { cardTo, post } from "./post.ts";

export const pauseEvent = ({ id, agentId }: { id: string; agentId: string }, by?: string): AuditEvent => ({
  type: "job_paused",
  person: by,
  detail: { job: id, agent: agentId, changes: changesOf({ paused: false }, { paused: true }, ["paused"]) },
});

/** Jobs that can no longer work are kept, for their creators to mend or delete. Each creator is told once. */
export async function pauseJobs(tx: Tx, where: Prisma.JobWhereInput, pausedWhy: string, by?: string): Promise<void> {
  const paused = await tx.db.job.updateManyAndReturn({
    where: { ...where, nextAt: { not: null } },
    data: { nextAt: null, pausedWhy },
    select: { id: true, agentId: true, root: true },
  });
  await recordEvent(tx, ...paused.map((job) => pauseEvent(job, by)));
  const card = notice(`${pausedWhy} Your jobs that depend on that are paused: see /jobs.`);
  for (const personId of new Set(
    idsIn(
      paused.map(({ root }) => root),
      "person",
    ),
  ))
    await post(tx, cardTo(await usualChat(tx.db, personId), card));
}

/** The bot was removed from a chat, or the chat is gone. */
export const pauseJobsPostingTo = (tx: Tx, { channel, chat }: { channel: string; chat: string }): Promise<void> =>
  pauseJobs(tx, { audience: "group", channel, chat }, `Deputy can no longer post in the ${channel} group ${chat}.`);
