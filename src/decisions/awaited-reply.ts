import type { Tx } from "../db/store.ts";
import type { Address } from "../outbox/channel.ts";
import { MINUTE_MS, msAfter } from "../time/time.ts";

/** Soon enough that a forgotten prompt does not swallow an unrelated message. */
const DEFAULT_WAIT_MS = 10 * MINUTE_MS;

/** The person's next plain message at this address completes `action`, instead of going to their agent. */
export async function awaitReply(
  tx: Tx,
  personId: string,
  at: Address,
  action: string,
  waitMs = DEFAULT_WAIT_MS,
): Promise<void> {
  const key = { personId, channel: at.channel, chat: at.chat, thread: at.thread ?? "" };
  const update = { action, expiresAt: msAfter(tx.now, waitMs) };
  await tx.db.awaitedReply.upsert({
    where: { personId_channel_chat_thread: key },
    create: { ...key, ...update },
    update,
  });
}

/** Takes back such a request. With no `thread`, it takes back those of every thread in the chat. */
export async function forgetAwaitedReplies(
  tx: Tx,
  personId: string,
  { channel, chat, thread }: Address,
): Promise<void> {
  await tx.db.awaitedReply.deleteMany({ where: { personId, channel, chat, thread } });
}
