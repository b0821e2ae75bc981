import type { PersonCaller } from "../authority/chain.ts";
import { missingRow } from "../authority/rows.ts";
import type { Db } from "../db/store.ts";
import { Callers } from "./agents.ts";
import { GRIFFIN } from "./personal.ts";
import type { Profile } from "./profile.ts";

/** A person's own agent, and the shared ones that have a row for them. */
export async function agentsFor(db: Db, person: PersonCaller): Promise<Pick<Profile, "id" | "label" | "domain">[]> {
  const all = await db.agent.findMany({
    where: { OR: [{ personId: null }, { personId: person.id }, { id: GRIFFIN }] },
    select: { id: true, label: true, domain: true, callers: true },
    orderBy: { id: "asc" },
  });
  return all.flatMap(({ callers, ...agent }) =>
    missingRow({ id: agent.id, callers: Callers.parse(callers) }, [person]) ? [] : agent,
  );
}
