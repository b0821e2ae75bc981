import { cleanJson } from "../config/text.ts";
import { notice } from "../outbox/card.ts";
import { moveChat } from "../outbox/post.ts";
import { myArea } from "./area.ts";
import { setBlocked } from "./blocking.ts";
import { inPrivate } from "./command.ts";
import { endDialogueOfOthers } from "./groups/addressing.ts";
import { createMenus, type Menus } from "./menus.ts";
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
  const menus = createMenus(services.messengers);
  return {
    menu: menus.entries,

    accept(inbound) {
      // A failure also fails what queues behind it, so that the platform's redelivery keeps their order.
      const line = `${inbound.at.channel}:${inbound.at.chat}`;
      const accepted = (lines.get(line) ?? Promise.resolve()).then(() => route(services, menus, cleanJson(inbound)));
      lines.set(line, accepted);
      return accepted.finally(() => lines.get(line) === accepted && lines.delete(line));
    },

    async home(channel, from) {
      const known = await recognise(
        services.store.db,
        { from, at: { channel, chat: from.userId } },
        services.store.now(),
      );
      return known ? myArea(services, { personId: known.person.id, agentId: known.agent.id }) : notice(HOW_TO_JOIN);
    },
  };
}

async function route(services: Services, menus: Menus, inbound: Inbound): Promise<{ toast?: string }> {
  const { store } = services;
  const { at, from } = inbound;
  if (inbound.kind === "moved") {
    await handleOnce(store, inbound, (tx) => moveChat(tx, at.channel, at.chat, inbound.chat));
    return {};
  }
  if (inbound.kind === "blocked") {
    await handleOnce(store, inbound, (tx) => setBlocked(tx, at.channel, from.userId, inbound.blocked));
    return {};
  }

  const known = await recognise(store.db, inbound, store.now());
  if (inbound.kind === "message" && !inPrivate(inbound)) await endDialogueOfOthers(services, inbound);
  if (!known) return onStranger(services, inbound);
  if (inPrivate(inbound)) {
    menus.keepFor(known.person, inbound);
    // The news that they unblocked the bot can be lost, but whoever writes to it has.
    if (known.blocked) await store.transact((tx) => setBlocked(tx, at.channel, from.userId, false));
  }
  if (inbound.kind === "tap") return { toast: await onTap(services, known, inbound) };
  await (inbound.kind === "command" ? onCommand(services, known, inbound) : onMessage(services, known, inbound));
  return {};
}
