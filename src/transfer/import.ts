import { saveAgent } from "../agents/agents.ts";
import { warnOnce } from "../agents/warnings.ts";
import type { Tx } from "../db/store.ts";
import type { Engine } from "../runs/engine.ts";
import { saveSkill } from "../skills/skills.ts";
import { readWarnings } from "../tools/agents.ts";
import type { Batch } from "./read.ts";
import type { Imported } from "./result.ts";

/** Creates or replaces each record. `agents` get the skills, in place of those that a file names. */
export async function importBatch(
  tx: Tx,
  services: Pick<Engine, "models" | "toolbox">,
  batch: Batch,
  { agents, by }: { agents?: string[]; by?: string },
): Promise<Imported> {
  const known = await services.toolbox.outline(tx.db);
  const imported: Imported["imported"] = [];
  for (const profile of batch.agents) {
    const { created } = await saveAgent(tx, profile, { by, known });
    imported.push({ kind: "agent", id: profile.id, created, warnings: [] });
  }
  for (const { warnings, ...text } of batch.skills) {
    const { skill, created } = await saveSkill(tx, text, { agents: agents ?? text.agents, by });
    imported.push({ kind: "skill", id: text.name, created, agents: skill.agents, warnings });
  }
  // Only now, since one profile may hold the row that another needs.
  return { imported, warnings: warnOnce(batch.agents, await readWarnings(tx.db, services, known)) };
}
