// Whose words a message brings with it. A name proves nothing, so this goes by the platform's ids and by the outbox.
import { type Link, personLink } from "../../authority/chain.ts";
import type { Db } from "../../db/store.ts";
import { jobCardKey } from "../../jobs/card.ts";
import { OUTSIDE, STRANGER, typedMarks, voiceMark } from "../../policy/marks.ts";
import { readMarks } from "../../runs/marks.ts";
import type { Run } from "../../runs/run.ts";
import type { Quote } from "../../runs/transcript/said.ts";
import type { Exchanged } from "../groups/exchanges.ts";

/** One of Deputy's own messages, and the run that it came from, if one did. */
interface Posted {
  messageIds: string[];
  /** Anything but a card in Deputy's own words. */
  quotesOthers: boolean;
  cardKey: string | null;
  root: Link | null;
  sessionId: string | null;
}

export async function marksOfQuotes(db: Db, run: Run, quotes: Quote[]): Promise<string[]> {
  if (quotes.length === 0) return [];
  const { channel, chat, thread, audience } = run.session;
  const userIds = quotes.flatMap(({ userId }) => userId ?? []);
  const authors = await db.identity.findMany({
    where: { channel, userId: { in: userIds } },
    include: { person: true },
  });
  const posted = await db.$queryRaw<Posted[]>`
    SELECT "messageIds", message->>'kind' <> 'card' OR (message->'card'->>'verbatim' = 'true' AND "cardKey" IS NULL) IS TRUE AS "quotesOthers",
      "cardKey", runs.root, runs."sessionId"
    FROM outbox LEFT JOIN decisions ON decisions.id = substring("cardKey" FROM '^decision:(.*)')
      LEFT JOIN runs ON runs.id = coalesce(outbox."runId", decisions."runId")
    WHERE channel = ${channel} AND chat = ${chat} AND "messageIds" && ${quotes.flatMap(({ messageId }) => messageId ?? [])}::text[]`;

  const marks: string[] = [];
  for (const { kind, messageId = "", userId, text, typed } of quotes) {
    const pointed = kind === "reply" || messageId === thread;
    // A forward is something that the sender shows, as a document is. Nobody said it here.
    const voiceOf = (who: Link): string[] =>
      audience === "group" && kind !== "forward" && who !== run.root ? [voiceMark(who, { pointed })] : [];
    const own = posted.find(({ messageIds }) => messageIds.includes(messageId));
    const person = authors.find((identity) => identity.userId === userId)?.person;
    if (own?.root && own.sessionId) {
      if (own.sessionId !== run.sessionId)
        marks.push(...voiceOf(own.root), ...(await behindAnswer(db, own.sessionId, run, voiceOf)));
    } else if (own && !own.quotesOthers) {
      // A card can show a colleague's message, a note or a job's prompt. In a thread, the request for that job is there too.
      const author = kind === "reply" ? await authorOfJob(db, run, own.cardKey) : undefined;
      marks.push(OUTSIDE, ...(author ? voiceOf(author) : []));
    } else if (!person) marks.push(OUTSIDE, ...voiceOf(STRANGER));
    else if (personLink(person.id) === run.root) marks.push(...typedMarks(typed ?? text));
    else marks.push(...voiceOf(personLink(person.id)), ...(person.role === "owner" ? [] : [OUTSIDE]));
    if (typed !== undefined) marks.push(OUTSIDE);
  }
  return marks;
}

/** Others' requests, the answers to them and their jobs' posts carry their voices. These are known by session, so no account is looked up. */
export async function marksOfExchanges(db: Db, run: Run, exchanged: Exchanged[], quotes: Quote[]): Promise<string[]> {
  if (exchanged.length === 0) return [];
  const pointedAt = [
    run.session.thread,
    ...quotes.flatMap(({ kind, messageId }) => (kind === "reply" && messageId) || []),
  ];
  const owners = await db.person.findMany({ where: { role: "owner" }, select: { id: true } });
  const marks: string[] = [];
  const followed = new Set<string>();
  for (const { kind, root, sessionId, pieces } of exchanged) {
    const pointed = pieces.some((id) => pointedAt.includes(id));
    const voiceOf = (who: Link): string[] => (who === run.root ? [] : [voiceMark(who, { pointed })]);
    const byOwner = kind !== "post" && owners.some(({ id }) => personLink(id) === root);
    marks.push(...voiceOf(root), ...(byOwner ? [] : [OUTSIDE]));
    if (kind === "request" || followed.has(sessionId)) continue;
    if (!pointed) followed.add(sessionId);
    marks.push(...(await behindAnswer(db, sessionId, run, voiceOf)));
  }
  return marks;
}

/** Whose job a card in this chat announces, if it announces one. */
async function authorOfJob(
  db: Db,
  { session: { channel, chat } }: Run,
  cardKey: string | null,
): Promise<Link | undefined> {
  if (!cardKey?.startsWith("job:")) return undefined;
  const jobs = await db.job.findMany({ where: { channel, chat } });
  return jobs.find((job) => cardKey.startsWith(jobCardKey(job)))?.root ?? STRANGER;
}

/** An answer in another session may repeat whatever that session had read. */
async function behindAnswer(db: Db, sessionId: string, run: Run, voiceOf: (who: Link) => string[]): Promise<string[]> {
  const session = await db.session.findUnique({ where: { id: sessionId }, select: { root: true } });
  const marks = await readMarks(db, sessionId);
  const voices = [...marks].flatMap((mark) => /^(?:voice|pointed):(.*)/.exec(mark)?.[1] ?? []);
  return [...voices.flatMap(voiceOf), ...(session?.root !== run.root || marks.has(OUTSIDE) ? [OUTSIDE] : [])];
}
