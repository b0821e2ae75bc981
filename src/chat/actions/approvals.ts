import { awaitReply } from "../../approvals/awaited-reply.ts";
import { approvalFor, decideApproval } from "../../approvals/decide.ts";
import { notice } from "../../outbox/card.ts";
import type { Action } from "../command.ts";

export const approve: Action = {
  verb: "approve",
  tap: ({ tx, person }, id) => decideApproval(tx, id, person, { approved: true }).then(() => "Approved."),
};

export const deny: Action = {
  verb: "deny",
  tap: ({ tx, person }, id) => decideApproval(tx, id, person, { approved: false }).then(() => "Denied."),
};

export const denyWithReason: Action = {
  verb: "deny-why",
  async tap({ tx, person, at }, id) {
    const { tool } = await approvalFor(tx.db, id, person, tx.now);
    await awaitReply(tx, person.id, at, `deny-why:${id}`);
    return notice(`Why not? Your next message denies ${tool} and goes to the agent as the reason.`);
  },
  async typed({ tx, person }, id, reason) {
    await decideApproval(tx, id, person, { approved: false, reason });
    return notice("Denied, with your reason.");
  },
};
