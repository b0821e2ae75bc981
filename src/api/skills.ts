import * as z from "zod";
import type { Prisma, Note as Row } from "../db/generated/client.ts";
import { PageQuery, pageArgs, toPage } from "../db/page.ts";
import type { RecordKind } from "../http/edits.ts";
import { listRoute, route, saved } from "../http/route.ts";
import { Id } from "../input/ids.ts";
import { awaitsReview, latestText, lockNote, readableBy, withStatus } from "../knowledge/notes.ts";
import { EVERY_AGENT, Files, MAX_SKILL_BYTES, SkillAgents, SkillText, shellWarnings } from "../skills/skill.ts";
import { getSkill, giveSkill, lockSkill, SKILLS, saveSkill } from "../skills/skills.ts";
import { Skill } from "./records.ts";
import { Review, reviewedRoutes } from "./reviewed.ts";

const ByName = z.object({ name: z.string().max(200) });

/** The fields that Deputy sets are accepted and ignored, so that a skill can be sent back as it came. */
const NewSkill = Skill.partial().extend(SkillText.shape);

function toSkill(row: Row): Skill {
  const { title: name, description = "", body } = latestText(row);
  const files = Files.parse(row.files ?? {});
  return {
    name,
    description,
    body,
    files,
    agents: row.agents,
    warnings: shellWarnings({ body, files }),
    writer: row.root,
    revision: row.revision,
    status: awaitsReview(row) ? "pending" : row.status,
    updatedAt: row.updatedAt.toISOString(),
  };
}

const record: RecordKind = {
  name: "skill",
  key: "name",
  reported: ["warnings", "updatedAt"],
  async read(tx, { id: name = "" }) {
    const row = await lockSkill(tx, name);
    return row ? toSkill(await lockNote(tx, row.id)) : undefined;
  },
};

export const skillRoutes = [
  listRoute({
    path: "/api/skills",
    summary: "List skills, but for other people's that were denied",
    query: PageQuery.extend({ agent: Id.optional(), status: Skill.shape.status.optional() }),
    plural: "skills",
    item: Skill,
    async list({ services, actor, query }) {
      const args = pageArgs<Prisma.NoteWhereInput>(
        query,
        SKILLS,
        readableBy(actor.id),
        query.agent ? { agents: { hasSome: [query.agent, EVERY_AGENT] } } : {},
        query.status ? withStatus(query.status) : {},
      );
      return toPage(query, await services.store.db.note.findMany(args), toSkill);
    },
  }),
  route({
    method: "POST",
    path: "/api/skills",
    summary: "Save a skill, or replace the one with this name. It is approved at once",
    record,
    body: NewSkill,
    maxBodyBytes: 2 * MAX_SKILL_BYTES,
    response: Skill,
    status: 201,
    handle: ({ transact, actor, body }) =>
      transact(async (tx) => {
        const { skill, created } = await saveSkill(tx, body, { agents: body.agents, by: actor.id });
        return saved(toSkill(skill), created);
      }),
  }),
  route({
    method: "PATCH",
    path: "/api/skills/:name",
    summary: "Choose the agents that have a skill",
    record,
    params: ByName,
    body: z.strictObject({ agents: SkillAgents }),
    response: Skill,
    handle: ({ transact, actor, params, body }) =>
      transact(async (tx) => {
        const { id } = await getSkill(tx.db, params.name, readableBy(actor.id));
        return toSkill(await giveSkill(tx, id, body.agents, actor.id));
      }),
  }),
  ...reviewedRoutes({
    path: "/api/skills/:name",
    record,
    params: ByName,
    review: Review.omit({ expiresAt: true }),
    response: Skill,
    find: (db, { name }, actor) => getSkill(db, name, readableBy(actor.id)),
    show: toSkill,
  }),
];
