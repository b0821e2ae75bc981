import { isolate } from "../../documents/isolate.ts";
import { charsetOf } from "../../documents/media-type.ts";
import { type ReadingOptions, readDocument } from "../../documents/read.ts";
import { cleanText } from "../../text/text.ts";
import type { FetchedFile } from "./fetch.ts";
import type extractPage from "./page-text.ts";

/** A page's title, readable text and links; a document's text; JSON and plain text as they are. */
export async function readFetched(file: FetchedFile, signal: AbortSignal, options?: ReadingOptions): Promise<string> {
  if (file.data.length === 0) return `${file.url} answered with no content.`;
  if (!isHtml(file)) return (await readDocument(file, signal, options)).text;
  const text = await isolate<typeof extractPage>(
    {
      module: "tools/web/page-text.js",
      input: { url: file.url, data: file.data, charset: charsetOf(file.mediaType) },
      doing: "Reading the page",
      advice: "Try a smaller page.",
    },
    signal,
  );
  return cleanText(text);
}

function isHtml({ mediaType, data }: FetchedFile): boolean {
  const head = Buffer.from(data.subarray(0, 256)).toString();
  if (mediaType.startsWith("application/octet-stream")) return /^\s*<(!doctype html|html)/i.test(head);
  return /^(text\/html|application\/xhtml\+xml)/i.test(mediaType) && !head.startsWith("%PDF-");
}
