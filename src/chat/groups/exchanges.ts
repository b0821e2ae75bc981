// Each person in a group has a session of their own, yet all take part in one conversation. This is the rest of it:
// what the others asked Deputy there, what it said to them, and what jobs posted. The chat itself showed all of it to everyone.
import type { Link } from "../../authority/chain.ts";
import { Prisma } from "../../db/generated/client.ts";
import type { Db } from "../../db/store.ts";
import { type Run, statusIn } from "../../runs/run.ts";
import { clip } from "../../text/text.ts";

const MAX_REQUESTS = 20;
const MAX_ANSWERS = 20;
/** Counted apart, so that a busy job cannot crowd out what people said. */
const MAX_POSTS = 5;
const MESSAGE_CHARS = 4000;

/** Where a row of the outbox stands in its chat's order. A file on Slack has an id of another kind, and no place. */
export const PLACE_IN_CHAT = Prisma.sql`CASE WHEN message->>'kind' <> 'file' THEN "messageIds"[1]::numeric END`;

/** One message of another person's session, or of anyone's job. */
export interface Exchanged {
  kind: "request" | "answer" | "post";
  /** Who asked, was answered or made the job. */
  root: Link;
  name: string;
  sessionId: string;
  text: string;
  messageId: string;
  /** A long answer is several messages. */
  pieces: string[];
}

interface Range {
  after: string | undefined;
  before: string;
  since: Date;
}

/**
 * Requests come from the history, or from an inbox if their turn has yet to begin. Answers and questions come from the
 * outbox, once they are sent. One that was still being written at the session's last turn has an id before `after`, so
 * those from about then are given too, and the caller leaves out any that it has.
 * A message that begins a thread was written in the channel itself, so the posts that it follows are those there.
 */
export async function othersExchanges(db: Db, run: Run, { after = "0", before, since }: Range): Promise<Exchanged[]> {
  const { channel, chat, thread } = run.session;
  const sentIn = (where: string): Prisma.Sql => Prisma.sql`
    channel = ${channel} AND chat = ${chat} AND thread = ${where} AND outbox."personId" IS NULL AND outbox.status = 'sent'`;
  const found = await db.$queryRaw<Exchanged[]>`
    WITH others AS (
      SELECT s.id AS "sessionId", root, name FROM sessions s JOIN people ON people.id = substr(root, 8)
      WHERE audience = 'group' AND channel = ${channel} AND chat = ${chat} AND thread = ${thread}
        AND "originId" IS NULL AND "userId" <> '' AND root LIKE 'person:%' AND root <> ${run.root}
    ), asked AS (
      SELECT "sessionId", "messageId", text, id AS version FROM others, LATERAL (
        SELECT id, "messageId", text, "createdAt" FROM history WHERE history."sessionId" = others."sessionId"
        ORDER BY id DESC LIMIT ${2 * MAX_REQUESTS}) latest
      WHERE "createdAt" > ${since}
      UNION ALL
      SELECT "sessionId", said->>'messageId', said->>'text', NULL
      FROM others JOIN runs USING ("sessionId"), jsonb_path_query(inbox, '$[*].news.said') said
      WHERE ${statusIn("queued", "running")} AND said->>'text' <> ''
    ), requests AS (
      SELECT DISTINCT ON ("messageId"::numeric) 'request' AS kind, "sessionId", ARRAY["messageId"] AS pieces, text FROM asked
      WHERE "messageId"::numeric > ${after}::numeric AND "messageId"::numeric < ${before}::numeric
      ORDER BY "messageId"::numeric DESC, version DESC NULLS FIRST LIMIT ${MAX_REQUESTS}
    ), answers AS (
      SELECT 'answer', teller."sessionId", "messageIds", coalesce(message->>'markdown', concat_ws(E'\n- ', payload->>'text',
        (SELECT string_agg(label, E'\n- ') FROM jsonb_array_elements_text(payload->'options') label)))
      FROM outbox
        LEFT JOIN decisions question ON question.id = substring("cardKey" FROM '^decision:(.*)') AND question.kind = 'question'
        JOIN runs teller ON teller.id = coalesce(question."runId", outbox."runId") AND teller.kind = 'chat'
      WHERE ${sentIn(thread)} AND outbox."createdAt" > ${since}
        AND (message->>'kind' = 'answer' OR question.id IS NOT NULL)
        AND teller."sessionId" IN (SELECT "sessionId" FROM others)
        -- Cards outlast a history that its person has erased.
        AND EXISTS (SELECT FROM entries WHERE "sessionId" = teller."sessionId")
        AND ${PLACE_IN_CHAT} < ${before}::numeric
        AND (${PLACE_IN_CHAT} > ${after}::numeric OR outbox."createdAt" > (
          SELECT max("createdAt") - interval '1 minute' FROM history WHERE "sessionId" = ${run.sessionId} AND "messageId" = ${after}))
      ORDER BY outbox."createdAt" DESC LIMIT ${MAX_ANSWERS}
    ), posts AS (
      SELECT "sessionId", 'post', "messageIds", message->>'markdown', root, name
      FROM outbox JOIN runs ON runs.id = "runId" AND runs.kind = 'job' JOIN people ON people.id = substr(root, 8)
      WHERE ${sentIn(before === thread ? "" : thread)} AND outbox."createdAt" > ${since} AND message->>'kind' = 'answer'
        AND ${PLACE_IN_CHAT} > ${after}::numeric AND ${PLACE_IN_CHAT} < ${before}::numeric
      ORDER BY outbox."createdAt" DESC LIMIT ${MAX_POSTS}
    )
    SELECT *, pieces[1] AS "messageId" FROM (
      SELECT * FROM (TABLE requests UNION ALL TABLE answers) said JOIN others USING ("sessionId") UNION ALL TABLE posts) heard`;
  return found.map((message) => ({ ...message, text: clip(message.text, MESSAGE_CHARS) }));
}
