import { MIB } from "../config/bytes.ts";
import { Problem } from "../config/problem.ts";
import { cleanText, clip } from "../config/text.ts";
import type extract from "./extract.ts";
import { isolate } from "./isolate.ts";
import { MAX_DOCUMENT_BYTES } from "./limits.ts";

export interface Document {
  name: string;
  /** May carry a charset, as in a Content-Type header. */
  mediaType?: string;
  data: Uint8Array;
}

/** The text of a PDF, DOCX, XLSX, CSV or text file. Throws a `Problem` that says why one cannot be read. */
export async function readDocument(document: Document, signal: AbortSignal): Promise<string> {
  const { mediaType, data } = document;
  const name = clip(cleanText(document.name), 200);
  if (data.length > MAX_DOCUMENT_BYTES) {
    throw new Problem(
      "too-large",
      `"${name}" is over the limit of ${MAX_DOCUMENT_BYTES / MIB} MB for a document. Split it, or send only the part that matters.`,
    );
  }
  const text = await isolate<typeof extract>(
    {
      module: "documents/extract.js",
      input: { name, mediaType, data },
      doing: `Reading "${name}"`,
      advice: "Split it, or send only the part that matters.",
    },
    signal,
  );
  return cleanText(text);
}
