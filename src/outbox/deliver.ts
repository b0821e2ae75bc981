import type { Log } from "../config/log.ts";
import type { Term } from "../db/leadership.ts";
import type { Signals } from "../db/signals.ts";
import type { Store } from "../db/store.ts";
import { Lanes } from "../queue/lanes.ts";
import { pause } from "../time/time.ts";
import type { Channel } from "./channel.ts";
import { stillLeadsThere } from "./chats.ts";
import { createPreviews } from "./previews.ts";
import { giveUp, type Pending, readdress, sendRow } from "./send.ts";

const SWEEP_MS = 1000;
const BATCH_ROWS = 10;
/** After an outage, chats are taken up this many a sweep rather than all at once. */
const CHATS_PER_SWEEP = 200;

interface Delivery {
  store: Store;
  signals: Signals;
  log: Log;
  channels: ReadonlyMap<string, Channel>;
}

/**
 * Empties the outbox for as long as this process leads. Each chat has a lane of its own, which keeps its order, so a
 * chat that must wait holds up no other. The statement before each send, which reads the rows or records the last
 * piece, also checks the term. So a leader that has been replaced sends at most one more piece to a chat.
 */
export async function deliver({ store, signals, log, channels }: Delivery, term: Term): Promise<void> {
  const { signal } = term;
  const lanes = new Lanes(() => signal.aborted);
  const previews = createPreviews(channels, {
    isBusy: ({ channel, chat }) => lanes.isOpen(`${channel}:${chat}`),
    mayShow: (to) => stillLeadsThere(store.hot, to),
  });

  /** Returns whether it opened a lane. */
  function nudge(name: string, chat: string): boolean {
    const opened = lanes.nudge(`${name}:${chat}`, () => sendBatch(name, chat));
    opened?.catch((error: unknown) => log.warn({ error }, "outbox_failed"));
    return opened !== undefined;
  }

  /** Returns whether the chat may have more. */
  async function sendBatch(name: string, chat: string): Promise<boolean> {
    const channel = channels.get(name);
    // A channel that is not configured keeps its messages for when it is, unless someone is waiting to hear.
    const rows = await store.hot.$queryRaw<(Pending & { unlinked: boolean })[]>`
      SELECT id, channel, chat, thread, message, "personId", "runId", "cardKey", fallback, "editOf", resume, failures,
        "createdAt", length(data) AS "sizeBytes", "personId" IS NOT NULL AND "personId" IS DISTINCT FROM (
        SELECT "personId" FROM identities WHERE channel = ${name} AND "userId" = ${chat}) AS unlinked
      FROM outbox
      WHERE status = 'pending' AND channel = ${name} AND chat = ${chat} AND (${Boolean(channel)} OR fallback IS NOT NULL)
        AND ${term.isRunning}
      ORDER BY id LIMIT ${BATCH_ROWS}`;
    for (const row of rows) {
      if (signal.aborted) return false;
      if (row.unlinked) await readdress(store, row);
      else if (!channel) await giveUp(store, row, `${name} is not configured`);
      else {
        const outcome = await sendRow({ store, log, previews, term }, channel, row);
        if (outcome === "sent") continue;
        await pause(outcome.waitMs, signal);
      }
      return true;
    }
    return rows.length === BATCH_ROWS;
  }

  async function sweep(): Promise<void> {
    const chats = await store.hot.$queryRaw<{ channel: string; chat: string }[]>`
      SELECT DISTINCT channel, chat FROM outbox
      WHERE status = 'pending' AND (channel = ANY(${[...channels.keys()]}::text[]) OR fallback IS NOT NULL)`;
    let opened = 0;
    for (const { channel, chat } of chats) if (nudge(channel, chat) && ++opened === CHATS_PER_SWEEP) break;
  }

  const stopListening = [
    signals.on("outbox", ({ channel, chat }) => nudge(channel, chat)),
    signals.on("progress", (progress) => previews.hear(progress)),
    signals.on("cancelled", ({ runIds }) => previews.cancel(runIds)),
  ];
  while (!signal.aborted) {
    await sweep().catch((error: unknown) => log.warn({ error }, "outbox_failed"));
    await pause(SWEEP_MS, signal);
  }
  for (const stop of stopListening) stop();
  previews.close();
  await lanes.idle();
}
