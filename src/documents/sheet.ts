import { type CellObject, type Range, utils, type WorkSheet } from "@e965/xlsx";
import { format, isDateFormat } from "numfmt";

const MAX_BLANK_LINES = 3;
const DAYS_FROM_1900_TO_1904 = 1462;
/** Stands for the short date and time of the viewer's locale, which the file does not record. */
const LOCAL_DATE_TIME = "m/d/yy h:mm";

type Rows = (CellObject | undefined)[][];

/** CSV of what the cells show. Stops soon after `maxChars`. */
export function renderSheet(sheet: WorkSheet, maxChars: number, isFrom1904: boolean): string {
  const rows: Rows = sheet["!data"] ?? [];
  rows.forEach((cells) => cells.forEach((cell) => cell && completeFormat(cell, isFrom1904)));
  for (const merge of sheet["!merges"] ?? []) applyMerge(rows, merge);
  let csv = "";
  let lastRow = 0;
  for (let row = 1; row <= rows.length && csv.length <= maxChars; row++) {
    const texts = Array.from(rows[row - 1] ?? [], showCell);
    const width = texts.findLastIndex((text) => text !== "") + 1;
    if (width === 0) continue;
    const blanks = row - lastRow - 1;
    csv += blanks > MAX_BLANK_LINES ? `[Rows ${lastRow + 1} to ${row - 1} are empty.]\n` : "\n".repeat(blanks);
    csv += `${texts.slice(0, width).map(quote).join(",")}\n`;
    lastRow = row;
  }
  return csv.slice(0, -1);
}

/** The parser gives up on formats as common as `dd.mm.yyyy`, which would leave a date as a count of days. */
function completeFormat(cell: CellObject, isFrom1904: boolean): void {
  const { v: value, z: code, w: shown } = cell;
  if (typeof value !== "number" || typeof code !== "string" || cell.t !== "n") return;
  if (shown !== undefined && code !== LOCAL_DATE_TIME) return;
  const pattern = code === LOCAL_DATE_TIME ? "yyyy-mm-dd hh:mm" : code;
  const offset = isFrom1904 && isDateFormat(pattern) ? DAYS_FROM_1900_TO_1904 : 0;
  cell.w = format(pattern, value + offset, { throws: false, invalid: String(value) });
}

/** A label that spans rows is repeated in each. A number is not, or it would be counted twice. */
function applyMerge(rows: Rows, range: Range): void {
  const { s: start, e: end } = range;
  const first = rows[start.r]?.[start.c];
  const text = showCell(first);
  if (text === "") return;
  rows.slice(start.r, end.r + 1).forEach((cells, offset) => {
    cells.fill(undefined, start.c, end.c + 1);
    if (offset === 0) cells[start.c] = { t: "s", v: `${text} [merged ${utils.encode_range(range)}]` };
    else if (first?.t === "s") cells[start.c] = first;
  });
}

function showCell(cell: CellObject | undefined): string {
  if (!cell) return "";
  const notes = cell.c?.map(({ t }) => ` [note: ${t}]`).join("") ?? "";
  return `${showValue(cell)}${notes}`.trim();
}

function showValue({ t: type, v: value, w: shown, f: formula }: CellObject): string {
  if (type === "z") return formula ? `=${formula} [not calculated]` : "";
  // A barcode or account number would lose its digits to scientific notation.
  if (Number.isSafeInteger(value) && shown?.includes("E+")) return String(value);
  return shown ?? String(value ?? "");
}

function quote(text: string): string {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
