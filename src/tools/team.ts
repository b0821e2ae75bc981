import * as z from "zod";
import { inForce, revokeGrant, toGrant } from "../agents/grants.ts";
import { CompanyPatch, readCompany, saveCompany } from "../company/company.ts";
import { DepartmentPatch, removeDepartment, saveDepartment, toDepartment } from "../company/departments.ts";
import type { Connections } from "../connections/connections.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { givePreapproval } from "../decisions/kinds/approval.ts";
import { Id } from "../input/ids.ts";
import { Problem } from "../input/problem.ts";
import { changePerson, savePerson } from "../people/people.ts";
import { PERSON_PARTS, Person, TimeZone, toPerson } from "../people/person.ts";
import { PolicyInput } from "../policy/check.ts";
import { asChooser } from "../policy/deciders.ts";
import { checkAgainstTools } from "../policy/known-tools.ts";
import { DEFAULT_LIMITS } from "../policy/limits.ts";
import { OUTSIDE } from "../policy/marks.ts";
import { describePreapproval } from "../preapprovals/describe.ts";
import { revokePreapproval } from "../preapprovals/preapprovals.ts";
import { PreapprovalInput, toPreapprovalRecord } from "../preapprovals/record.ts";
import { removePerson } from "../retention/remove.ts";
import { removePolicy, savePolicy, toPolicy, warnOf } from "../rules/policies.ts";
import type { Engine, Listeners } from "../runs/engine.ts";
import type { CallContext } from "../runs/tools/call-context.ts";
import { defineTool } from "../runs/tools/define-tool.ts";
import { type About, result } from "../runs/tools/tool.ts";
import { outlineConnection } from "./connections.ts";

const scope = "owner-in-private";
const PAGE = 100;

const Listable = z.enum(["company", "departments", "people", "policies", "grants", "preapprovals", "connections"]);

async function records(
  { db, now, mark }: CallContext,
  connections: Connections,
  what: z.output<typeof Listable>,
  from = "",
): Promise<object[]> {
  const page = { where: { id: { gte: from } }, orderBy: { id: "asc" as const }, take: PAGE };
  switch (what) {
    case "company":
      return [await readCompany(db)];
    case "departments":
      return (await db.department.findMany(page)).map(toDepartment);
    case "people":
      return (await db.person.findMany({ ...page, include: PERSON_PARTS })).map(toPerson);
    case "policies":
      return (await db.policy.findMany(page)).map(toPolicy);
    case "grants":
      return (await db.grant.findMany({ ...page, where: { ...page.where, ...inForce(now) } })).map(toGrant);
    case "connections": {
      // An error is in its server's words.
      mark(OUTSIDE);
      const rows = await db.connection.findMany({ ...page, select: { id: true } });
      return Promise.all(rows.map(({ id }) => connections.get(id).then(outlineConnection)));
    }
    case "preapprovals":
      return (await db.preapproval.findMany(page)).map((row) => toPreapprovalRecord(row, now));
  }
}

export const teamList = defineTool({
  name: "team_list",
  description: `Read the team's records, ${PAGE} at a time from an id on.`,
  effect: "read",
  scope,
  args: z.strictObject({ what: Listable, from: z.string().max(64).optional() }),
  async run({ what, from }, context, { connections }: { connections: Connections }) {
    const found = await records(context, connections, what, from);
    return result(found.map((record) => JSON.stringify(record)).join("\n") || `There are no ${what}.`);
  },
});

/** Held, because its words reach other people's prompts for good, and a document that the model read may have chosen them. */
export const contextSave = defineTool({
  name: "context_save",
  title: "Change what agents are told",
  description:
    "Edit what agents are told of the company, a department (created if new) or a person. Other fields stay.",
  effect: "irreversible",
  scope,
  args: z
    .strictObject({
      company: CompanyPatch,
      department: DepartmentPatch.required({ id: true }),
      person: z.strictObject({
        id: Id,
        jobDescription: z.string().max(5000).optional(),
        timezone: TimeZone.optional(),
      }),
    })
    .partial()
    .refine((parts) => Object.keys(parts).length > 0, "expected company, department or person"),
  run:
    ({ company, department, person }, { snapshot }) =>
    async (tx) => {
      const by = snapshot.person?.id;
      if (department) await saveDepartment(tx, department, by);
      if (person) await changePerson(tx, person.id, person, by);
      if (company) await saveCompany(tx, company, by);
      return result("Saved.");
    },
});

/** People and connections can be made again under the same id. */
async function aboutRecord(db: Db, what: string, id: string): Promise<About> {
  const query = { where: { id }, select: { createdAt: true } };
  if (what !== "person" && what !== "connection") return {};
  const record = await (what === "person" ? db.person.findUnique(query) : db.connection.findUnique(query));
  return { recordCreatedMs: record?.createdAt.getTime() };
}

export const personSave = defineTool({
  name: "person_save",
  title: "Save a person",
  description:
    "Add a person, or change their name, role, department or account. /invite lets people join by themselves.",
  effect: "irreversible",
  scope,
  args: Person.omit({ jobDescription: true, timezone: true, agent: true }),
  resolve: async (args, db) => ({ args, about: await aboutRecord(db, "person", args.id) }),
  run:
    (given, { snapshot }, { builtIns }: { builtIns: string[] }) =>
    async (tx) => {
      const { person, created } = await savePerson(tx, given, builtIns, snapshot.person?.id);
      return result(`${created ? "Added" : "Changed"} ${JSON.stringify(person)}`);
    },
});

const resultWith = (text: string, { warnings = [] }: { warnings?: string[] }): ReturnType<typeof result> =>
  result([text, ...warnings.map((warning) => `Warning: ${warning}`)].join("\n"));

/** The description gives the shape in a fifth of the bytes that its schema would take. */
const policyArgs = z.strictObject({ policy: z.unknown().meta({ type: "object" }).pipe(PolicyInput) });

export const policyAdd = defineTool({
  name: "policy_add",
  title: "Add a policy",
  description:
    'Add a policy: {id, scope: company|department:<id>|person:<id>|agent:<id>, tools: [<glob>|<connection>:<effect>], when?: <CEL such as "args.amount > 500">, ' +
    `effect: ask|deny, reason, approver?: <person>}, or {id, scope, limits: {${Object.keys(DEFAULT_LIMITS).join("|")}: <lower number>}}.`,
  effect: "irreversible",
  scope,
  args: policyArgs,
  run:
    ({ policy }, { snapshot }, { toolbox }: Pick<Engine, "toolbox">) =>
    async (tx) => {
      await lockTeam(tx);
      if (await tx.db.policy.count({ where: { id: policy.id } }))
        throw new Problem("conflict", `The policy ${policy.id} exists. Use another id, or policy_replace.`);
      const saved = await savePolicy(tx, policy, await toolbox.outline(tx.db), snapshot.person?.id);
      return resultWith(`Added the policy ${policy.id}.`, saved.policy);
    },
});

export const policyReplace = defineTool({
  name: "policy_replace",
  title: "Replace a policy",
  description: "Replace a policy whole, in the shape of policy_add. Exemptions from it end.",
  effect: "irreversible",
  scope,
  args: policyArgs,
  async resolve(args, db) {
    const row = await db.policy.findUnique({ where: { id: args.policy.id } });
    return { args, about: row ? { replaces: toPolicy(row) } : {} };
  },
  run:
    ({ policy }, { snapshot }, { toolbox }: Pick<Engine, "toolbox">) =>
    async (tx) => {
      const saved = await savePolicy(tx, policy, await toolbox.outline(tx.db), snapshot.person?.id);
      return resultWith(`${saved.created ? "Added" : "Replaced"} the policy ${policy.id}.`, saved.policy);
    },
});

export const preapprovalAdd = defineTool({
  name: "preapproval_add",
  title: "Approve calls ahead",
  description:
    "Let calls run without your approval: {for: person:<id>|department:<id>|job:<id>|ops|peer:<user>, tools, when?: <CEL>, agent?, confirm?: true to ask the requester instead, uses?, expiresAt?: 30 days}.",
  effect: "irreversible",
  scope,
  args: z.strictObject({ preapproval: z.unknown().meta({ type: "object" }).pipe(PreapprovalInput) }),
  run:
    ({ preapproval: given }, { snapshot: { person } }, { toolbox }: Pick<Engine, "toolbox">) =>
    async (tx) => {
      const known = await toolbox.outline(tx.db);
      checkAgainstTools(given, known);
      if (given.id && (await tx.db.preapproval.count({ where: { id: given.id } })))
        throw new Problem("conflict", `The pre-approval ${given.id} exists. Leave the id out.`);
      const { preapproval } = await givePreapproval(
        tx,
        given,
        asChooser(await tx.db.person.findUniqueOrThrow({ where: { id: person?.id ?? "" } })),
      );
      return resultWith(
        `Until ${preapproval.expiresAt}, ${describePreapproval(preapproval)} /preapprovals lists and revokes it.`,
        warnOf(preapproval, known),
      );
    },
});

const REMOVERS = {
  department: removeDepartment,
  policy: removePolicy,
  grant: revokeGrant,
  preapproval: (tx: Tx, id: string, by?: string) => revokePreapproval(tx, id, { id: by, role: "owner" }),
};

const GOES_WITH: Record<string, string> = {
  person: "Their agent, jobs, files, history, logins and open cards go too. What they approve falls to the owners.",
  department: "Its people are left without one, and its pre-approvals end.",
  policy: "The exemptions from it end.",
  connection: "Its logins and the pre-approvals of its tools end.",
};

export const teamRemove = defineTool({
  name: "team_remove",
  title: "Delete a record",
  description: "Delete a record. A person's agent, work and history go with them.",
  effect: "irreversible",
  scope,
  args: z.strictObject({
    what: z.enum(["person", "department", "policy", "grant", "preapproval", "connection"]),
    id: Id,
  }),
  async resolve(args, db) {
    const text = GOES_WITH[args.what];
    const about = await aboutRecord(db, args.what, args.id);
    return { args, about: text ? { ...about, facts: [{ label: "Also", text }] } : about };
  },
  run:
    ({ what, id }, { snapshot }, needs: Listeners & { connections: Connections }) =>
    async (tx) => {
      const by = snapshot.person?.id;
      // It would cancel this very run, and the removal with it.
      if (what === "person" && id === by) throw new Problem("conflict", "Ask another owner to remove you.");
      if (what === "person") await removePerson(tx, needs, id, by);
      else if (what === "connection") await needs.connections.removeIn(tx, id, by);
      else await REMOVERS[what](tx, id, by);
      return result(`Removed the ${what} ${id}.`);
    },
});
