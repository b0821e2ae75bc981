import { approvalKey } from "../../approvals/cards.ts";
import { personLink } from "../../authority/chain.ts";
import { Card, field, notice } from "../../outbox/card.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { type Command, privately } from "../command.ts";

const MAX_SHOWN = 10;

export const approvals: Command = {
  name: "approvals",
  summary: "What is waiting for an approval",
  personal: true,
  async run(context) {
    const { tx, person } = context;
    const open = { status: "pending" as const, expiresAt: { gt: tx.now } };
    const theirs = { OR: [{ approverId: person.id }, ...(person.role === "owner" ? [{ approverId: null }] : [])] };
    const toDecide = await tx.db.approval.findMany({
      where: { ...open, ...theirs },
      orderBy: { createdAt: "asc" },
      take: MAX_SHOWN,
    });
    const total = await tx.db.approval.count({ where: { ...open, ...theirs } });
    const asked = await tx.db.approval.findMany({
      where: { ...open, run: { root: personLink(person.id) }, id: { notIn: toDecide.map(({ id }) => id) } },
      orderBy: { createdAt: "asc" },
      take: MAX_SHOWN,
    });

    // Fresh copies, which will show the outcome as the first ones do.
    const to = privately(context);
    await post(tx, ...toDecide.map(({ id, card }) => ({ ...cardTo(to, Card.parse(card)), cardKey: approvalKey(id) })));
    const lines = [
      ...(total > MAX_SHOWN ? [`Those are the oldest ${MAX_SHOWN} of ${total} that wait for you.`] : []),
      ...asked.map(({ tool, approverId }) => field(tool, `your request, waiting for ${approverId ?? "an owner"}`)),
    ];
    if (lines.length > 0) return notice(...lines);
    return total > 0 ? [] : notice("Nothing is waiting for an approval.");
  },
};
