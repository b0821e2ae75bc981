// Lines that several kinds of card share.

import { describeCaller, idIn, type Link } from "../authority/chain.ts";
import type { Db } from "../db/store.ts";
import { isMadeUp } from "../input/ids.ts";
import { field, type Line } from "../outbox/card.ts";
import type { Decider } from "../policy/deciders.ts";
import { isPrivate } from "../runs/audience.ts";
import type { Run } from "../runs/run.ts";
import { revealed } from "../text/invisible.ts";
import { clip } from "../text/text.ts";

/** For a name or a reason that a member chose, which must not pass for further lines of the card. */
export const oneLine = (text: string): string => revealed(text).replace(/\s+/g, " ");

export async function describeLink(db: Db, link: Link): Promise<string> {
  const id = idIn(link, "person");
  const person = id ? await db.person.findUnique({ where: { id } }) : null;
  return person ? oneLine(describeCaller({ kind: "person", ...person })) : (idIn(link, "agent") ?? link);
}

/** People choose their own names, so one that is taken twice goes with its id. */
export async function nameOfPerson(db: Db, id: string): Promise<string> {
  const [person] = await db.$queryRaw<{ name: string; shared: boolean }[]>`
    SELECT name, EXISTS (SELECT FROM people other WHERE other.name = people.name AND other.id <> people.id) AS shared
    FROM people WHERE id = ${id}`;
  return person ? oneLine(person.shared ? `${person.name} (${id})` : person.name) : id;
}

/** The id that someone chose for it, or else the start of its prompt. Only for those who may read that. */
export const nameOfJob = ({ id, prompt }: { id: string; prompt: string }): string =>
  isMadeUp(id) ? `“${clip(oneLine(prompt), 60)}”` : id;

/** Who asked, and through which agents. */
export async function askerLines(
  db: Db,
  { chain, agentId }: { chain: Link[]; agentId: string },
  label = "Asked by",
): Promise<Line[]> {
  const [root = "", ...through] = chain;
  const agents = [...through.map((link) => idIn(link, "agent") ?? link), agentId];
  return [field(label, await describeLink(db, root)), field("Through", agents.join(" → "))];
}

export const describeAudience = async (
  db: Db,
  { audience, channel, chat }: { audience: string; channel: string | null; chat: string | null },
): Promise<string> => (audience === "group" ? `everyone in the ${channel} group ${chat}` : describeLink(db, audience));

/** Who will see the answer of a run. */
export const audienceLine = async (db: Db, run: Run): Promise<Line> =>
  field("Answer seen by", isPrivate(run) ? "only the one who asked" : await describeAudience(db, run.session));

export async function describeDecider(db: Db, decider: Decider): Promise<string> {
  const id = idIn(decider, "person");
  return (id && (await db.person.findUnique({ where: { id } }))?.name) || "an owner";
}
