import { notice } from "../outbox/card.ts";
import { cardTo, post } from "../outbox/post.ts";
import { redeem } from "../people/invitations.ts";
import { inPrivate } from "./command.ts";
import type { Inbound } from "./messenger.ts";
import { answerOnce, takeReceipt } from "./receipt.ts";
import type { Services } from "./services.ts";

export const HOW_TO_JOIN = "I work only for people who have been invited. Ask one of my owners for an invitation.";

/** A stranger reaches no model. All they can do is redeem an invitation. */
export async function onStranger({ store, builtIns }: Services, inbound: Inbound): Promise<{ toast?: string }> {
  const { at, from } = inbound;
  if (inbound.kind === "tap") return { toast: HOW_TO_JOIN };

  if (inbound.kind === "command" && inbound.name === "start" && inbound.argument && !from.outsider) {
    await answerOnce(store, inbound, at, async (tx) => {
      const person = await redeem(tx, inbound.argument, { channel: at.channel, ...from }, builtIns);
      const role = person.role === "owner" ? "an owner, so approvals come to you" : "a member";
      await post(
        tx,
        cardTo(
          at,
          notice(
            `Welcome, ${person.name}. You are ${role}. Write to me as you would to a colleague; /help lists the commands.`,
          ),
        ),
      );
    });
    return {};
  }

  if (inPrivate(inbound) || (inbound.kind === "message" && inbound.addressed)) {
    await store.transact(async (tx) => {
      if (await takeReceipt(tx, `stranger:${at.channel}:${from.userId}`))
        await post(tx, cardTo(at, notice(HOW_TO_JOIN)));
    });
  }
  return {};
}
