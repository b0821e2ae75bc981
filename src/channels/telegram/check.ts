import { GrammyError } from "grammy";
import type { UserFromGetMe, WebhookInfo } from "grammy/types";
import type { Checked, Fault } from "../kind.ts";
import { createClient, explain, type TelegramConfig } from "./client.ts";
import { webhookOf } from "./webhook.ts";

const WEBHOOK_PORTS = ["", "80", "88", "8443"];
const TOKEN_FIX = "Send /newbot to @BotFather, or /token for a bot you have, and set TELEGRAM_BOT_TOKEN to its answer.";

/** Tries the token and reads the bot's settings. Changes nothing, takes no update, and never throws. */
export async function checkTelegram(config: TelegramConfig): Promise<Checked> {
  const failed = (problem: string, fix: string): Checked => ({ faults: [{ problem, fix }] });
  if (!config.TELEGRAM_BOT_TOKEN) return failed("TELEGRAM_BOT_TOKEN is not set.", TOKEN_FIX);
  const client = createClient(config);
  try {
    const [me, info] = await Promise.all([client.me(), client.polls.getWebhookInfo().catch(() => undefined)]);
    return {
      bot: `@${me.username}`,
      faults: webhookFaults(webhookOf(config)?.url, info),
      warnings: groupFaults(me),
    };
  } catch (error) {
    if (error instanceof GrammyError && [401, 404].includes(error.error_code)) {
      return failed("Telegram does not accept TELEGRAM_BOT_TOKEN.", TOKEN_FIX);
    }
    return failed(`${explain(error)}.`, "Check this machine's connection, and TELEGRAM_API_ROOT if you set it.");
  }
}

function webhookFaults(wanted: string | undefined, info: WebhookInfo | undefined): Fault[] {
  if (wanted && !(wanted.startsWith("https:") && WEBHOOK_PORTS.includes(new URL(wanted).port))) {
    const problem = "Telegram calls a webhook only over HTTPS, on port 443, 80, 88 or 8443.";
    return [{ problem, fix: "Change TELEGRAM_WEBHOOK_URL, or unset it to use long polling." }];
  }
  if (info?.url && info.url !== wanted) {
    // Only the host is shown, since other programs put the token in a webhook's path.
    const problem = `The bot's messages go to a webhook at ${new URL(info.url).host}, which Deputy replaces when it starts.`;
    return [{ problem, fix: "If another program uses this bot, make a new bot for Deputy with /newbot." }];
  }
  if (info?.url && info.pending_update_count > 0 && info.last_error_message) {
    const problem = `Telegram cannot deliver to the webhook: ${info.last_error_message}.`;
    return [{ problem, fix: "Check that Deputy is running, and that TELEGRAM_WEBHOOK_URL reaches it from outside." }];
  }
  return [];
}

function groupFaults(me: UserFromGetMe): Fault[] {
  if (me.can_join_groups === false) {
    return [{ problem: "The bot cannot be added to groups.", fix: "Send /setjoingroups to @BotFather and enable it." }];
  }
  if (me.can_read_all_group_messages) return [];
  const problem = "Privacy mode is on, so in groups the bot gets commands and replies, but not mentions.";
  return [{ problem, fix: "Send /setprivacy to @BotFather and disable it, then add the bot to each group again." }];
}
