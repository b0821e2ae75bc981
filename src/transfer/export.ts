import { getAgent, toProfile } from "../agents/agents.ts";
import type { Db } from "../db/store.ts";
import { EVERY_AGENT, Files } from "../skills/skill.ts";
import { SKILLS } from "../skills/skills.ts";
import type { ExportedSkill } from "./read.ts";

/** JSON that an import takes: these agents, or all. One id gives its profile bare, as the API does. */
export async function exportJson(db: Db, { ids, skills }: { ids: string[]; skills?: boolean }): Promise<string> {
  const agents =
    ids.length > 0
      ? await Promise.all([...new Set(ids)].map((id) => getAgent(db, id)))
      : (await db.agent.findMany({ orderBy: { id: "asc" } })).map(toProfile);
  const profiles = ids.length === 1 ? agents[0] : agents;
  return JSON.stringify(skills ? { agents, skills: await skillsOf(db, ids) } : profiles, null, 2);
}

/** Only approved texts, since an import approves what it saves. None names an agent that is not exported. */
async function skillsOf(db: Db, ids: string[]): Promise<ExportedSkill[]> {
  const wanted = ids.length > 0 ? [...ids, EVERY_AGENT] : undefined;
  const rows = await db.note.findMany({
    where: { ...SKILLS, status: "approved", agents: wanted && { hasSome: wanted } },
    orderBy: { title: "asc" },
  });
  return rows.map(({ title, description, body, files, agents }) => ({
    name: title,
    description: description ?? "",
    body,
    files: Files.parse(files ?? {}),
    agents: agents.filter((id) => wanted?.includes(id) ?? true),
  }));
}
