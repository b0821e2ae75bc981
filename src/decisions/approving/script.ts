// What a card adds when its calls come from a script: the code, and the offer to approve those still to come.

import type { Approval } from "../../db/generated/client.ts";
import type { Db, Tx } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { code, field, heading, type Line } from "../../outbox/card.ts";
import { scriptSubject } from "../../preapprovals/preapprovals.ts";
import type { PreapprovalRecord } from "../../preapprovals/record.ts";
import { audienceName } from "../../runs/audience.ts";
import type { Run } from "../../runs/run.ts";
import { scriptOf } from "../../runs/scripts/calls.ts";
import { revealed } from "../../text/invisible.ts";
import { DAY_MS, msAfter } from "../../time/time.ts";
import { toolsByOrigin } from "./covered.ts";

const MORE_CALLS = 100;

/** `offered` are the calls whose like "Approve the rest" would cover. */
export async function scriptLines(db: Db, id: string, offered: Approval[]): Promise<Line[]> {
  const script = await db.script.findUnique({ where: { id }, select: { code: true } });
  const rest = toolsByOrigin(offered).map(({ tools, origin }) => {
    const bound = origin ? `only for ${origin}` : "with any arguments";
    return `up to ${MORE_CALLS} more calls of ${tools.join(", ")}, ${bound}, until this script ends`;
  });
  return [
    ...(script ? [heading("From this script"), code(revealed(script.code))] : []),
    ...rest.map((allowed) => field("Approving the rest allows", allowed)),
  ];
}

/** The bounds of a pre-approval for the one execution that these calls come from. */
export function boundsOfRest(tx: Tx, run: Run, calls: Approval[]): Omit<PreapprovalRecord, "tools"> {
  const scriptId = scriptOf(calls[0]?.id ?? "");
  if (!scriptId) throw new Problem("invalid", "These calls do not come from a script.");
  return {
    for: scriptSubject(scriptId),
    uses: MORE_CALLS,
    audience: audienceName(run.session),
    expiresAt: msAfter(tx.now, DAY_MS).toISOString(),
  };
}
