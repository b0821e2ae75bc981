import { personLink } from "../../authority/chain.ts";
import type { Prisma } from "../../db/generated/client.ts";
import { forgetAwaitedReplies } from "../../decisions/awaited-reply.ts";
import { notice } from "../../outbox/card.ts";
import type { Address } from "../../outbox/channel.ts";
import { cancelled, endRuns } from "../../runs/end.ts";
import type { ChatContext, Command } from "../command.ts";

/** With no `thread`, it is the whole chat. */
const placeOf = ({ services, at }: ChatContext): Address =>
  services.messengers.get(at.channel)?.commandsLackThread ? at : { ...at, thread: at.thread ?? "" };

/** A private chat also covers what the person began from an account that they had before. */
function sessionsHere(context: ChatContext): Prisma.SessionWhereInput {
  const root = personLink(context.person.id);
  const { channel, chat, thread, person } = placeOf(context);
  return { root, channel, thread, ...(person ? { audience: root } : { chat }) };
}

export const newSession: Command = {
  name: "new",
  summary: "Start a fresh conversation",
  async run(context) {
    const { tx, person, agentId } = context;
    await tx.db.session.updateMany({
      where: { ...sessionsHere(context), agentId, current: true },
      data: { current: false },
    });
    await forgetAwaitedReplies(tx, person.id, placeOf(context));
    return notice(`A new conversation with ${agentId} starts here.`);
  },
};

export const stop: Command = {
  name: "stop",
  summary: "Stop your work here, with its subtasks and cards",
  async run(context) {
    const { tx, services, person } = context;
    const stopped = await endRuns(
      tx,
      services,
      { kind: "chat", session: sessionsHere(context) },
      { ...cancelled(`Stopped by ${person.name}.`, { silent: true }), by: person.id },
    );
    await forgetAwaitedReplies(tx, person.id, placeOf(context));
    return notice(stopped > 0 ? "Stopped." : "Nothing is running here.");
  },
};
