import { order, type Stage } from "./deputy.ts";
import { until } from "./until.ts";

/** Has a person ask for one call, in private or in a group, and returns its result as the model read it. */
export async function useTool(stage: Stage, userId: number, name: string, args: unknown = {}, chat = userId) {
  const before = stage.model.requests.length;
  const mention = chat === userId ? "" : `@${stage.telegram.bot.username}\n`;
  stage.telegram.says(userId, `${mention}Please:\n${order(name, args)}`, { chat });
  const request = await until(() => stage.model.requests.slice(before).find(({ last }) => last.role === "tool"));
  await stage.settled();
  return request.last.text;
}
