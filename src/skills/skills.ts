import { GRIFFIN } from "../agents/personal.ts";
import { recordEvent } from "../audit/events.ts";
import { idIn, type Link, personLink } from "../authority/chain.ts";
import type { Note, Prisma } from "../db/generated/client.ts";
import { lock, lockTeam } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { followDeletion, followNote } from "../decisions/kinds/review.ts";
import { Problem } from "../input/problem.ts";
import { addNote, deleteNote, editNote, lockNote, type NoteChange, noteEvent, reviewNote } from "../knowledge/notes.ts";
import { EVERY_AGENT, type SkillText } from "./skill.ts";

export const SKILLS = { agentId: null } satisfies Prisma.NoteWhereInput;

/** The skills that an agent's callers may load. */
export const sharedWith = (agentId: string): Prisma.NoteWhereInput => ({
  ...SKILLS,
  status: "approved",
  agents: { hasSome: [agentId, EVERY_AGENT] },
});

export async function getSkill(db: Db, name: string, among?: Prisma.NoteWhereInput): Promise<Note> {
  const skill = await db.note.findFirst({ where: { ...SKILLS, title: name, ...among } });
  if (!skill) throw new Problem("missing", `There is no skill "${name}".`);
  return skill;
}

/** One name is one skill for the whole team, so two writers of a name take turns. */
export async function lockSkill(tx: Tx, name: string): Promise<Note | null> {
  await lock(tx, `skill:${name}`);
  return tx.db.note.findFirst({ where: { ...SKILLS, title: name } });
}

/** A skill that a model wrote, for the agent that it ran on. Nobody can load it until an owner has reviewed it. */
export async function draftSkill(
  tx: Tx,
  { root, agentId }: { root: Link; agentId: string },
  { name, description, body }: SkillText,
): Promise<NoteChange> {
  const same = await lockSkill(tx, name);
  const by = idIn(root, "person");
  if (same?.root === root) return editNote(tx, same.id, { description, body }, { by });
  if (same) {
    // A draft that was denied is hidden from the owners, who could not free its name. One with `files` is an owner's.
    if (same.status !== "denied" || same.files !== null)
      throw new Problem("conflict", `Someone else has a skill named ${name}. Choose another name.`);
    await followDeletion(tx, await deleteNote(tx, same.id, { by }));
  }
  return addNote(tx, root, { title: name, description, body, agents: [agentId] });
}

/** An owner's own skill needs no review. It replaces the one with its name, and by default keeps a shared one's agents. */
export async function saveSkill(
  tx: Tx,
  { name, description, body, files }: SkillText,
  { agents, by }: { agents?: string[]; by?: string },
): Promise<{ skill: Note; created: boolean }> {
  await lockTeam(tx);
  const root = by ? personLink(by) : null;
  const same = await lockSkill(tx, name);
  const written = same
    ? await editNote(tx, same.id, { description, body, files, root }, { by })
    : await addNote(tx, root, { title: name, description, body, files });
  const { id } = written.note;
  // A new skill has no card to bring up to date, and would need none.
  if (same) await followNote(tx, written);
  const approved = await reviewNote(tx, id, { approved: true }, by);
  const skill = await giveSkill(tx, id, agents ?? (same?.status === "approved" ? same.agents : [GRIFFIN]), by);
  if (same) await followNote(tx, approved);
  return { skill, created: !same };
}

/** Sets the agents that have a skill. */
export async function giveSkill(tx: Tx, id: string, agents: string[], by?: string): Promise<Note> {
  await lockTeam(tx);
  const known = await tx.db.agent.findMany({ where: { id: { in: agents } }, select: { id: true } });
  const missing = agents.find((agent) => agent !== EVERY_AGENT && !known.some(({ id }) => id === agent));
  if (missing) throw new Problem("invalid", `agents: there is no agent "${missing}".`);
  const before = await lockNote(tx, id);
  const note = await tx.db.note.update({ where: { id }, data: { agents: [...new Set(agents)] } });
  if (note.agents.join() !== before.agents.join())
    await recordEvent(tx, noteEvent("skill_given", { before, note }, by));
  return note;
}
