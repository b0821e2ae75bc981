import { cleanJson } from "../config/text.ts";
import { notice } from "../outbox/card.ts";
import { moveChat } from "../outbox/post.ts";
import { COMMANDS } from "./commands/list.ts";
import type { Inbound, Intake } from "./messenger.ts";
import { onCommand } from "./on-command.ts";
import { onMessage } from "./on-message.ts";
import { onTap } from "./on-tap.ts";
import { handleOnce } from "./receipt.ts";
import { recognise } from "./recognise.ts";
import type { Services } from "./services.ts";
import { HOW_TO_JOIN, onStranger } from "./strangers.ts";

export function createIntake(services: Services): Intake {
  const lines = new Map<string, Promise<unknown>>();
  return {
    menu: COMMANDS.map(({ name, summary, ownersOnly = false }) => ({ name, summary, ownersOnly })),

    accept(inbound) {
      // A failure also fails what queues behind it, so that the platform's redelivery keeps their order.
      const line = `${inbound.at.channel}:${inbound.at.chat}`;
      const accepted = (lines.get(line) ?? Promise.resolve()).then(() => route(services, cleanJson(inbound)));
      lines.set(line, accepted);
      return accepted.finally(() => lines.get(line) === accepted && lines.delete(line));
    },

    async home(channel, from) {
      const known = await recognise(
        services.store.db,
        { from, at: { channel, chat: from.userId } },
        services.store.now(),
      );
      return notice(known ? `Hello, ${known.person.name}.` : HOW_TO_JOIN);
    },
  };
}

async function route(services: Services, inbound: Inbound): Promise<{ toast?: string }> {
  const { store } = services;
  const { at, from } = inbound;
  if (inbound.kind === "moved") {
    await handleOnce(store, inbound, (tx) => moveChat(tx, at.channel, at.chat, inbound.chat));
    return {};
  }
  if (inbound.kind === "blocked") {
    await store.db.identity.updateMany({
      where: { channel: at.channel, userId: from.userId },
      data: { blocked: inbound.blocked },
    });
    return {};
  }

  const known = await recognise(store.db, inbound, store.now());
  if (!known) return onStranger(services, inbound);
  if (inbound.kind === "tap") return { toast: await onTap(services, known, inbound) };
  await (inbound.kind === "command" ? onCommand(services, known, inbound) : onMessage(services, known, inbound));
  return {};
}
