// A whole Deputy on both messengers. Ann and Bob are on both, and the owner is on Telegram unless a test adds more.
import { onTestFinished } from "vitest";
import { startStage } from "./deputy.ts";
import { startSlack } from "./slack.ts";

export const SLACK_BOSS = "T0TEAM:UBOSS";
export const SLACK_ANN = "T0TEAM:UANN";
export const SLACK_BOB = "T0TEAM:UBOB";

type Options = NonNullable<Parameters<typeof startStage>[0]> & { mode?: "socket" | "http" };

export async function startBoth({ mode, env, ...options }: Options = {}) {
  const slack = await startSlack({ mode });
  onTestFinished(() => slack.close());
  const stage = await startStage({ ...options, env: { ...slack.env, ...env } });
  slack.deliverTo(stage.url);
  slack.describe(SLACK_ANN, { name: "Ann" });
  slack.describe(SLACK_BOB, { name: "Bob" });
  await stage.person({ id: "ann", name: "Ann", role: "member", slackId: SLACK_ANN });
  await stage.person({ id: "bob", name: "Bob", role: "member", slackId: SLACK_BOB });
  return { stage, slack, telegram: stage.telegram, model: stage.model };
}
