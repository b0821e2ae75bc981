import type { Messenger } from "../../chat/messenger.ts";
import { readBytes } from "../../db/bytes.ts";
import { Prisma } from "../../db/generated/client.ts";
import type { Db } from "../../db/store.ts";
import { newId } from "../../input/ids.ts";
import { Problem } from "../../input/problem.ts";
import type { Channel, Preview } from "../../outbox/channel.ts";
import { OwnChannel } from "./wire.ts";

/** One person's chat on one of Deputy's own channels. Their id there is their id in Deputy. */
export interface OwnChat {
  channel: OwnChannel;
  chat: string;
}

/** Each follower hears progress for itself, on whichever gateway it is connected to. */
const NO_PREVIEW: Preview = { intervalMs: 60_000, show: async () => {}, clear: async () => {} };

type KeptChannel = Channel & Pick<Messenger, "download">;

/** They are no messengers: nobody joins through them, and they have no connection to lose. */
export function ownChannels(db: Db): Map<string, KeptChannel> {
  return new Map(OwnChannel.options.map((name) => [name, createOwnChannel(name, db)]));
}

/** The outbox is this channel's history, and clients read it from there. So a message is sent once it is stored. */
function createOwnChannel(name: OwnChannel, db: Db): KeptChannel {
  return {
    name,
    async *send() {
      yield { messageId: newId() };
    },
    edit: async () => {},
    preview: () => NO_PREVIEW,

    async download({ ref, name: fileName }, maxBytes) {
      const data = await readBytes(db, Prisma.sql`outbox WHERE id = ${BigInt(ref)} AND data IS NOT NULL`);
      if (!data) throw new Problem("missing", `${fileName} is no longer stored. Send it again.`);
      if (data.length > maxBytes) throw new Problem("too-large", `${fileName} is over ${maxBytes} bytes.`);
      return data;
    },
  };
}
