import Papa from "papaparse";
import { Problem } from "../../input/problem.ts";
import { ExactNumber, isObject, parseJson, printJson } from "../../text/json.ts";
import { withCommas } from "../../text/text.ts";
import { defuseCsv } from "./formulas.ts";

const MAX_CELL_CHARS = 32_767;
const MAX_CELLS = 2_000_000;
const MAX_COLUMN_WIDTH = 60;
const XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
/** A negative amount is spared, since a spreadsheet would leave it out of every sum as text. */
const LIKE_A_FORMULA = /^(?!-\d[\d.,]*%?$)[-+=@\t\r]/;

type Cell = string | number | boolean | null;

/** Runs in isolation; see `writeRows`. */
export default async function printRows({
  format,
  json,
}: {
  format: "csv" | "tsv" | "xlsx" | "json";
  json: string;
}): Promise<{ data: Uint8Array; mediaType?: string }> {
  const value = parseJson(json);
  if (format === "json") return { data: Buffer.from(printJson(value)) };
  const cells = cellsOf(value);
  if (format === "xlsx") return { data: await printWorkbook(cells), mediaType: XLSX };
  const csv = Papa.unparse(cells, { delimiter: format === "tsv" ? "\t" : ",", escapeFormulae: LIKE_A_FORMULA });
  // Without the mark, Excel reads UTF-8 as the old encoding of its country.
  return { data: defuseCsv(Buffer.from(`${/\P{ASCII}/u.test(csv) ? "\uFEFF" : ""}${csv}\r\n`)) };
}

/** From objects, whose keys become the header, or from lists, of which the first is the header. */
function cellsOf(rows: unknown): Cell[][] {
  if (Array.isArray(rows) && rows.every(Array.isArray)) return rows.map((row) => row.map(cellOf));
  if (!Array.isArray(rows) || !rows.every(isObject))
    throw new Problem("invalid", "Nothing was written: rows must be a list of objects, or a list of lists.");
  const names = [...new Set(rows.flatMap(Object.keys))];
  if (names.length * rows.length > MAX_CELLS)
    throw new Problem("too-large", `Nothing was written: a table can have ${withCommas(MAX_CELLS)} cells.`);
  return [names, ...rows.map((row) => names.map((name) => cellOf(Object.hasOwn(row, name) ? row[name] : null)))];
}

function cellOf(value: unknown): Cell {
  if (value instanceof ExactNumber) return value.literal;
  // A spreadsheet keeps 15 digits.
  if (typeof value === "number") return Number.isSafeInteger(value) && Math.abs(value) >= 1e15 ? String(value) : value;
  return value === null || typeof value === "string" || typeof value === "boolean" ? value : printJson(value);
}

/** Text is stored as text, which no spreadsheet program runs. */
async function printWorkbook(cells: Cell[][]): Promise<Uint8Array> {
  const long = cells.findIndex((row) => row.some((cell) => typeof cell === "string" && cell.length > MAX_CELL_CHARS));
  if (long >= 0) {
    const limit = `a workbook's cell holds ${withCommas(MAX_CELL_CHARS)} characters`;
    throw new Problem("too-large", `Nothing was written: ${limit}, and one in row ${long + 1} has more. Write CSV.`);
  }
  const { utils, write } = await import("@e965/xlsx");
  const sheet = utils.aoa_to_sheet(cells, { dense: true });
  const top = cells.slice(0, 100);
  sheet["!cols"] = cells[0]?.map((_, column) => ({
    wch: Math.min(MAX_COLUMN_WIDTH, 2 + Math.max(...top.map((row) => String(row[column] ?? "").length))),
  }));
  return write(utils.book_new(sheet, "Sheet1"), { type: "buffer", compression: true, bookSST: true });
}
