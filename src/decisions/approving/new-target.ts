import type { ToolOutline } from "../../authority/tools.ts";
import type { Tx } from "../../db/store.ts";
import { endPreapprovalsOn } from "../../preapprovals/preapprovals.ts";
import { withdrawAllowances } from "../kinds/allowance.ts";

/** For the tools of a connection that has a new target, or is gone. Nothing stays allowed, and no older card can allow more. */
export async function endAllowancesOn(tx: Tx, tools: ToolOutline[], by?: string): Promise<void> {
  const names = tools.map(({ name }) => name);
  await tx.db.$executeRaw`
    UPDATE approvals SET about = about || '{"tapOnly": true}' WHERE status = 'pending' AND tool = ANY(${names}::text[])`;
  const why = "The connection was changed or removed.";
  await withdrawAllowances(tx, (wish) => wish.tools.some((tool) => names.includes(tool)), why);
  await endPreapprovalsOn(tx, tools, by);
}
