/** Whether a connection answers, as its calls and tests have found. Nothing is polled, so an idle Deputy reaches no server. */
import { recordEvent } from "../audit/events.ts";
import type { Log } from "../config/log.ts";
import type { Db, Store, Tx } from "../db/store.ts";
import { field } from "../outbox/card.ts";
import { privateChats } from "../outbox/chats.ts";
import { cardTo, post } from "../outbox/post.ts";
import type { Outcome, Write } from "../runs/tools/tool.ts";
import { clip } from "../text/text.ts";
import { HOUR_MS, MINUTE_MS, msBefore } from "../time/time.ts";
import type { CallEnding } from "./protocol.ts";
import type { ConnectionStatus } from "./schemas.ts";

const MAX_ERROR_CHARS = 300;
/** A server that comes and goes makes no more than one message in this time. */
const QUIET_MS = HOUR_MS;
/** How often answers clear an outage that only another process saw. So most calls cost no query. */
const CLEARED_EVERY_MS = MINUTE_MS;

export async function readStatus(db: Db, connectionId: string): Promise<ConnectionStatus> {
  const row = await db.connectionStatus.findUnique({ where: { connectionId } });
  const lost = await db.login.findMany({
    where: { connectionId, secret: null },
    select: { personId: true },
    orderBy: { personId: "asc" },
  });
  return {
    reachable: !row?.downSince,
    ...(row?.downSince && { downSince: row.downSince.toISOString() }),
    ...(row && { lastError: { text: row.error, at: row.errorAt.toISOString() } }),
    mustSignIn: lost.map(({ personId }) => personId),
  };
}

async function saveError(tx: Tx, connectionId: string, error: string): Promise<void> {
  // It may have been removed while the call was under way.
  await tx.db.$executeRaw`
    INSERT INTO connection_status ("connectionId", error, "errorAt")
    SELECT id, ${error}, ${tx.now} FROM connections WHERE id = ${connectionId} FOR KEY SHARE
    ON CONFLICT ("connectionId") DO UPDATE SET error = excluded.error, "errorAt" = excluded."errorAt"`;
}

/** What an owner's save or test found: why the server gave no answer, or nothing if it did. They need no card. */
export async function saveStatus(tx: Tx, connectionId: string, error: string | undefined): Promise<void> {
  // A refusal begins with its field, which only a form has a use for.
  if (error) await saveError(tx, connectionId, clip(error.replace(/^(url|command|openapi): /, ""), MAX_ERROR_CHARS));
  await tx.db.connectionStatus.updateMany({
    where: { connectionId, ...(error && { downSince: null }) },
    data: { downSince: error ? tx.now : null },
  });
}

async function recordTrouble(tx: Tx, connectionId: string, error: string, isDown: boolean): Promise<void> {
  await saveError(tx, connectionId, error);
  const row = isDown && (await tx.db.connectionStatus.findUnique({ where: { connectionId } }));
  if (!row) return;
  // An outage that began in the quiet time is told once that is over.
  const isTold = row.toldAt && (row.toldAt >= (row.downSince ?? tx.now) || row.toldAt > msBefore(tx.now, QUIET_MS));
  const data = { downSince: row.downSince ?? tx.now, toldAt: isTold ? row.toldAt : tx.now };
  await tx.db.connectionStatus.update({ where: { connectionId }, data });
  if (!row.downSince) await recordEvent(tx, { type: "connection_down", detail: { connection: connectionId } });
  if (isTold) return;
  const card = {
    title: `${connectionId} is down`,
    lines: [field("Last error", error), "Calls to it fail until it answers. I will not tell you of this outage again."],
    verbatim: true,
  };
  await post(tx, ...(await privateChats(tx.db)).map((to) => cardTo(to, card)));
}

/** Gives a function that notes how a call came out, and passes that on. It never throws. */
export function watchCalls(
  store: Store,
  log: Log,
): (id: string, ending: CallEnding | Write) => Promise<Outcome | Write> {
  const clearedAt = new Map<string, Date>();

  async function note(connectionId: string, { trouble, ...outcome }: CallEnding): Promise<void> {
    if (trouble && "text" in outcome) {
      const error = clip(outcome.text ?? "", MAX_ERROR_CHARS);
      await store.transact((tx) => recordTrouble(tx, connectionId, error, trouble === "down"));
      clearedAt.delete(connectionId);
      return;
    }
    const last = clearedAt.get(connectionId);
    if (outcome.kind !== "result" || (last && last > msBefore(store.now(), CLEARED_EVERY_MS))) return;
    clearedAt.set(connectionId, store.now());
    await store.db.connectionStatus.updateMany({ where: { connectionId }, data: { downSince: null } });
  }

  return async (id, ending) => {
    if (typeof ending === "function") return ending;
    await note(id, ending).catch((error: unknown) =>
      log.warn({ connection: id, error }, "connection_status_not_saved"),
    );
    const { trouble: _, ...outcome } = ending;
    return outcome;
  };
}
