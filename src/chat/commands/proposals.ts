import { Card, notice } from "../../outbox/card.ts";
import { cardTo, post } from "../../outbox/post.ts";
import { proposalKey } from "../../proposals/cards.ts";
import { type Command, privately } from "../command.ts";

const MAX_SHOWN = 10;

export const proposals: Command = {
  name: "proposals",
  summary: "Proposed changes that wait for you",
  ownersOnly: true,
  personal: true,
  async run(context) {
    const { tx } = context;
    const where = { status: "pending" as const, expiresAt: { gt: tx.now } };
    const total = await tx.db.proposal.count({ where });
    const oldest = await tx.db.proposal.findMany({ where, orderBy: { createdAt: "asc" }, take: MAX_SHOWN });
    // Fresh copies, which will show the outcome as the first ones do.
    const to = privately(context);
    await post(tx, ...oldest.map(({ id, card }) => ({ ...cardTo(to, Card.parse(card)), cardKey: proposalKey(id) })));
    if (total === 0) return notice("No proposal is waiting.");
    return total > MAX_SHOWN ? notice(`Those are the oldest ${MAX_SHOWN} of ${total}.`) : [];
  },
};
