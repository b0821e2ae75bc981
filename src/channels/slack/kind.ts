import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../config/paths.ts";
import type { MessengerKind } from "../kind.ts";

export const slack: MessengerKind = {
  name: "slack",
  title: "Slack",
  token: "SLACK_BOT_TOKEN",
  open: async (config, log) => (await import("./slack.ts")).createSlack(config, log),
  check: async (config) => (await import("./check.ts")).checkSlack(config),
  steps: () => [
    "Open https://api.slack.com/apps, choose Create New App and From a manifest, and paste this:",
    { paste: readFileSync(join(PACKAGE_ROOT, "docs/slack-manifest.json"), "utf8").trim() },
    "On Basic Information, generate an App-Level Token with connections:write.\nOn OAuth & Permissions, install the app.",
  ],
  secrets: [
    ["SLACK_APP_TOKEN", "App-Level Token (xapp-…)"],
    ["SLACK_BOT_TOKEN", "Bot User OAuth Token (xoxb-…)"],
  ],
};
