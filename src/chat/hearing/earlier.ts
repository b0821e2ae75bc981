import type { Db } from "../../db/store.ts";
import { addressOf } from "../../outbox/post.ts";
import type { Hearing } from "../../runs/engine.ts";
import { isPrivate, type Run } from "../../runs/run.ts";
import type { Quote, Said } from "../../runs/said.ts";
import { recentRemarks } from "../groups/remarks.ts";
import type { Ears } from "../hear.ts";
import type { Earlier } from "../messenger.ts";

const MAX_EARLIER_CHARS = 24_000;

/** What was said around the session since its last message. Ids are numbers that grow, on every messenger. */
export async function saidEarlier({ store, channels }: Ears, said: Said, hearing: Hearing): Promise<Quote[]> {
  const { run } = hearing;
  const at = addressOf(run.session);
  const channel = channels.get(at.channel);
  const before = said.messageId;
  // A group that becomes a supergroup numbers its messages anew.
  const after = Number(hearing.after) < Number(before) ? hearing.after : undefined;
  // In private, a session misses nothing but what its thread held before it began.
  if (!channel || (said.edited && hearing.after) || (isPrivate(run) && (hearing.after || !channel.earlier))) return [];

  const found = channel.earlier
    ? await withoutOwnAnswers(store.db, run, await channel.earlier(at, { after, before }))
    : (await recentRemarks(store, at)).filter(
        ({ messageId }) => Number(messageId) > Number(after ?? 0) && Number(messageId) < Number(before),
      );
  return firstAndLatest(found.filter(({ text }) => !said.quotes.some((quote) => quote.text === text)));
}

async function withoutOwnAnswers(db: Db, { sessionId, session }: Run, found: Earlier[]): Promise<Earlier[]> {
  if (found.length === 0) return found;
  const answers = await db.$queryRaw<{ id: string }[]>`
    SELECT unnest("messageIds") AS id FROM outbox
    WHERE channel = ${session.channel} AND chat = ${session.chat}
      AND "runId" IN (SELECT id FROM runs WHERE "sessionId" = ${sessionId})`;
  const known = new Set(answers.map(({ id }) => id));
  return found.filter(({ messageId }) => !known.has(messageId));
}

/** The first message says what a thread is about, and the latest are what the question follows. */
function firstAndLatest([first, ...rest]: Quote[]): Quote[] {
  if (!first) return [];
  let room = MAX_EARLIER_CHARS - first.text.length;
  return [first, ...rest.slice(rest.findLastIndex(({ text }) => (room -= text.length) < 0) + 1)];
}
