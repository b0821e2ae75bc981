import { read } from "@e965/xlsx";
import { MIB } from "../config/bytes.ts";
import { MAX_TEXT_CHARS } from "./limits.ts";
import { type Parts, packParts, viewPart } from "./parts.ts";
import { renderSheet } from "./sheet.ts";
import { unreadable } from "./unreadable.ts";

/** Of all sheets together: more than it takes to fill the text. */
const MAX_SHEETS_XML_BYTES = 12 * MIB;
const SHEET_PATH = /^xl\/worksheets\/[^/]+\.xml$/;
const CUT_NOTE = "[Cut here: the sheet goes on.]";
const CUT_ROW = `<row><c t="inlineStr"><is><t>${CUT_NOTE}</t></is></c></row>`;
const UNTYPED_FORMULA_CELL = /<((?:\w+:)?c)(?![^>]*\st=)(?=(?:\s[^>]*)?>\s*<(?:\w+:)?f[\s>/])/g;

/** Every sheet as CSV that starts at A1. Long sheets share the room, so that none crowds out another. */
export function readXlsx(parts: Parts): string {
  const book = read(packParts(prepareSheets(parts)), {
    dense: true,
    cellHTML: false,
    cellNF: true,
    sheetStubs: true,
    // The default short date follows the viewer's locale, which the file does not record.
    dateNF: "yyyy-mm-dd",
  });
  const sheets = book.SheetNames.map((name, index) => {
    const sheet = book.Sheets[name];
    if (!sheet) throw new Error("A sheet could not be parsed");
    const title = `## Sheet: ${name}${book.Workbook?.Sheets?.[index]?.Hidden ? " (hidden)" : ""}`;
    return { title, csv: renderSheet(sheet, MAX_TEXT_CHARS, book.Workbook?.WBProps?.date1904 ?? false) };
  });
  const sizes = sheets.map(({ csv }) => csv.length);
  if (sizes.every((size) => size === 0)) throw unreadable("has only empty sheets. Check that it was saved.");
  const maxChars = fairShare(sizes, MAX_TEXT_CHARS);
  return sheets.map(({ title, csv }) => `${title}\n${cutRows(csv, maxChars) || "[Empty]"}`).join("\n\n");
}

function cutRows(csv: string, maxChars: number): string {
  if (csv.length <= maxChars) return csv;
  const rowEnd = csv.lastIndexOf("\n", maxChars);
  return `${csv.slice(0, rowEnd > 0 ? rowEnd : maxChars)}\n${CUT_NOTE}`;
}

/** The largest size that each item may keep if all are to fit in `total`. */
function fairShare(sizes: number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return total;
}

function prepareSheets(parts: Parts): Parts {
  const sheets = Object.entries(parts).filter(([path]) => SHEET_PATH.test(path));
  const sizes = sheets.map(([, part]) => part.length);
  const maxBytes = fairShare(sizes, MAX_SHEETS_XML_BYTES);
  const prepared = sheets.map(([path, part]) => {
    // Without a type, the parser would read a formula that was never calculated as 0.
    const xml = dropLaterRows(viewPart(part), maxBytes).replace(UNTYPED_FORMULA_CELL, '<$1 t="n"');
    return [path, Buffer.from(xml)];
  });
  return { ...parts, ...Object.fromEntries(prepared) };
}

/** Keeps what follows the rows, where merged cells are listed. */
function dropLaterRows(xml: Buffer, maxBytes: number): string {
  const cut = xml.indexOf("row>", maxBytes) + "row>".length;
  const tail = xml.lastIndexOf("</", xml.lastIndexOf("sheetData>"));
  if (cut < maxBytes || cut >= tail) return xml.toString();
  const dropped = xml.subarray(cut, tail);
  const hasValues = dropped.includes("v>") || dropped.includes("is>");
  return xml.toString("utf8", 0, cut) + (hasValues ? CUT_ROW : "") + xml.toString("utf8", tail);
}
