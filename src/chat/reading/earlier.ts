import { idIn } from "../../authority/chain.ts";
import type { Db } from "../../db/store.ts";
import { hideSecrets } from "../../logins/secrets.ts";
import { addressOf } from "../../outbox/post.ts";
import { isPrivate } from "../../runs/audience.ts";
import type { MessageContext } from "../../runs/engine.ts";
import type { Run } from "../../runs/run.ts";
import type { Attachment, Said } from "../../runs/transcript/said.ts";
import { DAY_MS, msBefore } from "../../time/time.ts";
import { type Exchanged, othersExchanges } from "../groups/exchanges.ts";
import { albumParts, recentRemarks } from "../groups/remarks.ts";
import type { Earlier } from "../messenger.ts";
import type { Readers } from "./message.ts";

const MAX_EARLIER_CHARS = 24_000;
/** A thread is about one thing, however long it lasts. A group moves on. */
const EXCHANGES_MS = DAY_MS;

/** Between the session's last message and this one. Ids are numbers that grow, on every messenger. */
interface Gap {
  after: string | undefined;
  before: string;
}

/** A group that becomes a supergroup numbers its messages anew. */
const gapBefore = ({ messageId: before }: Said, { after }: MessageContext): Gap => ({
  after: Number(after) < Number(before) ? after : undefined,
  before,
});

const within =
  ({ after = "0", before }: Gap) =>
  ({ messageId }: { messageId: string }): boolean =>
    Number(messageId) > Number(after) && Number(messageId) < Number(before);

/** The files of an album's parts that came before the one that calls the bot. Documents have the caption on the last. */
export async function sentEarlier({ store }: Readers, said: Said, reading: MessageContext): Promise<Attachment[]> {
  const { run } = reading;
  const personId = idIn(run.root, "person");
  if (!said.album || !personId || isPrivate(run)) return [];
  const parts = await albumParts(store, addressOf(run.session), { personId, album: said.album });
  return parts.filter(within(gapBefore(said, reading))).flatMap(({ attachments }) => attachments);
}

export type Heard = Earlier | Exchanged;

export const isExchanged = (heard: Heard): heard is Exchanged => "root" in heard;

/** What was said around the session since its last message, oldest first. `unread`: its thread could not be read. */
export async function saidEarlier(
  { store, channels }: Readers,
  said: Said,
  reading: MessageContext,
): Promise<{ heard: Heard[]; unread?: boolean }> {
  const { run } = reading;
  const at = addressOf(run.session);
  const channel = channels.get(at.channel);
  const { after, before } = gapBefore(said, reading);
  // In private, a session misses nothing but what its thread held before it began.
  if (!channel || (said.edited && reading.after) || (isPrivate(run) && (reading.after || !channel.earlier)))
    return { heard: [] };

  const thread = await channel.earlier?.(at, { after, before });
  const found = thread
    ? (await withoutOwnAnswers(store.db, run, thread)).map((each) => ({ ...each, text: hideSecrets(each.text) }))
    : (await recentRemarks(store, at)).filter(within({ after, before }));
  const since = channel.earlier && before !== at.thread ? new Date(0) : msBefore(store.now(), EXCHANGES_MS);
  const exchanged = isPrivate(run) ? [] : await othersExchanges(store.db, run, { after, before, since });
  const known = new Set(exchanged.flatMap(({ pieces }) => pieces));
  const heard = [
    ...found.filter(
      ({ messageId, text }) => !known.has(messageId) && !said.quotes.some((quote) => quote.text === text),
    ),
    ...exchanged.filter(({ messageId }) => !reading.overheard.has(messageId)),
  ].toSorted((a, b) => Number(a.messageId) - Number(b.messageId));
  return { heard: firstAndLatest(heard), unread: channel.earlier && !thread };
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
function firstAndLatest([first, ...rest]: Heard[]): Heard[] {
  if (!first) return [];
  let room = MAX_EARLIER_CHARS - first.text.length;
  return [first, ...rest.slice(rest.findLastIndex(({ text }) => (room -= text.length) < 0) + 1)];
}
