import { agentLink, idsIn, personLink } from "../authority/chain.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { aboutOf } from "../decisions/approving/card.ts";
import { preapprovalsSeenBy } from "../preapprovals/preapprovals.ts";
import { clip } from "../text/text.ts";
import { approvalsSeenBy } from "./approvals.ts";
import { confinedTo, type Viewer } from "./viewer.ts";

/** Jobs and approvals grow with time and not with the team, so only the latest are looked at. */
const LATEST = { orderBy: { createdAt: "desc" }, take: 1000 } as const;
const MAX_JOB_CHARS = 60;

/** What people call the people, agents, departments, peers and jobs that the viewer's pages can mention, by link. */
export async function readNames(db: Db, viewer: Viewer): Promise<Record<string, string>> {
  const root = confinedTo(viewer);
  const met = root === undefined ? undefined : [...new Set(await metBy(db, viewer, root))];
  const people = await db.person.findMany({
    where: met && { OR: [{ role: "owner" }, { id: { in: idsIn(met, "person") } }] },
    select: { id: true, name: true },
  });
  const agents = await db.agent.findMany({
    where: met && { OR: [{ personId: viewer.id }, { id: { in: idsIn(met, "agent") } }] },
    select: { id: true, label: true },
  });
  const departments = await db.department.findMany({ where: met && { people: { some: { id: viewer.id } } } });
  const jobs = await db.job.findMany({ where: { root }, select: { id: true, prompt: true }, ...LATEST });
  const peers = met ? [] : await db.peer.findMany({ select: { id: true } });
  // People choose their own names, so one that is taken twice goes with its id.
  const namesakes = groupBy(people, ({ name }) => name);
  return Object.fromEntries([
    ...people.map(({ id, name }) => [personLink(id), namesakes.get(name)?.[1] ? `${name} (${id})` : name]),
    ...agents.map(({ id, label }) => [agentLink(id), label]),
    ...departments.map(({ id, name }) => [`department:${id}`, name]),
    ...peers.map(({ id }) => [`peer:${id}`, `The peer ${id}`]),
    ...jobs.map(({ id, prompt }) => [`job:${id}`, clip(prompt.replace(/\s+/g, " "), MAX_JOB_CHARS)]),
  ]);
}

/** A member cannot list the team. They learn the names of those in their own work, and in what they may decide. */
async function metBy(db: Db, viewer: Viewer, root: string): Promise<string[]> {
  const sessions = await db.session.groupBy({ by: ["agentId"], where: { root } });
  const jobs = await db.job.groupBy({ by: ["agentId"], where: { root } });
  const approvals = await db.approval.findMany({ where: approvalsSeenBy(viewer), omit: { args: true }, ...LATEST });
  const preapprovals = await db.preapproval.findMany({ where: await preapprovalsSeenBy(db, viewer), ...LATEST });
  return [
    root,
    ...[...sessions, ...jobs, ...approvals, ...preapprovals].flatMap(({ agentId }) =>
      agentId ? agentLink(agentId) : [],
    ),
    ...approvals.flatMap((call) => [...call.chain, ...call.deciders, ...(aboutOf(call).voices ?? [])]),
    ...preapprovals.flatMap(({ giverId, subject }) => [personLink(giverId), subject]),
  ];
}
