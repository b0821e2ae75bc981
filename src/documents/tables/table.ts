import { clip, someOf } from "../../text/text.ts";
import { readColumns, type Value } from "./columns.ts";
import { type Field, type Grid, isFilled } from "./grid.ts";
import { countFilled, findHeader, isFigure } from "./header.ts";
import { parseNumber } from "./numbers.ts";
import type { RowsOptions } from "./options.ts";

export interface Table {
  columns: string[];
  /** Column by column, which a sandbox parses faster than rows. */
  values: Value[][];
  /** What whoever uses the rows should know, such as which were left out. */
  notes: string[];
}

const TOTAL =
  /^\s*((grand |sub-? ?)?totals?|totale|totaal|sum|summe|gesamt\p{L}*|suma|итого|всего)(?!\p{L})|\stotal:?\s*$/iu;

export function readTable(grid: Grid, options: RowsOptions): Table {
  const header = findHeader(grid, options.header);
  const { records, notes } = findRecords(grid.rows, header.row, header.columns.length);
  const columns = header.columns.map(({ name, index }) => ({
    name,
    fields: records.map((at) => grid.rows[at]?.[index]),
  }));
  const values = readColumns(
    columns,
    records.map((at) => at + 1),
    options,
    // Nothing parts the cells of a single column, so nothing says how its numbers are written.
    columns.length > 1 ? grid.delimiter : undefined,
  );
  return {
    columns: columns.map(({ name }) => name),
    values,
    notes,
  };
}

/** The rows under the header, without blank ones, the header again, totals and closing remarks. */
function findRecords(rows: Field[][], headerRow: number, width: number): { records: number[]; notes: string[] } {
  const header = rows[headerRow];
  const isHeader = (row: Field[]): boolean =>
    header?.every((name, index) => (name ?? "") === (row[index] ?? "")) ?? false;
  const isRemark = (row: Field[]): boolean => width > 1 && countFilled(row) === 1 && !row.some(isFigure);
  // Remarks stand apart from the table, or else they may be records with empty cells.
  const last = rows.findLastIndex((row) => row.some(isFilled) && !isRemark(row));
  const gap = rows.findIndex((row, at) => at > Math.max(last, headerRow + 1) && !row.some(isFilled));
  const end = gap < 0 ? rows.length : gap;

  const records: number[] = [];
  const leftOut: string[] = [];
  const doubtful: string[] = [];
  const sums = new RunningSums(rows, records);
  for (const [at, row] of rows.entries()) {
    const label = at > headerRow ? row.find(isFilled) : undefined;
    if (label === undefined || isHeader(row)) continue;
    const isCalledTotal = typeof label === "string" && TOTAL.test(label);
    const mayBeTotal = isCalledTotal || (at === last && isBareFigures(row, rows, records));
    if (at >= end || (mayBeTotal && sums.areIn(row))) {
      leftOut.push(describeRow(at, label));
      continue;
    }
    if (isCalledTotal) doubtful.push(describeRow(at, label));
    records.push(at);
  }
  const notes = [
    leftOut.length > 0 && `left out as totals or remarks: ${someOf(leftOut)}`,
    doubtful.length > 0 && `kept, since they are not the sum of the rows above, but may be totals: ${someOf(doubtful)}`,
  ];
  return { records, notes: notes.filter((note) => note !== false) };
}

/** A sum is often typed under its column with no label. It then leaves empty a column that every record fills. */
function isBareFigures(row: Field[], rows: Field[][], records: number[]): boolean {
  if (records.length < 2 || !row.filter(isFilled).every(isFigure)) return false;
  const first = rows[records[0] ?? 0] ?? [];
  return first.some((_, column) => !isFilled(row[column]) && records.every((at) => isFilled(rows[at]?.[column])));
}

const describeRow = (at: number, label: Field): string => `row ${at + 1} "${clip(String(label).trim(), 40)}"`;

/** Tells a row of totals from a customer called Total. It adds up only when asked, and each record only once. */
class RunningSums {
  readonly #rows: Field[][];
  readonly #records: number[];
  /** Two for each column, since the decimal mark is not known yet. */
  readonly #all: number[] = [];
  #atLastTotal: number[] = [];
  #added = 0;

  /** `records` may grow. */
  constructor(rows: Field[][], records: number[]) {
    this.#rows = rows;
    this.#records = records;
  }

  /** Whether most of a row's numbers are the sums of all records so far, or of those since the last total. */
  areIn(row: Field[]): boolean {
    for (const at of this.#records.slice(this.#added)) {
      for (const [index, worth] of (this.#rows[at] ?? []).flatMap(worthsOf).entries())
        this.#all[index] = (this.#all[index] ?? 0) + (worth ?? 0);
    }
    this.#added = this.#records.length;
    const matches = row.flatMap((field, column) => {
      const worths = worthsOf(field);
      if (!worths.some(Boolean)) return [];
      return worths.some((worth, way) => {
        const [sum = 0, before = 0] = [this.#all, this.#atLastTotal].map((sums) => sums[column * 2 + way]);
        return worth !== undefined && [sum, sum - before].some((total) => Math.abs(total - worth) < 0.011);
      });
    });
    const isTotal = matches.includes(true) && matches.filter(Boolean).length >= matches.length / 2;
    if (isTotal) this.#atLastTotal = [...this.#all];
    return isTotal;
  }
}

function worthsOf(field: Field): (number | undefined)[] {
  if (typeof field === "number") return [field, field];
  const parsed = parseNumber(String(field).trim());
  return [parsed?.["."], parsed?.[","]];
}
