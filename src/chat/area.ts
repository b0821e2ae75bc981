import { personLink } from "../authority/chain.ts";
import type { ToolOutline } from "../authority/tools.ts";
import { describeChange, type Grant, inForce, toGrant } from "../company/grants.ts";
import { Problem } from "../config/problem.ts";
import { clip } from "../config/text.ts";
import type { Db } from "../db/store.ts";
import { type Card, field, heading, type Line } from "../outbox/card.ts";
import { describePolicy, someOf } from "../policy/describe.ts";
import { explainer, runObstacle } from "../policy/explain.ts";
import { describeLimit, LoweredLimits } from "../policy/limits.ts";
import { readStanding, type Standing } from "../runs/standing.ts";
import type { Services } from "./services.ts";

const MAX_LINES = 10;
const MAX_LINE_CHARS = 300;

const short = (text: string): string => clip(text, MAX_LINE_CHARS);
const given = (label: string, text?: string | null): Line[] => (text ? [field(label, short(text))] : []);
const listed = (label: string, items: string[] = []): Line[] => given(label, items.join("; "));

function section(title: string, lines: Line[]): Line[] {
  const rest = lines.length - MAX_LINES;
  return lines.length === 0
    ? []
    : [heading(title), ...lines.slice(0, MAX_LINES), ...(rest > 0 ? [`And ${rest} more.`] : [])];
}

/**
 * What an agent knows of a person and what binds it when they ask in private. Every verdict on it is the gate's own.
 * Inside a transaction, pass its `db`.
 */
export async function myArea(
  { store, toolbox }: Pick<Services, "store" | "toolbox">,
  { personId, agentId }: { personId: string; agentId: string },
  db: Db = store.db,
): Promise<Card> {
  const now = store.now();
  const standing = await readStanding(
    db,
    { agentId, chain: [personLink(personId)], toolLimits: [], direct: true },
    now,
  );
  if (!standing?.person) throw new Problem("missing", `There is no agent "${agentId}".`);
  const { person, company, department, policies, limits } = standing;
  const grants = await db.grant.findMany({ where: { personId, ...inForce(now) }, orderBy: { createdAt: "desc" } });
  const timeZone = person.timezone ?? "UTC";

  return {
    title: "My area",
    lines: [
      field("You", `${person.name}, ${person.role}`),
      ...given("Job", person.jobDescription),
      field("Time zone", timeZone),
      field("Agent", agentId),
      ...section(company?.name || "Company", [
        ...given("Vision", company?.vision),
        ...given("Mission", company?.mission),
        ...listed("Values", company?.values),
        ...listed("Goals", company?.goals),
      ]),
      ...(department ? [heading(`Department: ${department.name}`), ...listed("Goals", department.goals)] : []),
      ...section(
        "Policies",
        policies.length > 0
          ? policies.map((policy) => field(policy.id, short(describePolicy(policy))))
          : ["None applies."],
      ),
      ...section(
        "Granted to you",
        grants.map((row) => grantLine(toGrant(row), timeZone)),
      ),
      ...toolSections(standing, await toolbox.outline(db)),
      heading("Limits"),
      `At most ${LoweredLimits.keyof()
        .options.map((name) => describeLimit(name, limits[name]))
        .join("; ")}.`,
    ],
  };
}

function grantLine({ change, expiresAt }: Grant, timeZone: string): Line {
  const until =
    expiresAt && new Date(expiresAt).toLocaleString("en-GB", { timeZone, dateStyle: "medium", timeStyle: "short" });
  return `You may ${describeChange(change)}${until ? `, until ${until}` : ""}.`;
}

/** Tools are grouped by the rule that decides them, so hundreds take a few lines. */
function toolSections(standing: Standing, tools: ToolOutline[]): Line[] {
  const { agent, policies } = standing;
  const obstacle = runObstacle(standing, policies);
  if (obstacle) return section(`${agent.id} will do nothing for you`, [obstacle.text]);

  const explain = explainer(standing, policies);
  const groups = {
    allow: new Map<string, string[]>(),
    hold: new Map<string, string[]>(),
    refuse: new Map<string, string[]>(),
  };
  for (const tool of tools) {
    const { verdict, rule, approver, dependsOn } = explain(tool);
    const conditions = someOf(
      dependsOn.map(({ id }) => id),
      3,
    );
    const why = [
      rule.kind === "allowed" ? "" : rule.text.replace(tool.name, "this tool"),
      approver && `${approver} decides.`,
      conditions && `It depends on the arguments: see ${conditions}.`,
    ]
      .filter(Boolean)
      .join(" ");
    const names = groups[verdict].get(why) ?? [];
    names.push(tool.name);
    groups[verdict].set(why, names);
  }
  const linesOf = (group: Map<string, string[]>): Line[] =>
    [...group].map(([why, names]) =>
      why ? field(someOf(names), short(why.charAt(0).toUpperCase() + why.slice(1))) : someOf(names, 30),
    );
  return [
    ...section(`${agent.id} will not use`, linesOf(groups.refuse)),
    ...section(`${agent.id} will ask before using`, linesOf(groups.hold)),
    ...section(`${agent.id} can use`, linesOf(groups.allow)),
  ];
}
