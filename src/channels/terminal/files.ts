// Files that a chat's client fetches. Large ones take their turns with all the others.
import { personLink } from "../../authority/chain.ts";
import { readBytes } from "../../db/bytes.ts";
import { Prisma } from "../../db/generated/client.ts";
import type { Db } from "../../db/store.ts";
import { Problem } from "../../input/problem.ts";
import { inTurnIfLarge } from "../../queue/turns.ts";
import type { OwnChat } from "./channel.ts";
import { Content } from "./wire.ts";

export async function readFile(
  db: Db,
  { channel, chat }: OwnChat,
  id: string,
  signal: AbortSignal,
): Promise<{ mediaType: string; data: Uint8Array }> {
  const from = Prisma.sql`outbox WHERE (id, channel, chat) = (${BigInt(id)}, ${channel}, ${chat}) AND data IS NOT NULL`;
  const [row] = await db.$queryRaw<{ message: unknown; sizeBytes: number }[]>`
    SELECT message, length(data) AS "sizeBytes" FROM ${from}`;
  const content = Content.safeParse(row?.message).data;
  const file = content?.kind === "said" ? content.file : content?.kind === "file" ? content : undefined;
  const missing = new Problem("missing", `There is no file ${id} in this chat.`);
  if (!row || !file) throw missing;
  const data = await inTurnIfLarge({ run: { root: personLink(chat) }, signal })(row.sizeBytes, () =>
    readBytes(db, from),
  );
  if (!data) throw missing;
  return { mediaType: file.mediaType, data };
}
