// Tables for scripts. A CSV file or a sheet becomes a grid, `header.ts` finds the table in it, and `columns.ts` reads
// each column as one kind of value. Whatever could be read two ways is an error that names the option which settles it.
import Papa from "papaparse";
import type { Cell, Sheet } from "../sheets/cells.ts";
import { cellName, printValue } from "../sheets/print.ts";
import { unreadable } from "../unreadable.ts";

/** Text is as it was typed, so it may still spell a number or a date. */
export type Field = string | number | boolean | undefined;

export interface Grid {
  /** From the first row on, blank ones included. */
  rows: Field[][];
  /** Of a CSV file. */
  delimiter?: string;
  /** The index of the first row that was Markdown's rule. */
  ruleRow?: number;
}

/** Where two fit equally, the earlier wins: a comma is often a decimal one. */
const DELIMITERS = ["\t", ";", "|", ","];
const SAMPLE_ROWS = 100;

const isFence = ([only = "", ...rest]: string[]): boolean => rest.length === 0 && /^`{3,}\w*$/.test(only.trim());

/** The line under the header of a table in Markdown. */
const isRule = (row: string[]): boolean =>
  row.length > 1 && row.some(isFilled) && row.every((cell) => /^(:?-{3,}:?)?$/.test(cell.trim()));

export const isFilled = (field: Field): boolean => (typeof field === "string" ? /\S/.test(field) : field !== undefined);

/** Only the rows that `keep` takes are held in memory. */
export function gridOfCsv(whole: string, keep: (row: Field[]) => boolean = () => true): Grid {
  const [hint = "", named] = /^"?sep=(.)"?\n/i.exec(whole) ?? [];
  const text = whole.slice(hint.length);
  const delimiter = named ?? chooseDelimiter(text);
  // People type a space after each comma, and then the parser would not know an opening quote.
  const tight = text.includes(`${delimiter} "`) ? dropSpacesBeforeQuotes(text, delimiter) : text;
  const rows: Field[][] = [];
  let number = 0;
  let ruleRow: number | undefined;
  Papa.parse<string[]>(tight, {
    delimiter,
    newline: "\n",
    // The fast mode begins by splitting the whole text into lines.
    fastMode: false,
    step({ data, errors }) {
      number++;
      if (errors.length > 0)
        throw unreadable(`has a quotation mark in row ${number} that is not closed where its cell ends.`);
      const isRuled = delimiter === "|" && isRule(data);
      if (isRuled) ruleRow ??= rows.length;
      // Blank and not dropped, so that rows keep their numbers.
      const row = isRuled || isFence(data) ? [] : data;
      // The parser's list has spare room, which would take more memory than a short row's cells. A copy has none.
      if (keep(row)) rows.push(row.slice());
    },
  });
  return { rows, delimiter, ruleRow };
}

/** The one that gives the most rows the same number of cells. The parser's own guess is misled by titles. */
function chooseDelimiter(text: string): string {
  const sample = text.slice(0, 200_000);
  const scores = DELIMITERS.map((delimiter) => {
    const { data } = Papa.parse<string[]>(dropSpacesBeforeQuotes(sample, delimiter), { delimiter, newline: "\n" });
    const widths = data.slice(0, SAMPLE_ROWS).flatMap((row) => (row.some(isFilled) ? row.length : []));
    const alike = (width: number): number => widths.filter((other) => other === width).length;
    return Math.max(0, ...widths.filter((width) => width > 1).map(alike));
  });
  const best = Math.max(...scores);
  return (best > 0 && DELIMITERS[scores.indexOf(best)]) || ",";
}

function dropSpacesBeforeQuotes(text: string, delimiter: string): string {
  const edge = `\\u{${delimiter.codePointAt(0)?.toString(16)}}`;
  return text.replace(new RegExp(`(?<=^|${edge}) *("[^"]*(?:""[^"]*)*")`, "gmu"), "$1");
}

export function gridOfSheet({ rows: cells, merges }: Sheet): Grid {
  const rows = Array.from(cells, (row, top) => Array.from(row ?? [], (cell, left) => fieldOf(cell, top, left)));
  // A label that spans rows belongs to each. A number does not, or it would be counted twice.
  for (const { top, left, bottom } of merges) {
    const label = rows[top]?.[left];
    for (const row of rows.slice(top + 1, bottom + 1))
      if (typeof label === "string" && row.some(isFilled)) row[left] = label;
  }
  return { rows };
}

function fieldOf(cell: Cell | undefined, row: number, column: number): Field {
  const value = cell?.value;
  if (!value) return undefined;
  if (value.kind === "not-calculated")
    throw unreadable(
      `has a formula in ${cellName(row, column)} without its result. Open and save it in a spreadsheet program.`,
    );
  if (value.kind === "boolean") return value.isTrue;
  if (value.kind !== "number") return printValue(value, undefined);
  return value.shown && /^0\d+$/.test(value.shown) ? value.shown : value.number;
}
