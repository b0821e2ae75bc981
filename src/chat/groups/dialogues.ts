// In a thread or topic, someone whom Deputy has just answered goes on without a mention, until another writes there.
// What came first is told by message ids, which grow, so a late or repeated delivery changes nothing.
import { personLink } from "../../authority/chain.ts";
import type { Store } from "../../db/store.ts";
import { DAY_MS, MINUTE_MS, msBefore } from "../../time/time.ts";
import type { Message } from "../messenger.ts";
import type { Services } from "../services.ts";
import { PLACE_IN_CHAT } from "./exchanges.ts";

const FOLLOW_UP_MS = 15 * MINUTE_MS;
/** No messenger's `followUpMs` is longer. */
const KEPT_MS = DAY_MS;
/** As in "Bob, what do you think?" */
const LEADING_NAME = /^([\p{L}\p{M}]+)\s*[,:،，、]/u;

export async function beginDialogue(store: Store, { at, from, said }: Message): Promise<void> {
  if (!at.thread || said.edited) return;
  await store.db.$executeRaw`
    INSERT INTO dialogues (channel, chat, thread, "userId", "calledIn", "spokeAt")
    VALUES (${at.channel}, ${at.chat}, ${at.thread}, ${from.userId}, ${said.messageId}, ${store.now()})
    ON CONFLICT (channel, chat, thread, "userId") DO UPDATE SET "calledIn" = EXCLUDED."calledIn", "spokeAt" = EXCLUDED."spokeAt"
    WHERE dialogues."calledIn"::numeric < EXCLUDED."calledIn"::numeric`;
}

/** Whether nobody else has written since this person called Deputy here, or since it last answered them. */
export async function continuesDialogue(
  { store, messengers }: Services,
  personId: string,
  { at, from, said, toOthers }: Message,
): Promise<boolean> {
  if (!at.thread || toOthers) return false;
  const lately = msBefore(store.now(), messengers.get(at.channel)?.followUpMs ?? FOLLOW_UP_MS);
  const name = LEADING_NAME.exec(said.text)?.[1] ?? null;
  const continued = await store.db.$executeRaw`
    UPDATE dialogues d SET "spokeAt" = ${store.now()}
    WHERE channel = ${at.channel} AND chat = ${at.chat} AND thread = ${at.thread} AND "userId" = ${from.userId}
      AND EXISTS (
        SELECT FROM (
          SELECT "calledIn"::numeric AS id, "spokeAt" AS at
          UNION ALL
          SELECT ${PLACE_IN_CHAT}, greatest(outbox."createdAt", "spokeAt") FROM outbox JOIN runs ON runs.id = "runId"
          WHERE (channel, chat, thread) = (d.channel, d.chat, d.thread) AND outbox."personId" IS NULL
            AND message->>'kind' = 'answer' AND runs.kind = 'chat' AND root = ${personLink(personId)}
        ) turns
        WHERE at > ${lately} AND id > "interruptedBy"::numeric AND id < ${said.messageId}::numeric)
      AND NOT EXISTS (SELECT FROM people WHERE id <> ${personId} AND lower(split_part(name, ' ', 1)) = lower(${name}))`;
  return continued > 0;
}

/**
 * Anyone's message counts, a stranger's or a bot's too. In a thread that Deputy began, whoever writes first is replying
 * to it, unless they address someone else.
 */
export async function interruptOthers({ store }: Services, message: Message): Promise<void> {
  const { at, from, said, repliesTo, toOthers } = message;
  if (!at.thread || at.thread === said.messageId) return;
  await store.db.$executeRaw`
    WITH first_reply AS (
      INSERT INTO dialogues (channel, chat, thread, "userId", "calledIn", "interruptedBy", "spokeAt")
      SELECT ${at.channel}, ${at.chat}, ${at.thread}, ${from.userId}, ${at.thread}, ${toOthers ? said.messageId : "0"}, ${store.now()}
      WHERE ${repliesTo === at.thread}
        AND NOT EXISTS (SELECT FROM dialogues WHERE channel = ${at.channel} AND chat = ${at.chat} AND thread = ${at.thread})
      ON CONFLICT DO NOTHING)
    UPDATE dialogues SET "interruptedBy" = ${said.messageId}, "spokeAt" = ${store.now()}
    WHERE channel = ${at.channel} AND chat = ${at.chat} AND thread = ${at.thread} AND "userId" <> ${from.userId}
      AND "interruptedBy"::numeric < ${said.messageId}::numeric`;
}

export async function expireDialogues(store: Store): Promise<void> {
  await store.db.dialogue.deleteMany({ where: { spokeAt: { lte: msBefore(store.now(), KEPT_MS) } } });
}
