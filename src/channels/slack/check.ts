import type { Checked, Fault } from "../kind.ts";
import { createClient, refusal, type SlackConfig, toSendError } from "./api.ts";

const TIMEOUT_MS = 10_000;

/** Each bot scope, and what does not work without it. */
export const SCOPES = {
  "app_mentions:read": "mentions",
  "assistant:write": "the agent status and its stop button",
  "channels:history": "threads in public channels",
  "channels:read": "commands in public channels",
  "chat:write": "replies",
  commands: "/deputy",
  "files:read": "reading files",
  "files:write": "sending files",
  "groups:history": "threads in private channels",
  "groups:read": "commands in private channels",
  "im:history": "direct messages",
  "im:write": "writing first, as for approvals",
  "mpim:history": "threads in group messages",
  "mpim:read": "commands in group messages",
  "users:read": "telling members from guests",
};

/** Tries the tokens and reads the granted scopes. Posts nothing, and never throws. */
export async function checkSlack(config: SlackConfig): Promise<Checked> {
  const [bot, receiving] = await Promise.all([checkBot(config), checkReceiving(config)]);
  return { ...bot, faults: [...bot.faults, ...receiving] };
}

async function checkBot(config: SlackConfig): Promise<Checked> {
  const fix = "Copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page.";
  if (!config.SLACK_BOT_TOKEN) return { faults: [{ problem: "SLACK_BOT_TOKEN is not set.", fix }] };
  if (/^(xapp|xoxp)-/.test(config.SLACK_BOT_TOKEN)) {
    return { faults: [{ problem: "SLACK_BOT_TOKEN is not a bot token.", fix }] };
  }
  try {
    const { user = "", team = "", response_metadata } = await createClient(config, TIMEOUT_MS).auth.test();
    const granted = response_metadata?.scopes;
    const faults = Object.entries(SCOPES)
      .filter(([scope]) => granted && !granted.includes(scope))
      .map(([scope, use]) => ({
        problem: `The app lacks the scope ${scope}, which is needed for ${use}.`,
        fix: "Add it under Bot Token Scopes on the OAuth & Permissions page, then reinstall the app.",
      }));
    return { bot: `@${user} in ${team}`, faults };
  } catch (error) {
    return { faults: [describe("SLACK_BOT_TOKEN", error, fix)] };
  }
}

async function checkReceiving(config: SlackConfig): Promise<Fault[]> {
  const fix = "On the app's Basic Information page, generate an App-Level Token (xapp-…) with connections:write.";
  if (!config.SLACK_APP_TOKEN) {
    const problem = "Neither SLACK_APP_TOKEN nor SLACK_SIGNING_SECRET is set, so no message can arrive.";
    return config.SLACK_SIGNING_SECRET ? [] : [{ problem, fix }];
  }
  try {
    await createClient({ ...config, SLACK_BOT_TOKEN: config.SLACK_APP_TOKEN }, TIMEOUT_MS).apps.connections.open();
    return [];
  } catch (error) {
    return toSendError(error).failure.kind === "wait" ? [] : [describe("SLACK_APP_TOKEN", error, fix)];
  }
}

function describe(name: string, error: unknown, fix: string): Fault {
  const { failure, message } = toSendError(error);
  return failure.kind === "rejected" && refusal(error)
    ? { problem: `${name} was refused: ${message}.`, fix }
    : {
        problem: `${name} could not be checked: ${message}.`,
        fix: "Check the network, and SLACK_API_URL if it is set.",
      };
}
