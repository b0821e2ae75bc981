import { personLink } from "../../authority/chain.ts";
import type { Prisma } from "../../db/generated/client.ts";
import { forgetAwaitedReplies } from "../../decisions/awaited-reply.ts";
import { notice } from "../../outbox/card.ts";
import { cancelled, endRuns } from "../../runs/end.ts";
import type { ChatContext, Command } from "../command.ts";

/**
 * A Slack slash command never says which thread it was typed in, so without a thread it means the whole chat.
 * A private chat also covers what the person began from an account that they had before.
 */
function sessionsHere({ person, at }: ChatContext): Prisma.SessionWhereInput {
  const root = personLink(person.id);
  return { root, channel: at.channel, thread: at.thread, ...(at.person ? { audience: root } : { chat: at.chat }) };
}

export const newSession: Command = {
  name: "new",
  summary: "Start a fresh conversation",
  async run(context) {
    const { tx, person, at, agentId } = context;
    await tx.db.session.updateMany({
      where: { ...sessionsHere(context), agentId, current: true },
      data: { current: false },
    });
    await forgetAwaitedReplies(tx, person.id, at);
    return notice(`A new conversation with ${agentId} starts here.`);
  },
};

export const stop: Command = {
  name: "stop",
  summary: "Stop your work here, with its subtasks and cards",
  async run(context) {
    const { tx, services, person, at } = context;
    const stopped = await endRuns(
      tx,
      services,
      { kind: "chat", session: sessionsHere(context) },
      { ...cancelled(`Stopped by ${person.name}.`, { silent: true }), by: person.id },
    );
    await forgetAwaitedReplies(tx, person.id, at);
    return notice(stopped > 0 ? "Stopped." : "Nothing is running here.");
  },
};
