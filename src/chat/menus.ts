import type { Speaker } from "./command.ts";
import { COMMANDS } from "./commands/list.ts";
import type { Inbound, MenuEntry, Messenger } from "./messenger.ts";

export interface Menus {
  entries: MenuEntry[];
  /** In the background, gives an owner the whole menu, and takes it from someone who is an owner no more. */
  keepFor(person: Speaker, inbound: Inbound): void;
}

export function createMenus(messengers: ReadonlyMap<string, Messenger>): Menus {
  const entries = COMMANDS.map(({ name, summary, ownersOnly = false }) => ({ name, summary, ownersOnly }));
  const given = new Set<string>();
  return {
    entries,
    keepFor({ role }, inbound) {
      const { at, from } = inbound;
      const key = `${at.channel}:${from.userId}`;
      const isOwner = role === "owner";
      // An owner's command from a member may have come from a menu that an earlier process gave them.
      const stale =
        !isOwner &&
        inbound.kind === "command" &&
        entries.some(({ name, ownersOnly }) => ownersOnly && name === inbound.name);
      if (isOwner === given.has(key) && !stale) return;
      if (isOwner) given.add(key);
      else given.delete(key);
      void messengers.get(at.channel)?.showMenu?.(from.userId, isOwner ? entries : []);
    },
  };
}
