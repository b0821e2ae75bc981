import type { Inbound, Intake } from "../../chat/messenger.ts";
import { takeReceipt } from "../../chat/receipt.ts";
import type { Db, Store } from "../../db/store.ts";
import { hideSecrets } from "../../logins/secrets.ts";
import { storeBytes } from "../../outbox/post.ts";
import type { Attachment } from "../../runs/transcript/said.ts";
import { cleanJson } from "../../text/text.ts";
import type { OwnChat } from "./channel.ts";
import type { Accepted, OwnChannel, Saying, Tapping, Upload } from "./wire.ts";

const COMMAND = /^\/(\w{1,40})(?:\s+(.*))?$/s;

/** A person's chat. They get an identity there on first use, so that their cards reach it. */
export async function openChat(db: Db, channel: OwnChannel, personId: string): Promise<OwnChat> {
  const data = { channel, userId: personId, personId, watchedUntil: new Date(0) };
  await db.identity.createMany({ data, skipDuplicates: true });
  return { channel, chat: personId };
}

export async function say(store: Store, intake: Intake, at: OwnChat, saying: Saying): Promise<Accepted> {
  const { key, text, repliesTo } = saying;
  const files = [saying.file ?? [], saying.files ?? []].flat();
  // A line of the chat holds one file, so all but the last have lines of their own.
  const attachments: Attachment[] = [];
  for (const [index, file] of files.slice(0, -1).entries())
    attachments.push(attachmentOf(file, await keepOwnLine(store, at, { key: `${key}:${index}`, text: "", file })));
  const file = files.at(-1);
  const messageId = await keepOwnLine(store, at, { key, text, file });
  if (file) attachments.push(attachmentOf(file, messageId));
  const [, name, argument = ""] = (!file && COMMAND.exec(text)) || [];
  if (name) return intake.accept({ ...envelope(at, key), kind: "command", name: name.toLowerCase(), argument });

  return intake.accept({
    ...envelope(at, key),
    kind: "message",
    addressed: true,
    repliesTo: repliesTo && (await sentAs(store.db, at, repliesTo)),
    said: { messageId, text, quotes: [], attachments },
  });
}

export function tap(intake: Intake, at: OwnChat, { key, action, messageId }: Tapping): Promise<Accepted> {
  return intake.accept({ ...envelope(at, key), kind: "tap", action, messageId });
}

function envelope(at: OwnChat, key: string): Pick<Inbound, "key" | "from" | "at"> {
  return { key: `${at.chat}:${key}`, from: { userId: at.chat, name: at.chat }, at };
}

/** Stored before intake sees it, so that it precedes its answer. A repeat finds the row that the first try made. */
function keepOwnLine(store: Store, at: OwnChat, { key, text, file }: Saying): Promise<string> {
  const cardKey = `said:${at.channel}:${at.chat}:${key}`;
  return store.transact(async (tx) => {
    const select = { id: true };
    const kept = (await takeReceipt(tx, cardKey))
      ? null
      : await tx.db.outbound.findFirst({ where: { cardKey }, select });
    if (kept) return String(kept.id);
    const message = cleanJson({
      kind: "said",
      text: hideSecrets(text),
      file: file && { name: file.name, mediaType: file.mediaType },
    });
    tx.announce({ topic: "outbox", ...at });
    const data = { ...at, personId: at.chat, message, cardKey, status: "sent" } as const;
    const { id } = await tx.db.outbound.create({ data, select });
    if (file) await storeBytes(tx, id, Buffer.from(file.base64, "base64"));
    return String(id);
  });
}

/** The id by which intake knows the card that a client knows by its row. */
async function sentAs(db: Db, at: OwnChat, id: string): Promise<string | undefined> {
  const row = await db.outbound.findFirst({ where: { ...at, id: BigInt(id) }, select: { messageIds: true } });
  return row?.messageIds[0];
}

function attachmentOf({ name, mediaType, base64 }: Upload, ref: string): Attachment {
  const kind = /^image\/(png|jpeg|gif|webp)$/.test(mediaType) ? "photo" : "document";
  return { kind, ref, name, mediaType: mediaType || undefined, sizeBytes: Buffer.byteLength(base64, "base64") };
}
