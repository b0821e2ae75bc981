import { truncate } from "../../documents/limits.ts";
import { type Reading, readDocument } from "../../documents/read.ts";
import { Problem } from "../../input/problem.ts";
import type { Part } from "../../models/model.ts";
import { inRecordingsTurn, inTurn } from "../../queue/turns.ts";
import type { MessageContext } from "../../runs/engine.ts";
import type { Attachment } from "../../runs/transcript/said.ts";
import { clip } from "../../text/text.ts";
import { keepFile, MAX_FILE_BYTES, workspaceOf } from "../../workspace/workspace.ts";
import type { Readers } from "./message.ts";
import { note, untrusted } from "./parts.ts";

const MAX_ATTACHMENTS = 10;
/** Shared by the documents of one message. */
const MAX_SHOWN_CHARS = 40_000;
const MAX_SHOWN_SCANS = 10;

interface Opened {
  parts: Part[];
  /** What the sender said in their own voice. */
  spoken?: string;
  /** Why it could not be read or kept, for the sender. */
  trouble?: string;
  unread?: boolean;
}

interface Opening extends MessageContext {
  readers: Readers;
  shownChars: number;
  maxImages: number;
}

/** One at a time, so that a message holds one file in memory. Throws only if the turn must be tried again. */
export async function openAttachments(
  readers: Readers,
  attachments: Attachment[],
  reading: MessageContext,
): Promise<Opened[]> {
  const taken = attachments.slice(0, MAX_ATTACHMENTS);
  const documents = Math.max(1, taken.filter(({ kind }) => kind === "document").length);
  const share = {
    shownChars: Math.floor(MAX_SHOWN_CHARS / documents),
    maxImages: Math.floor(MAX_SHOWN_SCANS / documents),
  };
  const opened: Opened[] = [];
  for (const attachment of taken) {
    const named = { ...attachment, name: clip(attachment.name, 200) };
    reading.showStatus(named.kind === "voice" ? "Listening" : `Reading ${named.name}`);
    const work = (): Promise<Opened> => open({ ...reading, readers, ...share }, named);
    const queued = named.kind === "voice" ? inRecordingsTurn : inTurn;
    const opening = queued(reading, named.sizeBytes ?? MAX_FILE_BYTES, work);
    opened.push(await opening.catch((error: unknown) => failed(error, reading)));
  }
  if (taken.length > 0) reading.showStatus(undefined);
  if (attachments.length > taken.length)
    opened.push(unread(`Only the first ${MAX_ATTACHMENTS} files of a message are read. Send the others again.`));
  return opened;
}

function failed(error: unknown, { signal }: MessageContext): Opened {
  signal.throwIfAborted();
  if (error instanceof Problem) return unread(error.message);
  throw error;
}

function unread(trouble: string): Opened {
  return {
    parts: [untrusted("A file that they attach could not be read, and they have been told", { why: trouble })],
    trouble,
    unread: true,
  };
}

async function open(opening: Opening, attachment: Attachment): Promise<Opened> {
  const { readers, run, signal, maxImages } = opening;
  const { name, kind, forwarded } = attachment;
  const channel = readers.channels.get(run.session.channel);
  if (!channel) throw new Problem("missing", `"${name}" cannot be fetched: ${run.session.channel} is not set up.`);
  const data = await channel.download(attachment, MAX_FILE_BYTES, signal);

  if (kind === "voice") {
    const text = await opening.payForTranscription((onPaid) => readers.transcribe({ name, data }, signal, onPaid));
    if (forwarded) return { parts: [untrusted("A recording that they pass on", { name, text: cut(opening, text) })] };
    return { parts: [note("They say, in a voice note:"), { type: "text", text }], spoken: text };
  }

  const { imageTypeOf, toImagePart } = await import("../../documents/image.ts");
  const imageType = imageTypeOf(data);
  if (!imageType && (kind === "photo" || attachment.mediaType?.match(/^image\/(?!svg)/)))
    throw new Problem(
      "invalid",
      `"${name}" is damaged, or is not a JPEG, PNG, GIF, WebP or HEIC image. Send it as one.`,
    );
  const file = { name, data, mediaType: imageType ?? attachment.mediaType ?? "application/octet-stream" };
  const content = await (imageType
    ? toImagePart(file, signal)
    : readDocument(file, signal, { maxImages, outlineTables: opening.canScript })
  ).catch((error: unknown) => {
    if (error instanceof Problem || signal.aborted) throw error;
    // A file that brings down its reader would do so at every attempt.
    readers.log.warn({ error, run: run.id }, "attachment_reader_failed");
    throw new Problem("invalid", `"${name}" could not be read. Save or export it again and resend it.`);
  });

  const { path, trouble } = await keep(opening, file);
  if ("type" in content) return { parts: [untrusted("An image that they attach", { path }), content], trouble };
  return { parts: documentParts(opening, { name, path }, content), trouble };
}

function documentParts(
  opening: Opening,
  file: { name: string; path?: string },
  { text, images, nextPage }: Reading,
): Part[] {
  const rest = file.path && text.length > opening.shownChars ? ", of which files_read gives the rest" : "";
  const way = file.path ? ` files_read with page ${nextPage} reads on.` : "";
  return [
    untrusted(`A document that they attach${rest}`, { ...file, text: cut(opening, text) }),
    ...images.flatMap(({ label, base64 }): Part[] => [
      untrusted("An image from that document", { label }),
      { type: "image", mediaType: "image/jpeg", base64 },
    ]),
    ...(nextPage ? [note(`Images of its pages from ${nextPage} on are not shown.${way}`)] : []),
  ];
}

const cut = ({ shownChars }: Opening, text: string): string => truncate(text, shownChars).toWellFormed();

/** A full workspace does not stop the file from being read this once. */
async function keep(
  { readers, run }: Opening,
  file: Parameters<typeof keepFile>[2],
): Promise<{ path?: string; trouble?: string }> {
  try {
    return { path: await readers.store.transact((tx) => keepFile(tx, workspaceOf(run), file)) };
  } catch (error) {
    if (error instanceof Problem) return { trouble: `I read "${file.name}" but could not keep it. ${error.message}` };
    throw error;
  }
}
