import * as z from "zod";
import { personLink } from "../authority/chain.ts";
import type { Db } from "../db/store.ts";
import { getPerson } from "../people/people.ts";
import { Budget, isMoney } from "../policy/limits.ts";
import { readSnapshot } from "../rules/snapshot.ts";
import { TALLY_OF, tallyKeys } from "../runs/spending.ts";

export const BudgetUse = z.object({
  name: Budget,
  limit: z.number(),
  spent: z.number().describe("As the limit counts it, with what running work has reserved."),
});
export type BudgetUse = z.output<typeof BudgetUse>;

/** How far a person is from each limit that binds them on their own agent. */
export async function readBudgets(db: Db, personId: string, now: Date): Promise<BudgetUse[]> {
  const { agent: agentId = "" } = await getPerson(db, personId);
  const root = personLink(personId);
  const snapshot = await readSnapshot(db, { agentId, chain: [root], toolLimits: [], direct: true }, now);
  if (!snapshot) return [];
  const keys = tallyKeys({ root, treeId: "" }, now);
  const tallies = await db.tally.findMany({ where: { key: { in: Object.values(keys) } } });
  return Budget.options.map((name) => {
    const tally = tallies.find(({ key }) => key === keys[TALLY_OF[name]]);
    // Adding and giving back reservations leaves the noise of fractions.
    const spent = Number(tally?.[isMoney(name) ? "usd" : "tokens"].toFixed(9) ?? 0);
    return { name, limit: snapshot.limits[name], spent: Math.max(spent, 0) };
  });
}
