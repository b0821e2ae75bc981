// Lines that several kinds of card share.

import { describeCaller, idIn, type Link } from "../authority/chain.ts";
import type { Db } from "../db/store.ts";
import { field, type Line } from "../outbox/card.ts";
import type { Decider } from "../policy/deciders.ts";
import { isPrivate } from "../runs/audience.ts";
import type { Run } from "../runs/run.ts";
import { revealed } from "../text/invisible.ts";

/** For a name or a reason that a member chose, which must not pass for further lines of the card. */
export const oneLine = (text: string): string => revealed(text).replace(/\s+/g, " ");

export async function describeLink(db: Db, link: Link): Promise<string> {
  const id = idIn(link, "person");
  const person = id ? await db.person.findUnique({ where: { id } }) : null;
  return person ? oneLine(describeCaller({ kind: "person", ...person })) : (idIn(link, "agent") ?? link);
}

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

/** Who will see the answer of a run. */
export async function audienceLine(db: Db, run: Run): Promise<Line> {
  const { audience, channel, chat } = run.session;
  const group = `everyone in the ${channel} group ${chat}`;
  const others = audience === "group" ? group : await describeLink(db, audience);
  return field("Answer seen by", isPrivate(run) ? "only the one who asked" : others);
}

export async function describeDecider(db: Db, decider: Decider): Promise<string> {
  return (await db.person.findUnique({ where: { id: idIn(decider, "person") ?? "" } }))?.name ?? "an owner";
}
