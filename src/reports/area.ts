import { describeChange, type Grant, inForce, toGrant } from "../agents/grants.ts";
import { personLink } from "../authority/chain.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { Problem } from "../input/problem.ts";
import { describeLogin, loginsOf } from "../logins/logins.ts";
import { type Card, field, heading, type Line } from "../outbox/card.ts";
import { zoneOf } from "../people/zones.ts";
import { describeLimits, describePolicy } from "../policy/describe.ts";
import { type Explanation, explainer, runObstacle } from "../policy/explain.ts";
import type { Policy } from "../policy/policy.ts";
import { readSnapshot, type Snapshot } from "../rules/snapshot.ts";
import type { Engine } from "../runs/engine.ts";
import { clip, someOf } from "../text/text.ts";

const USUALLY_SHOWN = 15;
const MAX_LINE_CHARS = 800;

const TOOL_HEADINGS = {
  refuse: "will not use",
  hold: "will ask before using",
  depends: "may refuse or ask, depending on the arguments",
  allow: "can use",
};

interface Whose {
  personId: string;
  agentId: string;
  /** The most lines under one heading. */
  most?: number;
}

const given = (label: string, text?: string | null): Line[] => (text ? [field(label, clip(text, MAX_LINE_CHARS))] : []);

function section(title: string, lines: Line[], most = Infinity): Line[] {
  if (lines.length === 0) return [];
  return [
    heading(title),
    ...lines.slice(0, most),
    ...(lines.length > most ? [`And ${lines.length - most} more.`] : []),
  ];
}

/**
 * What an agent knows of a person and what binds it when they ask in private. Every verdict on it is the gate's own.
 * Inside a transaction, pass its `db`.
 */
export async function myArea(
  { store, toolbox }: Pick<Engine, "store" | "toolbox">,
  { personId, agentId, most = USUALLY_SHOWN }: Whose,
  db: Db = store.db,
): Promise<Card> {
  const now = store.now();
  const asking = { agentId, chain: [personLink(personId)], toolLimits: [], direct: true };
  const snapshot = await readSnapshot(db, asking, now);
  if (!snapshot?.person) throw new Problem("missing", `There is no agent "${agentId}".`);
  const { person, company, department } = snapshot;
  const timeZone = zoneOf(snapshot);
  const granted = await db.grant.findMany({ where: { personId, ...inForce(now) }, orderBy: { createdAt: "desc" } });
  const grants = granted.map((row) => grantLine(toGrant(row), timeZone ?? "UTC"));
  const nameOf = await readPeopleIn(db, snapshot.policies);
  const policies = snapshot.policies.flatMap((policy) =>
    given(namesOf(policy, nameOf, personId).label, describePolicy(policy, nameOf)),
  );

  return {
    title: "My area",
    lines: [
      field("You", `${person.name}, ${person.role}`),
      ...given("Job", person.jobDescription),
      field("Time zone", timeZone ?? "Not set"),
      field("Agent", snapshot.agent.label),
      ...section("Company", [
        ...given("Name", company?.name),
        ...given("Vision", company?.vision),
        ...given("Mission", company?.mission),
        ...given("Values", company?.values.join("; ")),
        ...given("Goals", company?.goals.join("; ")),
      ]),
      ...section("Department", [...given("Name", department?.name), ...given("Goals", department?.goals.join("; "))]),
      ...section("Logins", (await loginsOf(db, person)).map(describeLogin), most),
      ...section("Policies", policies.length > 0 ? policies : ["None applies."], most),
      ...section("Granted to you", grants, most),
      ...toolSections(snapshot, await toolbox.outline(db), nameOf, most),
      ...section("Limits", [describeLimits({ ...snapshot.limits, companyMonthlyUsd: undefined })]),
    ],
  };
}

type NameOf = (personId: string) => string;

/** Gives a function that names those who approve or added any of these. */
async function readPeopleIn(db: Db, policies: Policy[]): Promise<NameOf> {
  const ids = policies.flatMap((policy) => ("tools" in policy && policy.approver) || policy.addedBy || []);
  const people = await db.person.findMany({
    where: { id: { in: [...new Set(ids)] } },
    select: { id: true, name: true },
  });
  const names = new Map(people.map(({ id, name }) => [id, name]));
  return (id) => names.get(id) ?? id;
}

/** A restriction's id is made up, so it goes by who added it. On griffin, that may be someone else. */
function namesOf({ id, addedBy }: Policy, nameOf: NameOf, reader?: string): { label: string; inSentence: string } {
  if (!addedBy) return { label: id, inSentence: id };
  if (addedBy === reader) return { label: "Your own", inSentence: "your restrictions" };
  return { label: `Added by ${nameOf(addedBy)}`, inSentence: `the restrictions of ${nameOf(addedBy)}` };
}

function grantLine({ change, expiresAt }: Grant, timeZone: string): Line {
  const style = { timeZone, dateStyle: "medium", timeStyle: "short" } as const;
  const until = expiresAt ? `, until ${new Date(expiresAt).toLocaleString("en-GB", style)}` : "";
  return `You may ${describeChange(change)}${until}.`;
}

/** Tools are grouped by the rule that decides them, so hundreds take a few lines. */
function toolSections(snapshot: Snapshot, tools: ToolOutline[], nameOf: NameOf, most: number): Line[] {
  const { agent, policies } = snapshot;
  const obstacle = runObstacle(snapshot, policies);
  if (obstacle) return section(`${agent.label} will do nothing for you`, [obstacle.text]);

  const explain = explainer(snapshot, policies);
  const judged = tools.map((tool) => {
    const explanation = explain(tool);
    const { verdict, dependsOn } = explanation;
    const group = verdict === "allow" && dependsOn.length > 0 ? "depends" : verdict;
    return { name: tool.name, group, why: reasonFor(tool.name, explanation, nameOf, snapshot.person?.id) };
  });
  return Object.entries(TOOL_HEADINGS).flatMap(([wanted, title]) => {
    const byReason = groupBy(
      judged.filter(({ group }) => group === wanted),
      ({ why }) => why,
    );
    const lines = [...byReason].map(([why, alike]) => {
      const names = alike.map(({ name }) => name);
      return `${someOf(names, 2 * most)}${why && ` — ${why}`}`;
    });
    return section(`${agent.label} ${title}`, lines, most);
  });
}

/** The same words for every tool that the same rules decide. */
function reasonFor(name: string, { rule, approver, dependsOn }: Explanation, nameOf: NameOf, reader?: string): string {
  const sentences = [
    rule.kind !== "allowed" && rule.text.replace(new RegExp(`(?<![\\w-])${name}(?![\\w-])`), "this tool"),
    approver && `${nameOf(approver)} decides.`,
    dependsOn.length > 0 &&
      `See ${someOf([...new Set(dependsOn.map((policy) => namesOf(policy, nameOf, reader).inSentence))])}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
