import { Problem } from "../../input/problem.ts";
import { clip, withCommas } from "../../text/text.ts";
import { heading, paragraphs } from "../marks.ts";
import type { Sheet } from "../sheets/cells.ts";
import { printSheets } from "../sheets/print.ts";
import { type Grid, gridOfCsv, gridOfSheet, isFilled } from "./grid.ts";
import { findHeader } from "./header.ts";

const FIRST_ROWS = 5;
/** Enough to find the header in. */
const TOP_ROWS = 100;
const MAX_ROW_CHARS = 600;
const MAX_COLUMNS_CHARS = 4000;
/** A sheet with no more rows is shown whole. It often says what the others mean. */
const SMALL_SHEET_ROWS = 30;

const THE_REST =
  '[Only the first rows are shown. To use them all, call run_script with `await files.rows(path)`, adding `{sheet}` for one of several. It gives objects keyed by these columns, already parsed: amounts are numbers, dates "YYYY-MM-DD", empty cells null. files_read with offset 0 pages through the text.]';

/** A large table as its size, its columns and its first rows. Nothing, if no table is found in it. */
export function outlineTables(content: string | Sheet[]): string | undefined {
  try {
    return paragraphs([...(typeof content === "string" ? [outlineCsv(content)] : content.map(outlineSheet)), THE_REST]);
  } catch (error) {
    if (error instanceof Problem) return undefined;
    throw error;
  }
}

/** Below the top, a row is only counted, unless it is the first there to fill some column. */
function outlineCsv(text: string): string {
  const filledColumns = new Set<number>();
  let filledRows = 0;
  let moreRows = 0;
  const grid = gridOfCsv(text, (row) => {
    if (!row.some(isFilled)) return filledRows < TOP_ROWS;
    if (++filledRows <= TOP_ROWS) return true;
    const known = filledColumns.size;
    for (const [column, field] of row.entries()) if (isFilled(field)) filledColumns.add(column);
    if (filledColumns.size === known) moreRows++;
    return filledColumns.size > known;
  });
  return outline(grid, { moreRows });
}

function outlineSheet(sheet: Sheet): string {
  const title = heading(2, `Sheet: ${sheet.name}${sheet.isHidden ? " (hidden)" : ""}`);
  if (sheet.rows.length === 0 && !sheet.drawings) return `${title}\n[Empty]`;
  if (sheet.rows.length <= SMALL_SHEET_ROWS) return printSheets([sheet]);
  return `${title}\n${outline(gridOfSheet(sheet), sheet)}`;
}

function outline(grid: Grid, { isCut = false, moreRows = 0 }: { isCut?: boolean; moreRows?: number }): string {
  const { row, columns } = findHeader(grid);
  const body = grid.rows.slice(row + 1).filter((fields) => fields.some(isFilled));
  const titles = grid.rows.slice(0, row).flatMap((fields) => fields.filter(isFilled));
  const line = (fields: unknown[], maxChars = MAX_ROW_CHARS): string => clip(JSON.stringify(fields), maxChars);
  return [
    ...(titles.length > 0 ? [`Above the header: ${line(titles)}`] : []),
    `A table of ${isCut ? "more than " : ""}${withCommas(body.length + moreRows)} rows and ${columns.length} columns:`,
    line(
      columns.map(({ name }) => name),
      MAX_COLUMNS_CHARS,
    ),
    ...body.slice(0, FIRST_ROWS).map((fields) => line(columns.map(({ index }) => fields[index]))),
  ].join("\n");
}
