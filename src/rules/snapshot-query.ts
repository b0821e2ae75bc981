import * as z from "zod";
import { GRIFFIN } from "../agents/personal.ts";
import { agentLink, idIn, idsIn, type Link } from "../authority/chain.ts";
import type { Authority } from "../authority/tools.ts";
import { Company } from "../company/company.ts";
import { Prisma } from "../db/generated/client.ts";
import type { Lookup } from "../db/lookup.ts";
import { SHARED } from "../logins/logins.ts";
import type { Policy } from "../policy/policy.ts";
import { MAX_PEERS, MAX_SKILLS } from "../prompt/sections.ts";
import { Settings } from "../settings/settings.ts";
import { PolicySets, policyRead } from "./policy-sets.ts";

const text = z.string();
const maybe = z.string().nullable();
// Patterns were checked when they were saved.
const callers = z.record(text, z.object({ tools: z.union([z.literal("*"), z.array(text)]) }));

const Facts = z.object({
  agent: z
    .object({
      id: text,
      label: text,
      instructions: text,
      provider: maybe,
      model: maybe,
      tools: z.array(text),
      allTools: z.boolean(),
      callers,
    })
    .nullable(),
  links: z.array(z.object({ id: text, personId: maybe })),
  people: z.array(
    z.object({
      id: text,
      name: text,
      role: z.enum(["owner", "member"]),
      departmentId: maybe,
      jobDescription: maybe,
      timezone: maybe,
    }),
  ),
  policies: PolicySets,
  grants: z.array(
    z.object({
      personId: text,
      agentId: maybe,
      tool: maybe,
      beyondAgent: z.boolean(),
      via: z.array(text),
      rows: z.array(text),
      policyId: maybe,
    }),
  ),
  peers: z.array(z.object({ id: text, label: text, domain: text, callers })),
  department: z.object({ name: text, goals: z.array(text) }).nullable(),
  lessons: z.array(z.object({ text })).nullable(),
  skills: z.array(z.object({ name: text, description: text })),
  logins: z.array(
    z.object({ connectionId: text, account: maybe, accountKey: text, working: z.boolean(), toolsDigest: maybe }),
  ),
  hasNotes: z.boolean().nullable(),
  install: z.object({
    company: Company.optional(),
    settings: Settings.prefault({}),
    connections: z.number().default(0),
  }),
});

export type Facts = Omit<z.output<typeof Facts>, "policies"> & { policies: Policy[]; asText: string };

/** Who is asking which agent, and from where. */
export interface Asking extends Pick<Authority, "toolLimits" | "direct"> {
  agentId: string;
  chain: Link[];
  /** For a preview: the person at the root does not exist, and stands for any member of this department, or of none. */
  standIn?: { departmentId: string | null };
}

/** Every row that bears on a run. It comes as text, which a later statement can compare with what it finds itself. */
export function factsOf({ agentId, chain, standIn }: Asking, now: Date): Lookup<Facts> {
  const rootId = idIn(chain[0] ?? "", "person") ?? "";
  const agentIds = [...idsIn(chain, "agent"), agentId];
  const plainRows = chain.filter((link) => !idIn(link, "agent") && !idIn(link, "person"));
  const scopes = Prisma.sql`${["company", ...agentIds.map(agentLink)]}::text[]
    || ARRAY(SELECT unnest(ARRAY['person:' || id, 'department:' || "departmentId"]) FROM bound)`;
  const read = policyRead();
  // The conditions on peers only keep the list short. `missingRow` has the last word.
  const sql = Prisma.sql`
    WITH links AS (
      SELECT id, CASE WHEN id <> ${GRIFFIN} THEN "personId" END AS "personId" FROM agents WHERE id = ANY(${agentIds}::text[])
    ), folk AS (
      SELECT id, name, role, "departmentId", "jobDescription", timezone FROM people
      WHERE id = ANY(${rootId}::text || ARRAY(SELECT "personId" FROM links))
      ${standIn ? Prisma.sql`UNION ALL SELECT ${rootId}, 'A member', 'member', ${standIn.departmentId}, NULL, NULL` : Prisma.empty}
    ), bound AS (
      SELECT id, "departmentId" FROM folk
      WHERE id = ${rootId} OR id IN (SELECT "personId" FROM links WHERE id <> ${agentId})
    ), peers AS (
      SELECT id, label, domain, callers FROM (
        (SELECT id, label, domain, callers FROM agents
          WHERE "personId" IS NULL AND id <> ALL(${agentIds}::text[])
            AND callers ?& (${plainRows}::text[] || ARRAY(SELECT id FROM links WHERE "personId" IS NULL))
            AND coalesce(callers ?| (SELECT ARRAY['team', 'team:' || id, 'department:' || "departmentId"]
              FROM folk WHERE id = ${rootId} AND role = 'member'), true)
          ORDER BY id LIMIT ${MAX_PEERS})
        UNION
        SELECT id, label, domain, callers FROM agents
          WHERE id <> ALL(${agentIds}::text[]) AND id = ANY(ARRAY(
            SELECT "agentId" FROM grants WHERE "personId" = ${rootId} AND rows <> '{}') || ${GRIFFIN}::text)
      ) candidates
    )
    SELECT json_build_object(
      'agent', (SELECT row_to_json(agents) FROM agents WHERE id = ${agentId}),
      'links', ARRAY(SELECT row_to_json(links) FROM links),
      'people', ARRAY(SELECT row_to_json(folk) FROM folk),
      'peers', ARRAY(SELECT row_to_json(peers) FROM peers ORDER BY id),
      'policies', ${read.sql(scopes)},
      'grants', ARRAY(
        SELECT row_to_json(grants) FROM grants
        WHERE "personId" = ANY(ARRAY(SELECT id FROM bound)) AND coalesce("expiresAt" > ${now}, true)),
      'department', (SELECT row_to_json(departments) FROM departments
        WHERE id = (SELECT "departmentId" FROM folk WHERE id = ${rootId})),
      'lessons', (SELECT lessons FROM memories WHERE "personId" = ${rootId} ORDER BY version DESC LIMIT 1),
      'skills', ARRAY(
        SELECT json_build_object('name', title, 'description', description) FROM notes
        WHERE "agentId" IS NULL AND status = 'approved' AND agents && ARRAY[${agentId}, '*']
        ORDER BY title LIMIT ${MAX_SKILLS + 1}),
      'logins', ARRAY(SELECT row_to_json(own) FROM (
        SELECT "connectionId", account, "accountKey", secret IS NOT NULL AS working, "toolsDigest" FROM logins
        WHERE holder = ANY(${[SHARED, chain[0] ?? SHARED]}::text[])) own),
      'hasNotes', (SELECT coalesce("expiresAt" > ${now}, true) FROM notes
        WHERE "agentId" = ${agentId} AND status = 'approved' ORDER BY "expiresAt" DESC LIMIT 1),
      'install', (SELECT coalesce(json_object_agg(key, value), '{}') FROM settings
        WHERE key IN ('company', 'settings', 'connections'))
    )::text`;
  return {
    sql,
    parse(found) {
      const asText = text.parse(found);
      const facts = Facts.parse(JSON.parse(asText));
      return { ...facts, policies: read.policiesIn(facts.policies), asText };
    },
  };
}
