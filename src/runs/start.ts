import type { Link } from "../authority/chain.ts";
import { type Claims, rootClaims, type Tokens } from "../authority/token.ts";
import { Prisma, type RunKind } from "../db/generated/client.ts";
import type { Statement } from "../db/store.ts";
import { newId } from "../input/ids.ts";
import type { Address } from "../outbox/channel.ts";
import { typedMarks } from "../policy/marks.ts";
import { type Audience, audienceAt } from "./audience.ts";
import { toInbox, WAKE_GRACE } from "./inbox.ts";
import { ALBUM_WAKE_MS } from "./lease.ts";
import { insertMarks } from "./marks.ts";
import type { Said } from "./transcript/said.ts";

interface Messages {
  root: Link;
  agentId: string;
  at: Address;
  userId: string;
  /** In order. One whose delivery has a receipt that was seen before is left out. No two may share a receipt. */
  deliveries: { receipts: string[]; said: Said }[];
}

/** Puts a person's messages into their session's next turn, making either if need be. One statement, so one commit. */
export async function queueMessages(tx: Statement, tokens: Tokens, messages: Messages): Promise<void> {
  const { root, agentId, at, userId, deliveries } = messages;
  const items = deliveries.map(({ receipts, said }) => ({ receipts, item: toInbox({ kind: "said", said })[0] }));
  const { audience, channel, chat, thread } = audienceAt(at);
  const runId = newId();
  const delayMs =
    deliveries.some(({ said }) => said.album) || deliveries.at(-1)?.said.unfinished ? ALBUM_WAKE_MS : undefined;
  const token = tokens.sign(rootClaims(runId, [root], tx.now));
  const [run] = await tx.db.$queryRaw<{ sessionId: string }[]>`
    WITH receipt AS (
      INSERT INTO receipts (key) SELECT unnest(${deliveries.flatMap(({ receipts }) => receipts)}::text[])
      ON CONFLICT DO NOTHING RETURNING key
    ), fresh AS (
      SELECT jsonb_agg(value->'item' ORDER BY ordinality) AS inbox
      FROM jsonb_array_elements(${JSON.stringify(items)}::jsonb) WITH ORDINALITY
      WHERE value->'receipts' <@ (SELECT jsonb_agg(key) FROM receipt)
    ), session AS (
      INSERT INTO sessions (id, root, "agentId", audience, channel, chat, thread, "userId", current)
      SELECT ${newId()}, ${root}, ${agentId}, ${audience}, ${channel}, ${chat}, ${thread}, ${userId}, true
      FROM fresh WHERE inbox IS NOT NULL
      ON CONFLICT (root, channel, chat, thread, "agentId") WHERE current DO UPDATE SET "userId" = EXCLUDED."userId"
      RETURNING id, root, "agentId"
    )
    INSERT INTO runs (id, "treeId", "sessionId", "agentId", kind, root, chain, token, inbox, "dueAt", "createdAt")
    SELECT ${runId}, ${runId}, id, "agentId", 'chat', root, ARRAY[root], ${token}, inbox,
      now() + ${WAKE_GRACE}::interval, ${tx.now}
    FROM session, fresh
    ON CONFLICT ("sessionId", kind) WHERE status = 'queued' AND attempt = 0 DO UPDATE SET inbox = runs.inbox || EXCLUDED.inbox,
      "queuedAt" = CASE WHEN ${delayMs !== undefined} THEN now() ELSE runs."queuedAt" END
    RETURNING "sessionId"`;
  if (run) tx.announce({ topic: "wake", sessionId: run.sessionId, delayMs });
}

interface Work {
  kind: Exclude<RunKind, "chat">;
  agentId: string;
  /** Its id, chain and tool limits. */
  claims: Claims;
  request: string;
  /** What its session begins with. By default, the addresses in the request count as typed by a person. */
  marks?: string[];
  /** Its audience, for a new session, or the id of one to go on in. */
  session: (Audience & { originId?: string; userId?: string }) | { id: string };
  run?: Partial<
    Pick<Prisma.RunCreateManyInput, "parentId" | "callId" | "treeId" | "role" | "sourceId" | "detachAt" | "deadline">
  >;
}

const RUN_COLUMNS = Prisma.sql`id, "treeId", "sessionId", "agentId", kind, root, chain, token, inbox,
  "parentId", "callId", role, "sourceId", "detachAt", deadline`;

/** Starts work that no chat message did, in a session of its own. */
export async function startRun(tx: Statement, tokens: Tokens, work: Work): Promise<void> {
  const { kind, agentId, claims, request, session, marks = typedMarks(request) } = work;
  const { runId: id, chain } = claims;
  const [root = ""] = chain;
  const sessionId = "id" in session ? session.id : newId();
  const newSessions = "id" in session ? [] : [{ userId: "", ...session }];
  const inbox = toInbox({ kind: "request", text: request });
  const run = { treeId: id, ...work.run, id, sessionId, agentId, kind, root, chain, token: tokens.sign(claims), inbox };
  await tx.db.$executeRaw`
    WITH session AS (
      INSERT INTO sessions (id, root, "agentId", "originId", audience, channel, chat, thread, "userId")
      SELECT ${sessionId}, ${root}, ${agentId}, "originId", audience, channel, chat, thread, "userId"
      FROM json_populate_recordset(NULL::sessions, ${JSON.stringify(newSessions)}::json)
    ), marked AS (${insertMarks(sessionId, marks)})
    INSERT INTO runs (${RUN_COLUMNS}, "createdAt")
    SELECT ${RUN_COLUMNS}, ${tx.now} FROM json_populate_record(NULL::runs, ${JSON.stringify(run)}::json)`;
  tx.announce({ topic: "wake", sessionId });
}
