import { agentLink, type Caller, idIn, type Link, type PersonCaller } from "../authority/chain.ts";
import { type AgentRows, missingRow } from "../authority/rows.ts";
import type { Authority } from "../authority/tools.ts";
import type { Company } from "../company/company.ts";
import { Prisma } from "../db/generated/client.ts";
import { type Lookup, lookUp } from "../db/lookup.ts";
import type { Sql } from "../db/store.ts";
import type { Limits } from "../policy/limits.ts";
import { limitsUnder } from "../policy/policy.ts";
import type { Settings } from "../settings/settings.ts";
import { type Asking, type Facts, factsOf } from "./snapshot-query.ts";

/** How things stand for a run at one moment. It serves a later call only if `stillStands` says so. */
export interface Snapshot extends Authority, Pick<Facts, "policies" | "department" | "skills" | "logins"> {
  agent: NonNullable<Facts["agent"]> & AgentRows;
  /** The person at the root, if it is one. */
  person: Facts["people"][number] | undefined;
  /** The chain that a child of this run would have on another agent. */
  chainOnward: Caller[];
  limits: Limits;
  peers: { id: string; label: string; domain: string }[];
  company: Company | null;
  lessons: string[];
  /** The agent has a reviewed note that has not expired, so a search is worth its round trip. */
  hasNotes: boolean;
  settings: Settings;
  connectionsRevision: number;
  /** An expression that reads all its rows afresh, and is true only if none has changed. */
  stillStands(now: Date): Prisma.Sql;
}

/** Finds nothing if the agent is gone. */
export function snapshotFor(asking: Asking, now: Date): Lookup<Snapshot | undefined> {
  const facts = factsOf(asking, now);
  return { sql: facts.sql, parse: (json) => toSnapshot(asking, facts.parse(json)) };
}

export const readSnapshot = async (db: Sql, asking: Asking, now: Date): Promise<Snapshot | undefined> =>
  (await lookUp(db, snapshotFor(asking, now)))[0];

function toSnapshot(asking: Asking, facts: Facts): Snapshot | undefined {
  const { agent, install } = facts;
  if (!agent) return undefined;

  const chain = asking.chain.map((link) => callerOf(link, facts));
  const chainOnward = [...chain, callerOf(agentLink(agent.id), facts)];
  const person = facts.people.find(({ id }) => id === idIn(asking.chain[0] ?? "", "person"));
  const exempt = new Set(facts.grants.flatMap((grant) => (grant.personId === person?.id ? grant.policyId : [])));
  const policies = facts.policies.filter(({ id }) => !exempt.has(id));
  const withGrants = <Agent extends { id: string }>(granting: Agent): Agent & { grantedRows: string[] } => ({
    ...granting,
    grantedRows: facts.grants.flatMap(({ personId, agentId, rows }) =>
      personId === person?.id && agentId === granting.id ? rows : [],
    ),
  });
  return {
    agent: withGrants(agent),
    chain,
    chainOnward,
    toolLimits: asking.toolLimits,
    direct: asking.direct,
    grants: facts.grants.flatMap(({ personId, agentId, tool, beyondAgent, via }) =>
      tool && agentId === agent.id ? { personId, tool, beyondAgent, via } : [],
    ),
    person,
    policies,
    limits: limitsUnder(policies, install.settings.limits),
    peers: facts.peers.filter((peer) => !missingRow(withGrants(peer), chainOnward)),
    company: install.company ?? null,
    department: facts.department,
    lessons: facts.lessons?.map((lesson) => lesson.text) ?? [],
    skills: facts.skills,
    logins: facts.logins,
    hasNotes: facts.hasNotes ?? false,
    settings: install.settings,
    connectionsRevision: install.connections,
    stillStands: (now) => Prisma.sql`(${factsOf(asking, now).sql}) = ${facts.asText}`,
  };
}

function callerOf(link: Link, { people, links }: Facts): Caller {
  const asPerson = (id?: string | null): PersonCaller | undefined => {
    const found = people.find((person) => person.id === id);
    return (
      found && { kind: "person", id: found.id, name: found.name, role: found.role, departmentId: found.departmentId }
    );
  };
  if (link === "scheduler" || link === "ops") return { kind: link };
  const user = idIn(link, "peer");
  if (user) return { kind: "peer", user };
  const agent = links.find(({ id }) => id === idIn(link, "agent"));
  if (agent) return { kind: "agent", id: agent.id, person: asPerson(agent.personId) };
  return asPerson(idIn(link, "person")) ?? { kind: "removed", link };
}
