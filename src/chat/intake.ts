import { cleanJson } from "../config/text.ts";
import { notice } from "../outbox/card.ts";
import { moveChat } from "../outbox/move-chat.ts";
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

/** What has arrived in one chat and is still being dealt with. */
interface Line {
  last: Promise<unknown>;
  /** Oldest first, without those that have begun or went with an earlier one. */
  waiting: Inbound[];
}

interface Routed {
  toast?: string;
  /** How many of those behind it went with it. */
  took?: number;
}

export function createIntake(services: Services): Intake {
  const lines = new Map<string, Line>();
  const menus = createMenus(services.messengers);

  async function take({ waiting }: Line, inbound: Inbound): Promise<{ toast?: string }> {
    if (waiting[0] !== inbound) return {};
    waiting.shift();
    // Once more alone, in case the fault lies with one of those behind it.
    const { toast, took = 0 } = await route(services, menus, inbound, waiting).catch((error: unknown) =>
      inbound.kind === "message" && waiting.length > 0 ? route(services, menus, inbound, []) : Promise.reject(error),
    );
    waiting.splice(0, took);
    return { toast };
  }

  return {
    menu: menus.entries,

    accept(raw) {
      const inbound = cleanJson(raw);
      const key = `${inbound.at.channel}:${inbound.at.chat}`;
      const line = lines.get(key) ?? { last: Promise.resolve(), waiting: [] };
      lines.set(key, line);
      line.waiting.push(inbound);
      // A failure also fails what queues behind it, so that the platform's redelivery keeps their order.
      const accepted = line.last.then(() => take(line, inbound));
      line.last = accepted;
      return accepted.finally(() => line.last === accepted && lines.delete(key));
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

async function route(services: Services, menus: Menus, inbound: Inbound, behind: readonly Inbound[]): Promise<Routed> {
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

  const known = await recognise(store.hot, inbound, store.now());
  if (inbound.kind === "message" && !inPrivate(inbound)) await endDialogueOfOthers(services, inbound);
  if (!known) return onStranger(services, inbound);
  if (inPrivate(inbound)) {
    menus.keepFor(known.person, inbound);
    // The news that they unblocked the bot can be lost, but whoever writes to it has.
    if (known.blocked) await store.transact((tx) => setBlocked(tx, at.channel, from.userId, false));
  }
  if (inbound.kind === "tap") return { toast: await onTap(services, known, inbound) };
  if (inbound.kind === "message") return { took: await onMessage(services, known, inbound, behind) };
  await onCommand(services, known, inbound);
  return {};
}
