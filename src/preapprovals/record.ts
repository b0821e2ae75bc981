// A pre-approval is an approval given ahead, bounded by tools, arguments, count and time. This folder stores them.
// `policy/verdict.ts` decides what one lifts.

import * as z from "zod";
import { ToolPatterns } from "../authority/names.ts";
import type { Preapproval as Row } from "../db/generated/client.ts";
import { Id } from "../input/ids.ts";
import { warnings } from "../input/warnings.ts";
import { conditionFault } from "../policy/condition.ts";
import { Time } from "../time/time.ts";

/** A pre-approval as users write one. */
export const PreapprovalInput = z.strictObject({
  id: Id.optional(),
  for: z
    .string()
    .regex(
      /^((person|department|job|peer):[a-z0-9-]+|ops)$/,
      "expected person:<id>, department:<id>, job:<id>, ops or peer:<user>",
    ),
  tools: ToolPatterns.min(1),
  when: z
    .string()
    .min(1)
    .max(2000)
    .superRefine((source, context) => {
      const message = conditionFault(source);
      if (message) context.addIssue({ code: "custom", message });
    })
    .nullish(),
  agent: Id.nullish(),
  confirm: z.boolean().optional(),
  uses: z.int32().min(1).nullish(),
  expiresAt: Time.optional(),
});
export type PreapprovalInput = z.output<typeof PreapprovalInput>;

/** Deputy sets the rest. The bounds that a card gave are kept when a record is posted again, and the others are ignored. */
export const PreapprovalRecord = PreapprovalInput.extend({
  audience: z.string().max(300).optional().describe("Only for work whose answer this person or group sees."),
  origin: z.string().max(600).optional().describe("Only for addresses at this origin."),
  linksOnly: z.boolean().optional().describe("Only for addresses exactly as pages gave them."),
  giver: z.string().optional().describe("Whose tap it stands in for."),
  used: z.int().optional(),
  status: z.enum(["active", "used up", "expired", "suspended"]).optional(),
  createdAt: z.string().optional(),
  warnings,
});
export type PreapprovalRecord = z.output<typeof PreapprovalRecord>;

function statusOf({ suspended, expiresAt, uses, used }: Row, now: Date): PreapprovalRecord["status"] {
  if (expiresAt <= now) return "expired";
  if (uses !== null && used >= uses) return "used up";
  return suspended ? "suspended" : "active";
}

export const toPreapprovalRecord = (row: Row, now: Date): PreapprovalRecord => ({
  id: row.id,
  for: row.subject,
  tools: row.tools,
  when: row.when ?? undefined,
  agent: row.agentId ?? undefined,
  confirm: row.confirm,
  uses: row.uses ?? undefined,
  expiresAt: row.expiresAt.toISOString(),
  audience: row.audience ?? undefined,
  origin: row.origin ?? undefined,
  linksOnly: row.linksOnly || undefined,
  giver: row.giverId,
  used: row.used,
  status: statusOf(row, now),
  createdAt: row.createdAt.toISOString(),
});
