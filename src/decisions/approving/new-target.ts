import type { ToolOutline } from "../../authority/tools.ts";
import type { Tx } from "../../db/store.ts";
import { endPreapprovalsOn } from "../../preapprovals/preapprovals.ts";
import { allowance } from "../kinds/allowance.ts";
import { closeDecision, findDecisions } from "../lifecycle.ts";

/** For the tools of a connection that has a new target, or is gone. Nothing stays allowed, and no older card can allow more. */
export async function endAllowancesOn(tx: Tx, tools: ToolOutline[], by?: string): Promise<void> {
  const names = tools.map(({ name }) => name);
  await tx.db.$executeRaw`
    UPDATE approvals SET about = about || '{"tapOnly": true}' WHERE status = 'pending' AND tool = ANY(${names}::text[])`;
  const closing = { status: "cancelled", outcome: "Cancelled. The connection was changed or removed." };
  for (const card of await findDecisions(tx.db, allowance, { status: "pending" }))
    if (card.payload.tools.some((tool) => names.includes(tool))) await closeDecision(tx, card, closing);
  await endPreapprovalsOn(tx, tools, by);
}
