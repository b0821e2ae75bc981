// What Deputy and the clients of its own chats say to each other. A browser can import this.
import * as z from "zod";
import { Card } from "../../outbox/card.ts";

export const MAX_SENT_FILE_BYTES = 10 * 2 ** 20;
const MAX_FILES = 10;

/** The chats that Deputy keeps itself, where no messenger does. */
export const OwnChannel = z.enum(["terminal", "console"]);

/** A row's id or position, as text because it can outgrow a JSON number. */
export const Serial = z.string().regex(/^\d{1,18}$/, "expected digits");

const FileInfo = z.object({ name: z.string(), mediaType: z.string() });

export const Content = z.discriminatedUnion("kind", [
  /** The person's own line. */
  z.object({ kind: z.literal("said"), text: z.string(), file: FileInfo.optional() }),
  z.object({ kind: z.literal("answer"), markdown: z.string() }),
  z.object({ kind: z.literal("card"), card: Card }),
  FileInfo.extend({ kind: z.literal("file"), caption: z.string().optional() }),
]);

export const ChatMessage = z.object({
  /** A card that is redrawn comes again under the same id. */
  id: Serial,
  at: z.string(),
  /** The run whose progress this answer replaces. */
  runId: z.string().optional(),
  content: Content,
});

export const History = z.object({
  /** Newest first, with each card as it now stands. */
  messages: z.array(ChatMessage),
  /** The cursor of the page before. */
  next: Serial.nullable(),
  /** Where to follow from, so as to miss nothing and repeat nothing. */
  head: Serial,
});

export const ChatEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), cursor: Serial, redrawn: z.boolean(), message: ChatMessage }),
  /** An answer grew. A console that joins late is first sent the text so far, and a terminal only the rest. */
  z.object({ type: z.literal("text"), runId: z.string(), delta: z.string() }),
  /** The run turned to something else, and its text so far is void. */
  z.object({ type: z.literal("status"), runId: z.string(), status: z.string().optional() }),
  z.object({ type: z.literal("end"), runId: z.string() }),
  /** Sent first, on every change, and now and then. When `busy` is false, all work is done or parked and its messages have been sent. */
  z.object({ type: z.literal("state"), busy: z.boolean(), agent: z.string() }),
]);

/** Chosen by the client. Posting again under the same key does nothing more. */
const key = z.string().regex(/^[\w-]{1,64}$/, "expected 1 to 64 letters, digits, dashes or underscores");

const Upload = z.strictObject({
  name: z.string().min(1).max(255),
  mediaType: z.string().max(255).default(""),
  base64: z.base64().max(Math.ceil(MAX_SENT_FILE_BYTES / 3) * 4, "expected a file of at most 10 MiB"),
});

export const Saying = z
  .strictObject({
    key,
    /** A command if it begins with a slash and a name. */
    text: z.string().trim().max(100_000),
    /** The card that this answers. */
    repliesTo: Serial.optional(),
    file: Upload.optional(),
    /** Several in one message, of 10 MiB in all. */
    files: z.array(Upload).max(MAX_FILES).optional(),
  })
  .refine(({ text, file, files }) => text || file || files?.length, {
    path: ["text"],
    error: "expected some text, or a file",
  });

export const Tapping = z.strictObject({ key, messageId: Serial, action: z.string().max(64) });

export const Accepted = z.object({ toast: z.string().optional() });

export type OwnChannel = z.output<typeof OwnChannel>;
export type ChatMessage = z.output<typeof ChatMessage>;
export type History = z.output<typeof History>;
export type ChatEvent = z.output<typeof ChatEvent>;
export type Upload = z.output<typeof Upload>;
export type Saying = z.output<typeof Saying>;
export type Tapping = z.output<typeof Tapping>;
export type Accepted = z.output<typeof Accepted>;
