import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Config } from "../../config/environment.ts";
import { PACKAGE_ROOT } from "../../config/paths.ts";
import { findTarget } from "../../models/choice.ts";
import type { Finding } from "../doctor/finding.ts";
import { examineModel, examineSlack, examineTelegram } from "../doctor/outside.ts";
import { hasMessenger } from "../missing.ts";
import type { Answers, Dialogue } from "./dialogue.ts";

/** One part of the set-up: what to ask, and how to try the answers. */
export interface Step {
  ask(): Promise<Answers>;
  examine(config: Config): Promise<Finding[]>;
}

export async function chooseMessenger(dialogue: Dialogue, config: Config): Promise<Step | undefined> {
  const choice = await dialogue.choose("Where will your team talk to Deputy?", {
    telegram: "Telegram",
    slack: "Slack",
    none: hasMessenger(config) ? "Keep what is set up" : "Only in this terminal, for now",
  });
  if (choice === "none") return undefined;
  if (choice === "telegram") {
    dialogue.tell("info", "Open https://t.me/BotFather, send /newbot, and copy the token that it answers with.");
    return { ask: async () => ({ TELEGRAM_BOT_TOKEN: await dialogue.secret("Bot token") }), examine: examineTelegram };
  }

  dialogue.tell("info", "Open https://api.slack.com/apps, choose Create New App and From a manifest, and paste this:");
  dialogue.show(readFileSync(join(PACKAGE_ROOT, "docs/slack-manifest.json"), "utf8").trim());
  dialogue.tell(
    "info",
    "On Basic Information, generate an App-Level Token with connections:write.\nOn OAuth & Permissions, install the app.",
  );
  return {
    ask: async () => ({
      SLACK_APP_TOKEN: await dialogue.secret("App-Level Token (xapp-…)"),
      SLACK_BOT_TOKEN: await dialogue.secret("Bot User OAuth Token (xoxb-…)"),
    }),
    examine: examineSlack,
  };
}

export async function chooseModel(dialogue: Dialogue, config: Config): Promise<Step | undefined> {
  const current = findTarget(config, {});
  const choice = await dialogue.choose("Which model should it use?", {
    keep: typeof current === "string" ? undefined : `Keep ${current.ref}`,
    claude: "Claude",
    openai: "OpenAI",
    compatible: "A server that speaks OpenAI's API, such as Ollama",
  });
  if (choice === "keep") return undefined;

  async function hosted(provider: "claude" | "openai", key: Answers): Promise<Answers> {
    const target = findTarget({ ...config, ...key }, { provider });
    const usual = typeof target === "string" ? undefined : target.model;
    return { ...key, DEPUTY_MODEL: `${provider}/${await dialogue.text("Model", usual)}` };
  }
  const ask = {
    claude: async () => hosted("claude", { ANTHROPIC_API_KEY: await dialogue.secret("Anthropic API key") }),
    openai: async () =>
      hosted("openai", { OPENAI_API_KEY: await dialogue.secret("OpenAI API key"), OPENAI_BASE_URL: undefined }),
    compatible: async () => ({
      OPENAI_BASE_URL: await dialogue.url("Its address", "http://localhost:11434/v1"),
      OPENAI_API_KEY: (await dialogue.secret("Its key, if it takes one", { optional: true })) || undefined,
      DEPUTY_MODEL: `openai/${await dialogue.text("Model (it must be able to call tools)")}`,
    }),
  };
  return { ask: ask[choice], examine: examineModel };
}
