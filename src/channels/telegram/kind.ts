import type { MessengerKind } from "../kind.ts";

export const telegram: MessengerKind = {
  name: "telegram",
  title: "Telegram",
  token: "TELEGRAM_BOT_TOKEN",
  open: async (config, log) => (await import("./telegram.ts")).createTelegram(config, log),
  check: async (config) => (await import("./check.ts")).checkTelegram(config),
  steps: () => ["Open https://t.me/BotFather, send /newbot, and copy the token that it answers with."],
  secrets: [["TELEGRAM_BOT_TOKEN", "Bot token"]],
};
