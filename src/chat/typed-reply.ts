import { forgetAwaitedReplies } from "../decisions/awaited-reply.ts";
import { actionOfReply } from "../decisions/choose.ts";
import { Problem } from "../input/problem.ts";
import { notice } from "../outbox/card.ts";
import { cardTo, post } from "../outbox/post.ts";
import { findAction } from "./actions/list.ts";
import type { Message } from "./messenger.ts";
import { handleOnce } from "./receipt.ts";
import type { Recognised } from "./recognise.ts";
import type { Services } from "./services.ts";

/** A typed answer or reason. A reply to a card that is closed, or is not theirs, is an ordinary message after all. */
export async function completesAction(
  services: Services,
  { person, agent, awaited }: Recognised,
  inbound: Message,
): Promise<boolean> {
  const { at, from, said, repliesTo } = inbound;
  if (!said.text || said.edited || said.attachments.length > 0) return false;
  const card = repliesTo ? findAction((await actionOfReply(services.store.db, at, repliesTo)) ?? "") : undefined;
  const found = card ?? findAction(awaited ?? "");
  if (!found?.action.typed) return false;

  const thisThread = { ...at, thread: at.thread ?? "" };
  try {
    await handleOnce(services.store, inbound, async (tx) => {
      if (found !== card) await forgetAwaitedReplies(tx, person.id, thisThread);
      await found.action.typed?.({ tx, services, person, from, at, agentId: agent.id }, found.argument, said.text);
    });
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (found === card) return false;
    await handleOnce(services.store, inbound, async (tx) => {
      await forgetAwaitedReplies(tx, person.id, thisThread);
      await post(tx, cardTo(at, notice(error.message)));
    });
    return true;
  }
}
