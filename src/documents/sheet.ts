import { type CellObject, type Range, utils, type WorkSheet } from "@e965/xlsx";

const MAX_BLANK_LINES = 3;

type Rows = (CellObject | undefined)[][];

/** CSV of what the cells show. Stops soon after `maxChars`. */
export function renderSheet(sheet: WorkSheet, maxChars: number): string {
  const rows: Rows = sheet["!data"] ?? [];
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
