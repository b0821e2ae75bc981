import { buffer } from "node:stream/consumers";
import { type BookType, utils, type WorkSheet, write } from "@e965/xlsx";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import PdfDocument from "pdfkit";

export function makePdf(draw: (pdf: PDFKit.PDFDocument) => void, options?: PDFKit.PDFDocumentOptions): Promise<Buffer> {
  const pdf = new PdfDocument(options);
  draw(pdf);
  pdf.end();
  return buffer(pdf);
}

export function makeWorkbook(sheets: Record<string, WorkSheet>, bookType: BookType = "xlsx"): Buffer {
  const book = utils.book_new();
  for (const [name, sheet] of Object.entries(sheets)) utils.book_append_sheet(book, sheet, name);
  return write(book, { type: "buffer", bookType });
}

/** Rewrites one XML part of a DOCX or XLSX, to get what other programs write. */
export function editPart(archive: Uint8Array, path: string, edit: (xml: string) => string): Uint8Array {
  const parts = unzipSync(archive);
  return zipSync({ ...parts, [path]: strToU8(edit(strFromU8(parts[path] ?? new Uint8Array()))) }, { level: 1 });
}
