import type { Attachment } from "../../runs/transcript/said.ts";
import type { Content } from "./update.ts";

/** Models scale larger images down, so a larger download buys nothing. */
const PHOTO_PIXELS = 1600;
const UNREADABLE = ["story", "game", "invoice", "giveaway", "paid_media", "live_photo"] as const;
const RICH_CONTENT = ["summary", "label", "text", "expression", "alternative_text", "blocks", "items", "caption"];

/** The words of a message, with the addresses of its links spelled out. */
export function wordsOf(content: Content): string {
  if (content.rich_message) return richText(content.rich_message).trim();
  const text = content.text ?? content.caption ?? "";
  let words = "";
  let done = 0;
  for (const { url, offset, length } of content.entities ?? content.caption_entities ?? []) {
    if (!url || offset < done) continue;
    words += `${text.slice(done, offset + length)} (${url})`;
    done = offset + length;
  }
  return words + text.slice(done);
}

/** Goes by field and not by type, so that kinds of block added later still give up their text. */
function richText(node: unknown): string {
  if (typeof node === "string") return node;
  if (Array.isArray(node)) return node.map(richText).join("");
  if (typeof node !== "object" || node === null) return "";
  const fields = new Map<string, unknown>(Object.entries(node));
  const list = (value: unknown, separator: string, read = richText): string =>
    Array.isArray(value) ? value.map((item) => read(item)).join(separator) : richText(value);
  const parts = RICH_CONTENT.map((key) => list(fields.get(key), key === "blocks" || key === "items" ? "\n" : ""));
  parts.push(list(fields.get("cells"), "\n", (row) => list(row, " | ")));
  if (fields.has("url")) parts.push(`(${richText(fields.get("url"))})`);
  const type = richText(fields.get("type"));
  if (typeof fields.get(type) === "object") parts.unshift(`[${type}, not attached]`);
  return parts.filter(Boolean).join(" ");
}

/** Names what has neither words nor a file. `details` may have been written by anyone. */
export function describeOther(content: Content): { label: string; details?: string } | undefined {
  const { sticker, dice, location, venue, contact, poll, checklist } = content;
  const lines = (title: string, items: { text: string }[]): string =>
    [title, ...items.map((item) => `- ${item.text}`)].join("\n");
  if (sticker) return { label: sticker.emoji ? `[sticker ${sticker.emoji}]` : "[sticker]" };
  if (dice) return { label: `[${dice.emoji} rolled ${dice.value}]` };
  if (location) {
    const details = venue && `${venue.title}, ${venue.address}`;
    return { label: `[location ${location.latitude}, ${location.longitude}]`, details };
  }
  if (contact) {
    const details = [contact.first_name, contact.last_name, contact.phone_number].filter(Boolean).join(" ");
    return { label: "[contact]", details };
  }
  if (poll) return { label: "[poll]", details: lines(poll.question, poll.options) };
  if (checklist) return { label: "[checklist]", details: lines(checklist.title, checklist.tasks) };
  const kind = content.photo ? undefined : UNREADABLE.find((name) => content[name]);
  return kind && { label: `[${kind.replace("_", " ")}, which cannot be read here]` };
}

export function attachmentsOf({ photo, voice, audio, document, video, video_note }: Content): Attachment[] {
  const attach = (kind: Attachment["kind"], file: Content["document"], name: string, type?: string): Attachment[] =>
    file
      ? [
          {
            kind,
            ref: file.file_id,
            name: file.file_name ?? name,
            mediaType: file.mime_type ?? type,
            sizeBytes: file.file_size,
          },
        ]
      : [];
  const sizes = photo?.toSorted((a, b) => a.width - b.width) ?? [];
  const size = sizes.findLast(({ width, height }) => Math.max(width, height) <= PHOTO_PIXELS) ?? sizes[0];
  return [
    ...attach("photo", size, "photo.jpg", "image/jpeg"),
    ...attach("voice", voice, "voice.ogg", "audio/ogg"),
    // Unlike a voice note, an audio file could be anyone speaking.
    ...attach("voice", audio, "audio.mp3", "audio/mpeg").map((file) => ({ ...file, forwarded: true })),
    ...attach("document", document, "document"),
    ...attach("document", video ?? video_note, "video.mp4", "video/mp4"),
  ];
}
