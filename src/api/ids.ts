import * as z from "zod";
import { Profile } from "../agents/profile.ts";
import type { Db } from "../db/store.ts";
import { everyPerson } from "../http/access.ts";
import { route } from "../http/route.ts";
import { Id, newId } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { SKILLS } from "../skills/skills.ts";

/** With a suffix, it still fits a connection's id, which is the shortest. */
const MAX_STEM_CHARS = 32;
const MAX_NUMBERED = 20;

const Kind = z.enum(["agents", "people", "departments", "policies", "connections", "jobs", "skills"]);

const KINDS: Record<z.output<typeof Kind>, { one: string; count(db: Db, id: string): Promise<number> }> = {
  agents: {
    one: "agent",
    count: async (db, id) => (Profile.shape.id.safeParse(id).success ? db.agent.count({ where: { id } }) : 1),
  },
  people: { one: "person", count: (db, id) => db.person.count({ where: { id } }) },
  departments: { one: "department", count: (db, id) => db.department.count({ where: { id } }) },
  policies: { one: "policy", count: (db, id) => db.policy.count({ where: { id } }) },
  connections: { one: "connection", count: (db, id) => db.connection.count({ where: { id } }) },
  jobs: { one: "job", count: (db, id) => db.job.count({ where: { id } }) },
  skills: { one: "skill", count: (db, title) => db.note.count({ where: { ...SKILLS, title } }) },
};

export const idRoute = route({
  method: "GET",
  path: "/api/ids/:kind",
  summary: "Suggest an id that is free, from a name in any script",
  access: everyPerson,
  params: z.object({ kind: Kind }),
  query: z.strictObject({ name: z.string().max(1000) }),
  response: z.object({ id: Id }),
  async handle({ services, actor, params: { kind }, query }) {
    if (actor.role !== "owner" && kind !== "jobs") throw new Problem("forbidden", "Only owners may do this.");
    const { default: slugify } = await import("@sindresorhus/slugify");
    const slug = slugify(query.name, { decamelize: false }).slice(0, MAX_STEM_CHARS).replace(/-$/, "");
    const stem = slug || KINDS[kind].one;
    for (let number = 1; number <= MAX_NUMBERED; number++) {
      const id = number === 1 ? stem : `${stem}-${number}`;
      if (!(await KINDS[kind].count(services.store.db, id))) return { id };
    }
    return { id: `${stem}-${newId().slice(0, 6)}` };
  },
});
