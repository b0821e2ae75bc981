import * as z from "zod";
import { parseInput } from "../../input/problem.ts";
import { firstOwnerId } from "../../people/people.ts";
import { EVERY_AGENT, SkillAgents } from "../../skills/skill.ts";
import { importBatch } from "../../transfer/import.ts";
import { readConfig, withServices } from "../open.ts";
import { printable } from "../print.ts";
import { readPaths } from "../sources.ts";

/** All the profiles and skills in all the paths, or none. */
export async function importAll(paths: string[], options: { agent?: string[] }): Promise<void> {
  const agents = parseInput(z.object({ agent: SkillAgents.optional() }), options).agent;
  const batch = await readPaths(paths);
  const result = await withServices(readConfig(), (services) =>
    services.store.transact(async (tx) => importBatch(tx, services, batch, { agents, by: await firstOwnerId(tx.db) })),
  );
  for (const { id, created, agents: given, warnings } of result.imported) {
    const whose = given?.includes(EVERY_AGENT) ? "every agent" : given?.join(", ") || "no agent";
    console.log(`${created ? "Created" : "Replaced"} ${given ? `the skill ${id}, for ${whose}` : id}.`);
    for (const warning of warnings) console.log(`  Warning: ${printable(warning)}`);
  }
  for (const warning of result.warnings) console.log(`Warning: ${printable(warning)}`);
}
