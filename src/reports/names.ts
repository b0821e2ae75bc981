import { agentLink, idsIn, personLink } from "../authority/chain.ts";
import { groupBy } from "../db/group-by.ts";
import type { Db } from "../db/store.ts";
import { aboutOf } from "../decisions/approving/card.ts";
import { oneLine } from "../decisions/lines.ts";
import { preapprovalsSeenBy } from "../preapprovals/preapprovals.ts";
import { clip } from "../text/text.ts";
import { approvalsSeenBy } from "./approvals.ts";
import { confinedTo, type Viewer } from "./viewer.ts";

/** Jobs and approvals grow with time and not with the team, so only the latest are looked at. */
const LATEST = { orderBy: { createdAt: "desc" }, take: 1000 } as const;
const MAX_JOB_CHARS = 60;

const lettersOf = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** What people call the people, agents, departments, peers and jobs that the viewer's pages can mention, by link. */
export async function readNames(db: Db, viewer: Viewer): Promise<Record<string, string>> {
  const root = confinedTo(viewer);
  const met = root === undefined ? undefined : [...new Set(await metBy(db, viewer, root))];
  const everyone = await db.person.findMany({ select: { id: true, name: true, role: true } });
  const people = everyone.filter(({ id, role }) => !met || role === "owner" || met.includes(personLink(id)));
  const agents = await db.agent.findMany({
    where: met && { OR: [{ personId: viewer.id }, { id: { in: idsIn(met, "agent") } }] },
    select: { id: true, label: true },
  });
  const departments = await db.department.findMany({ where: met && { people: { some: { id: viewer.id } } } });
  const jobs = await db.job.findMany({ where: { root }, select: { id: true, prompt: true }, ...LATEST });
  const peers = met ? [] : await db.peer.findMany({ select: { id: true } });
  // People choose their own names, so one that reads like another's goes with its id.
  const namesakes = groupBy(everyone, ({ name }) => lettersOf(name));
  return Object.fromEntries([
    ...people.map(({ id, name }) => [
      personLink(id),
      oneLine(name) + (namesakes.get(lettersOf(name))?.[1] ? ` (${id})` : ""),
    ]),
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
