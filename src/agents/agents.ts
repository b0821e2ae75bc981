import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { changesOf } from "../audit/changes.ts";
import { type AuditEvent, recordEvent } from "../audit/events.ts";
import { Row } from "../authority/rows.ts";
import type { Agent } from "../db/generated/client.ts";
import { lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { endPreapprovals, subjectsOfJobs } from "../preapprovals/preapprovals.ts";
import { type Edit, endContradictedGrants } from "./grants.ts";
import { Profile, type ProfilePatch } from "./profile.ts";

const Callers = z.record(z.string(), Row);

const AUDITED = ["provider", "model", "tools", "allTools", "callers", "person"];

export function toProfile(row: Agent): Profile {
  const { createdAt: _, personId, provider, model, callers, ...agent } = row;
  return {
    ...agent,
    ...(provider && { provider }),
    ...(model && { model }),
    callers: Callers.parse(callers),
    ...(personId && { person: personId }),
  };
}

export function agentEvent(agent: string, before: Profile | undefined, after?: Profile, by?: string): AuditEvent {
  const type = before ? (after ? "agent_changed" : "agent_deleted") : "agent_created";
  return { type, person: by, detail: { agent, changes: changesOf(before, after, AUDITED) } };
}

export async function getAgent(db: Db, id: string): Promise<Profile> {
  const agent = await db.agent.findUnique({ where: { id } });
  if (!agent) throw new Problem("missing", `There is no agent "${id}".`);
  return toProfile(agent);
}

/** Creates the agent, or replaces the one with its id. Whose agent it is never changes. */
export async function saveAgent(
  tx: Tx,
  profile: Profile,
  { by, known, written = [] }: Edit = {},
): Promise<{ agent: Profile; created: boolean }> {
  const { person: _person, warnings: _warnings, provider = null, model = null, ...rest } = profile;
  const data = { ...rest, provider, model };
  await lockTeam(tx);
  const row = await tx.db.agent.findUnique({ where: { id: profile.id } });
  const before = row && toProfile(row);
  if (before) {
    const names = Object.keys({ ...before.callers, ...profile.callers });
    const changed = names.filter((name) => !isDeepStrictEqual(before.callers[name], profile.callers[name]));
    if (before.instructions !== profile.instructions) {
      const jobs = await subjectsOfJobs(tx.db, { agentId: profile.id });
      await endPreapprovals(tx, { subject: { in: jobs } }, "instructions changed", by);
    }
    await endContradictedGrants(tx, before, profile, { by, known, written: [...written, ...changed] });
  }
  const agent = toProfile(await tx.db.agent.upsert({ where: { id: profile.id }, create: data, update: data }));
  await recordEvent(tx, agentEvent(agent.id, before ?? undefined, agent, by));
  return { agent, created: !before };
}

/** `change` sees the agent under a lock, so two edits at once cannot undo each other. */
export async function changeAgent(
  tx: Tx,
  id: string,
  change: (current: Profile) => ProfilePatch,
  edit: Edit = {},
): Promise<Profile> {
  await lockTeam(tx);
  const current = await getAgent(tx.db, id);
  const patch = change(current);
  const rows = Object.entries({ ...current.callers, ...patch.callers }).filter(([, row]) => row !== null);
  const profile = parseInput(Profile, { ...current, ...patch, id, callers: Object.fromEntries(rows) });
  return (await saveAgent(tx, profile, { ...edit, written: Object.keys(patch.callers ?? {}) })).agent;
}
