import type { Messenger } from "../../chat/messenger.ts";
import type { Log } from "../../config/log.ts";
import { Problem } from "../../input/problem.ts";
import { CHANNEL, createClient, explain, type TelegramConfig } from "./client.ts";
import { download } from "./download.ts";
import { registerMenu, showMenu } from "./menu.ts";
import { editCard, send, whyNotSend } from "./outbound.ts";
import { poll } from "./polling.ts";
import { createPreview } from "./preview.ts";
import type { Receiver } from "./receiver.ts";
import { handleWebhook, keepWebhook, WEBHOOK_PATH, webhookOf } from "./webhook.ts";

export function createTelegram(config: TelegramConfig, log: Log): Messenger {
  const client = createClient(config);
  const webhook = webhookOf(config);
  let fault: string | undefined;
  const receiver: Receiver = {
    client,
    log,
    report(reason) {
      if (reason === fault) return;
      if (reason) log.warn({ reason }, "telegram_receiving_failed");
      else log.info("telegram_receiving_recovered");
      fault = reason;
    },
  };

  return {
    name: CHANNEL,
    exclusive: !webhook,
    async receive(intake, signal) {
      await Promise.all([
        webhook ? keepWebhook(receiver, webhook, signal) : poll(receiver, intake, signal),
        registerMenu(receiver, intake, signal),
      ]);
    },
    webhook: webhook && {
      path: WEBHOOK_PATH,
      handle: (request, intake) => handleWebhook(receiver, webhook, request, intake),
    },
    fault: () => fault,
    send: (to, message, resume) => send(client, to, message, resume),
    edit: (to, messageIds, card) => editCard(client, to, messageIds, card),
    whyNotSend: (to) => whyNotSend(client, to),
    preview: (to) => createPreview(client, to),
    download: (attachment, maxBytes, signal) => download(client, attachment, maxBytes, signal),
    erase: (at, messageId) =>
      client.previews
        .deleteMessage(at.chat, Number(messageId))
        .catch((error: unknown) => String(error).includes("message to delete not found")),
    showMenu: (userId, entries) => showMenu(receiver, userId, entries),
    async invitation(code) {
      const { username } = await client.me().catch((error: unknown) => {
        throw new Problem("missing", `${explain(error)}, so the invitation link cannot be made.`);
      });
      return `https://t.me/${username}?start=${code}`;
    },
  };
}
