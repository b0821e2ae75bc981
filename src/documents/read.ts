// Files as the text that a person would see. `extract.ts` chooses the reader, in a process that `isolate.ts` starts and
// limits. `tables/` gives a table's rows to scripts.
import { MIB } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";
import { cleanJson, cleanText, clip } from "../text/text.ts";
import type extract from "./extract.ts";
import { isolate } from "./isolate.ts";
import { MAX_DOCUMENT_BYTES } from "./limits.ts";

export interface Document {
  name: string;
  /** May carry a charset, as in a Content-Type header. */
  mediaType?: string;
  data: Uint8Array;
}

export interface ReadingOptions {
  /** How many scanned pages and photos to give as images. None by default. */
  maxImages?: number;
  /** Where to begin in a PDF. That page is given as an image too. */
  firstPage?: number;
  /** A large table is given as its size, columns and first rows, for a reader who can have a script read the rest. */
  outlineTables?: boolean;
  /** A text file is given whole, with nothing added. */
  verbatim?: boolean;
}

export interface Reading {
  text: string;
  /** JPEGs of photos, and of pages whose text does not say enough. */
  images: { label: string; base64: string }[];
  /** The first such page for whose image there was no room. */
  nextPage?: number;
}

/** What a person would see in a file. Throws a `Problem` that says why one cannot be read. */
export async function readDocument(
  document: Document,
  signal: AbortSignal,
  options: ReadingOptions = {},
): Promise<Reading> {
  const { mediaType, data } = document;
  const name = clip(cleanText(document.name), 200);
  if (data.length > MAX_DOCUMENT_BYTES) {
    throw new Problem(
      "too-large",
      `"${name}" is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MB for a document. Split it, or send only the part that matters.`,
    );
  }
  const reading = await isolate<typeof extract>(
    {
      module: "documents/extract.js",
      input: { document: { name, mediaType, data }, options },
      doing: `Reading "${name}"`,
      advice: "Split it, or send only the part that matters.",
    },
    signal,
  );
  return cleanJson(reading);
}
