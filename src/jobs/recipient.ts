/** Where a job's answers go, and whether they can get there. */
import type { Db } from "../db/store.ts";
import { chatOfRoot } from "../decisions/lifecycle.ts";
import { Problem } from "../input/problem.ts";
import { type Address, type Channel, OWN_CHANNELS } from "../outbox/channel.ts";
import { addressOf } from "../outbox/post.ts";
import { clip } from "../text/text.ts";
import { describeRecipient, type JobRow } from "./job.ts";

export interface Messengers {
  messengers: ReadonlyMap<string, Pick<Channel, "whyNotSend">>;
}

/** Nothing for a peer, or for a person who has no chat. */
export async function recipientChat(db: Db, job: JobRow): Promise<Address | undefined> {
  return job.audience === "group" ? addressOf(job) : chatOfRoot(db, job.audience);
}

/**
 * For a job that has just been saved or resumed: throws if its answers to others could not be delivered.
 * This asks the messenger, so it comes after the checks on who may write there. A paused job may wait for better days.
 */
export async function requireReachable(db: Db, { messengers }: Messengers, job: JobRow): Promise<void> {
  if (job.audience === job.root || job.pausedWhy) return;
  const to = await recipientChat(db, job);
  if (!to) throw new Problem("invalid", `deliverTo: ${describeRecipient(job)} cannot be reached on any messenger.`);
  if (OWN_CHANNELS.includes(to.channel)) return;
  const messenger = messengers.get(to.channel);
  if (!messenger) throw new Problem("invalid", `deliverTo: no messenger "${clip(to.channel, 64)}" is set up`);
  const why = await messenger.whyNotSend?.(to);
  if (why) throw new Problem("invalid", `deliverTo: Deputy cannot post to ${describeRecipient(job)}. ${why}.`);
}
