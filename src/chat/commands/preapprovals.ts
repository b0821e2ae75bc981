import { hash } from "node:crypto";
import { personLink } from "../../authority/chain.ts";
import type { Preapproval as Row } from "../../db/generated/client.ts";
import { lockTeam } from "../../db/locks.ts";
import { givePreapproval } from "../../decisions/kinds/approval.ts";
import { oneLine } from "../../decisions/lines.ts";
import { Problem } from "../../input/problem.ts";
import { type Button, field, notice } from "../../outbox/card.ts";
import { asChooser } from "../../policy/deciders.ts";
import { describePreapproval, describeUses } from "../../preapprovals/describe.ts";
import { preapprovalsSeenBy, revokePreapproval } from "../../preapprovals/preapprovals.ts";
import { toPreapprovalRecord } from "../../preapprovals/record.ts";
import { readNames } from "../../reports/names.ts";
import { describeTime } from "../../time/describe.ts";
import type { Action, ChatContext, Command } from "../command.ts";

const MAX_SHOWN = 20;

/** Stands for a pre-approval in a button, whose data is too short for the longest id. */
const handleOf = ({ id }: Pick<Row, "id">): string => hash("sha256", id, "base64url").slice(0, 22);

async function theirs({ tx, person }: ChatContext): Promise<Row[]> {
  const where = { ...(await preapprovalsSeenBy(tx.db, person)), expiresAt: { gt: tx.now } };
  const rows = await tx.db.preapproval.findMany({ where, orderBy: [{ createdAt: "desc" }, { id: "desc" }] });
  return rows.filter(({ uses, used }) => uses === null || used < uses);
}

async function namesFor({ tx, person }: ChatContext): Promise<(link: string) => string> {
  const names = await readNames(tx.db, person);
  return (link) => names[link] ?? link;
}

export const preapprovals: Command = {
  name: "preapprovals",
  summary: "What may run with no tap, to revoke it",
  personal: true,
  async run(context) {
    const { tx, person } = context;
    const all = await theirs(context);
    if (all.length === 0) return notice("Nothing is approved ahead.");
    const rows = all.slice(0, MAX_SHOWN);
    const { timezone } = await tx.db.person.findUniqueOrThrow({ where: { id: person.id } });
    const nameOf = await namesFor(context);
    const lines = rows.map((row, at) => {
      const record = toPreapprovalRecord(row, tx.now);
      const state = row.suspended ? "Suspended by a restore." : `Until ${describeTime(row.expiresAt, timezone)}.`;
      return field(
        String(at + 1),
        oneLine(
          `${describePreapproval(record, nameOf)} Given by ${nameOf(personLink(row.giverId))}. Uses: ${describeUses(record)}. ${state}`,
        ),
      );
    });
    const buttons = rows.map((row, at): Button[] => [
      ...(row.suspended && row.giverId === person.id
        ? [{ label: `Resume ${at + 1}`, action: `preapproval-resume:${handleOf(row)}` }]
        : []),
      ...(person.role === "owner" || row.giverId === person.id
        ? [{ label: `Revoke ${at + 1}`, action: `preapproval-revoke:${handleOf(row)}`, style: "danger" as const }]
        : []),
    ]);
    const more = all.length > MAX_SHOWN ? [`Those are the newest of ${all.length}. The console lists them all.`] : [];
    return {
      title: "Pre-approvals",
      lines: [...lines, ...more],
      verbatim: true,
      buttons: buttons.filter((row) => row.length > 0),
    };
  },
};

const onShown = (verb: string, act: (context: ChatContext, row: Row) => Promise<string>): Action => ({
  verb: `preapproval-${verb}`,
  async tap(context, handle) {
    await lockTeam(context.tx);
    const row = (await theirs(context)).find((each) => handleOf(each) === handle);
    if (!row) throw new Problem("missing", "That pre-approval has ended already.");
    const allowed = describePreapproval(toPreapprovalRecord(row, context.tx.now), await namesFor(context));
    return notice(`${await act(context, row)}: ${oneLine(allowed)}`);
  },
});

export const PREAPPROVAL_ACTIONS: Action[] = [
  onShown("revoke", ({ tx, person }, { id }) => revokePreapproval(tx, id, person).then(() => "Revoked")),
  onShown("resume", async ({ tx, person }, row) => {
    if (row.giverId !== person.id) throw new Problem("forbidden", "Only whoever gave it can resume it.");
    await givePreapproval(tx, toPreapprovalRecord(row, tx.now), asChooser(person));
    return "Resumed";
  }),
];
