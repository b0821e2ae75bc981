import type { BotCommand } from "grammy/types";
import type { Inbound, Intake, MenuEntry } from "../../chat/messenger.ts";
import type { Log } from "../../config/log.ts";
import { cleanJson, clip } from "../../config/text.ts";
import { pause } from "../../config/time.ts";
import { type Client, explain, failureOf, grammySignal, unsupported } from "./client.ts";
import { type Bot, toInbound } from "./inbound.ts";
import { Update } from "./update.ts";

const TOAST_CHARS = 200;
const MAX_BACKOFF_MS = 3000;

/** What polling and the webhook have in common. */
export interface Receiver {
  client: Client;
  log: Log;
  /** Records why receiving does not work just now, or that it works again. */
  report: (fault: string | undefined) => void;
}

export interface Arrival {
  inbound?: Inbound;
  callbackId?: string;
}

/** Never throws: an update that cannot be read now never can be, so it counts as one that means nothing. */
export function readUpdate({ log }: Receiver, raw: unknown, bot: Bot): Arrival {
  try {
    const update = Update.parse(raw);
    return { inbound: cleanJson(toInbound(update, bot)), callbackId: update.callback_query?.id };
  } catch (error) {
    log.warn({ error }, "telegram_update_unreadable");
    return {};
  }
}

/** Resolves once the update is committed. It reaches the intake before the first `await`, which keeps a batch in order. */
export async function commit(
  { client, log }: Receiver,
  intake: Intake,
  { inbound, callbackId }: Arrival,
): Promise<void> {
  const { toast } = inbound ? await intake.accept(inbound) : {};
  if (!callbackId) return;
  client.api
    .answerCallbackQuery(callbackId, { text: toast && clip(toast, TOAST_CHARS) })
    .catch((error: unknown) => log.debug({ reason: explain(error) }, "telegram_toast_failed"));
}

export function backoffMs(failures: number, error?: unknown): number {
  const failure = failureOf(error);
  return failure.kind === "wait" ? failure.ms : Math.min(100 * 2 ** failures, MAX_BACKOFF_MS);
}

const toCommand = ({ name, summary }: MenuEntry): BotCommand => ({ command: name, description: clip(summary, 256) });

export async function showMenu({ client, log }: Receiver, userId: string, entries: MenuEntry[]): Promise<void> {
  const scope = { type: "chat", chat_id: Number(userId) } as const;
  const { api } = client;
  await (entries.length > 0
    ? api.setMyCommands(entries.map(toCommand), { scope })
    : api.deleteMyCommands({ scope })
  ).catch((error: unknown) => log.info({ reason: explain(error) }, "telegram_menu_refused"));
}

/** The menu that everyone sees, so it leaves out what only owners may use. Never throws. */
export async function registerMenu({ client, log }: Receiver, intake: Intake, signal: AbortSignal): Promise<void> {
  const commands = intake.menu.filter((entry) => !entry.ownersOnly).map(toCommand);
  for (let failures = 1; !signal.aborted; failures++) {
    try {
      await client.api.setMyCommands(commands, {}, grammySignal(signal));
      return;
    } catch (error) {
      if (unsupported(error) || failureOf(error).kind === "rejected") {
        return log.info({ reason: explain(error) }, "telegram_menu_refused");
      }
      await pause(backoffMs(failures, error) * failures, signal);
    }
  }
}
