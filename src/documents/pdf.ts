import { fileURLToPath } from "node:url";
import { getDocument, type PDFPageProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { withCommas } from "../config/text.ts";
import { MAX_TEXT_CHARS, truncate } from "./limits.ts";
import { PASSWORD_PROTECTED, unreadable } from "./unreadable.ts";

const MAX_PAGES = 2000;
/** Short of the hard limit, because the pages read so far are worth more than a failure. */
const MAX_READING_MS = 15_000;

interface Annotation {
  fieldName?: string;
  fieldValue?: string | string[] | null;
  url?: string;
  contentsObj?: { str: string };
}

export async function readPdf(data: Uint8Array): Promise<string> {
  const pdf = await getDocument({
    data: new Uint8Array(data),
    // Without these character maps, much Chinese, Japanese and Korean text would be skipped.
    cMapUrl: folder("cmaps"),
    standardFontDataUrl: folder("standard_fonts"),
    isEvalSupported: false,
  }).promise.catch((error: unknown) => {
    throw error instanceof Error && error.name === "PasswordException" ? unreadable(PASSWORD_PROTECTED) : error;
  });
  const deadline = performance.now() + MAX_READING_MS;
  const pages: string[] = [];
  let chars = 0;
  while (pages.length < Math.min(pdf.numPages, MAX_PAGES) && chars < MAX_TEXT_CHARS && performance.now() < deadline) {
    const page = truncate(await readPageText(await pdf.getPage(pages.length + 1)));
    pages.push(page);
    chars += page.length;
  }
  if (chars === 0) {
    throw unreadable("has no text, so it is probably a scan. Send its pages as photos, or run OCR on it first.");
  }
  const shown = pages.map((page, index) => `[Page ${index + 1}]\n${page || "[No text: blank, or a picture.]"}`);
  if (pages.length < pdf.numPages) {
    shown.push(`[Cut here: the first ${withCommas(pages.length)} of ${withCommas(pdf.numPages)} pages are shown.]`);
  }
  return shown.join("\n\n");
}

function folder(name: string): string {
  return `${fileURLToPath(import.meta.resolve(`pdfjs-dist/${name}`))}/`;
}

async function readPageText(page: PDFPageProxy): Promise<string> {
  const { items } = await page.getTextContent();
  const text = items.map((item) => ("str" in item ? item.str + (item.hasEOL ? "\n" : "") : "")).join("");
  // What was typed into a form or a comment is not part of the page's text.
  const annotations: Annotation[] = await page.getAnnotations();
  const extras = annotations.flatMap(({ fieldName, fieldValue, url, contentsObj }) => {
    if (fieldValue?.length) return `[Form field] ${fieldName}: ${String(fieldValue)}`;
    if (url) return `[Link] ${url}`;
    return contentsObj?.str ? `[Comment] ${contentsObj.str}` : [];
  });
  page.cleanup();
  return [text, ...new Set(extras)].join("\n").trim();
}
