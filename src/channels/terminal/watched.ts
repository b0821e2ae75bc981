// Deputy's own chats notify nobody, so a card counts as delivered to one only while a client is open.

import type { Db } from "../../db/store.ts";
import { OWN_CHANNELS } from "../../outbox/channel.ts";
import type { OwnChat } from "./channel.ts";
import { openChat } from "./inbound.ts";

/** How long a chat counts as watched if nothing says otherwise. */
export const WATCHED_FOR_MS = 30_000;

export async function markWatched(db: Db, { channel, chat }: OwnChat, forMs: number): Promise<void> {
  const watchedUntil = new Date(Date.now() + forMs);
  await db.identity.updateMany({ where: { channel, userId: chat }, data: { watchedUntil } });
}

/**
 * Every page of the console shows what waits for a decision. For someone whom a messenger reaches, only the chat itself
 * counts, or else their jobs' answers would go to a page that they do not have open.
 */
export async function markConsoleOpen(db: Db, personId: string): Promise<void> {
  const recentlyMarked = { channel: "console", watchedUntil: { gt: new Date(Date.now() + WATCHED_FOR_MS / 2) } };
  const messenger = { channel: { notIn: OWN_CHANNELS }, blocked: false };
  if (await db.identity.count({ where: { personId, OR: [messenger, recentlyMarked] } })) return;
  await markWatched(db, await openChat(db, "console", personId), WATCHED_FOR_MS);
}
