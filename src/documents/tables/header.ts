import { columnName } from "../sheets/print.ts";
import { unreadable } from "../unreadable.ts";
import { parseDate } from "./dates.ts";
import { withoutApostrophe } from "./formulas.ts";
import { type Field, type Grid, isFilled } from "./grid.ts";
import { parseNumber } from "./numbers.ts";

/** The header is looked for among so many rows that hold something. */
const TOP_ROWS = 40;

export interface Header {
  /** Its last row, from 0. */
  row: number;
  /** One for each column that has a name or holds something. No two are alike. */
  columns: { name: string; index: number }[];
}

export const isFigure = (field: Field): boolean =>
  typeof field === "string" ? Boolean(parseNumber(field.trim()) ?? parseDate(field.trim())) : field !== undefined;

export const countFilled = (row: Field[] = []): number => row.filter(isFilled).length;

/** Finds the header under any titles and remarks, unless `given` names its row, from 1. With 0, there is none. */
export function findHeader({ rows, delimiter, ruleRow }: Grid, given?: number): Header {
  const row = given === undefined ? guessRow(rows, ruleRow) : given - 1;
  const width = rows.reduce(
    (most, fields, at) => (at < row ? most : Math.max(most, fields.findLastIndex(isFilled) + 1)),
    0,
  );
  const own = rows[row] ?? [];
  const long =
    delimiter && row >= 0
      ? rows.findIndex((fields, at) => at > row && fields.findLastIndex(isFilled) >= own.length)
      : -1;
  if (long >= 0) {
    throw unreadable(
      `has more cells in row ${long + 1} than its header in row ${row + 1} has names. A value may hold a "${delimiter}" without quotes. If the header is another row, pass {header: its number}.`,
    );
  }
  const names = namesOf(own, rows[row - 1] ?? [], width);
  const seen = new Set<string>();
  const columns = names.flatMap((label, index) => {
    if (!label && !rows.some((fields, at) => at > row && isFilled(fields[index]))) return [];
    const wanted = label ?? columnName(index);
    let name = wanted;
    for (let copy = 2; seen.has(name); copy++) name = `${wanted} ${copy}`;
    seen.add(name);
    return { name, index };
  });
  return { row, columns };
}

function guessRow(rows: Field[][], ruleRow?: number): number {
  const top: { at: number; fields: Field[]; filled: number; isLabels: boolean }[] = [];
  for (const [at, fields] of rows.entries()) {
    if (fields.some(isFilled)) top.push({ at, fields, filled: countFilled(fields), isLabels: !fields.some(isFigure) });
    if (top.length === TOP_ROWS) break;
  }
  const width = Math.max(...top.map(({ filled }) => filled));
  const [first, ...later] = top.filter(({ filled }) => filled > width / 2);
  if (!first) throw unreadable("has no rows.");

  // The first wide row may yet be a remark ("Period, March") or the upper half of a header. The true one is then the
  // last row of labels before the figures begin, and either names more columns or stands apart after a blank row.
  const better = later.find(({ at, filled, isLabels, fields }, index) => {
    if (!isLabels || later[index + 1]?.isLabels !== false) return false;
    const above = top.filter((row) => row.at < at);
    const isApart = countFilled(rows[at - 1]) === 0 && filled >= first.filled;
    const fillsGaps =
      above.every((row) => row.filled < width) &&
      fields.every((field, column) => isFilled(field) || isFilled(rows[at - 1]?.[column]));
    const repeatsMerged = at === first.at + 1 && filled === width && first.filled < width;
    const isTableAbove = first.isLabels && first.filled === width && later[0]?.isLabels === false;
    return !isTableAbove && (isApart || repeatsMerged || (fillsGaps && filled >= first.filled));
  });
  const { at, fields } = first.at + 1 === ruleRow ? first : (better ?? first);
  // Years and dates can be names. Amounts cannot.
  const isAmount = (field: Field): boolean =>
    isFigure(field) && !/^\d{1,4}$/.test(String(field).trim()) && !parseDate(String(field).trim());
  if (fields.some(isAmount) || fields.filter(isFilled).every(isFigure)) {
    throw unreadable(
      `seems to have no header: row ${at + 1} holds figures. Pass {header: the row's number}, or {header: 0} to name the columns A, B, C.`,
    );
  }
  return at;
}

/** The row above supplies a name that is missing, and tells apart those that repeat: "Q1 Cost" and "Q2 Cost". */
function namesOf(own: Field[], above: Field[], width: number): (string | undefined)[] {
  const labelOf = (field: Field): string | undefined =>
    withoutApostrophe(String(field ?? ""))
      .replace(/\s+/g, " ")
      .trim() || undefined;
  const labels = Array.from({ length: width }, (_, index) => labelOf(own[index]));
  const groups = countFilled(above) > 1 ? above.map(labelOf) : [];
  let group: string | undefined;
  return labels.map((label, index) => {
    group = groups[index] ?? group;
    if (!label) return groups[index];
    return group && labels.indexOf(label) !== labels.lastIndexOf(label) ? `${group} ${label}` : label;
  });
}
