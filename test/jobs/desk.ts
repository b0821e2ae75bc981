import { expect } from "vitest";
import { ANN, obedient, order, startStage } from "../support/deputy.ts";
import type { Script, SeenRequest } from "../support/model.ts";
import { until } from "../support/until.ts";

export const HOUR = 3_600_000;

export const isJob = ({ text }: SeenRequest) => text.includes("[The scheduled job");

/** A stage whose model answers jobs by `onJob`, and does as it is told in chat. */
export async function jobDesk(onJob: Script = obedient) {
  const stage = await startStage({ script: (request) => (isJob(request) ? onJob : obedient)(request) });
  const { telegram, model } = stage;

  /** Has a person's agent call a tool, and returns what the tool said. */
  async function tool(name: string, args: object = {}, userId = ANN) {
    const heard = () => telegram.in(userId).filter(({ text }) => text.startsWith("Heard:"));
    const before = heard().length;
    telegram.says(userId, order(name, args));
    return (await until(() => heard()[before])).text;
  }

  async function create(args: object, userId = ANN) {
    const said = await tool("jobs_create", args, userId);
    expect(said).toContain("Created job");
    return /Created job (\w+)/.exec(said)?.[1] ?? "";
  }

  async function pass(ms: number) {
    await stage.advance(ms);
    await stage.settled();
  }

  return { stage, telegram, tool, create, pass, jobRequests: () => model.requests.filter(isJob) };
}
