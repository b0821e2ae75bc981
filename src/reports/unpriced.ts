import type { Db } from "../db/store.ts";
import { findTarget, type ModelConfig } from "../models/choice.ts";
import { NO_TOKENS } from "../models/model.ts";
import { costOf } from "../models/prices.ts";
import { DEFAULT_LIMITS, isMoney, Limits } from "../policy/limits.ts";
import type { Settings } from "../settings/settings.ts";

/** Whether owners have chosen a limit in dollars, in the settings or in a policy. */
async function hasBudget(db: Db, { limits }: Settings): Promise<boolean> {
  const names = Limits.keyof().options.filter(isMoney);
  if (names.some((name) => limits[name] !== DEFAULT_LIMITS[name])) return true;
  return (await db.$executeRaw`SELECT FROM policies WHERE rule->'limits' ?| ${names}::text[] LIMIT 1`) > 0;
}

/** For owners who have set a budget in dollars: a line for each model in use that it cannot bind. */
export async function unpricedWarnings(db: Db, config: ModelConfig, settings: Settings, now: Date): Promise<string[]> {
  if (!(await hasBudget(db, settings))) return [];
  const choices = await db.agent.groupBy({ by: ["provider", "model"], orderBy: { model: "asc" } });
  const targets = [{}, { model: config.DEPUTY_FALLBACK_MODEL }, ...choices].map((choice) => findTarget(config, choice));
  const lines: string[] = [];
  for (const model of new Set(targets.flatMap((target) => (typeof target === "string" ? [] : target.ref))))
    if ((await costOf({ model, usage: NO_TOKENS }, settings.prices, config, now)) === undefined)
      lines.push(`prices: ${model} has no price, so no limit in dollars binds it`);
  return lines;
}
