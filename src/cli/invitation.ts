import { setTimeout as sleep } from "node:timers/promises";
import type { Messenger } from "../chat/messenger.ts";
import type { Services } from "../chat/services.ts";
import { hasOwnerOnMessenger, INVITATION_HOURS, invite } from "../people/invitations.ts";

const PATIENCE_MS = 5000;

export interface OwnerInvitation {
  channel: string;
  /** A link, or the words to send. */
  join: string;
  validHours: number;
}

/** Shows one code on each messenger, unless an owner has joined already. A slow messenger holds up no other. */
export async function inviteOwner(
  { store, messengers }: Pick<Services, "store" | "messengers">,
  show: (invitation: OwnerInvitation) => void,
): Promise<void> {
  const ways = [...messengers.values()];
  if (ways.length === 0 || (await hasOwnerOnMessenger(store.db))) return;
  const code = await store.transact((tx) => invite(tx, { kind: "owner" }));
  await Promise.all(
    ways.map(async (messenger) =>
      show({ channel: messenger.name, join: await wayIn(messenger, code), validHours: INVITATION_HOURS.owner }),
    ),
  );
}

/** A link needs the bot's name, which only the messenger knows. The bare command works without it. */
function wayIn(messenger: Messenger, code: string): Promise<string> {
  const words = `send the bot: /start ${code}`;
  return Promise.race([messenger.invitation(code).catch(() => words), sleep(PATIENCE_MS, words, { ref: false })]);
}
