import { MIB } from "../../input/bytes.ts";
import { someOf } from "../../text/text.ts";
import { namingFailures, readSheets } from "../extract.ts";
import { charsetOf } from "../media-type.ts";
import { decodePlain } from "../plain.ts";
import type { Document } from "../read.ts";
import type { Sheet } from "../sheets/cells.ts";
import { unreadable } from "../unreadable.ts";
import { gridOfCsv, gridOfSheet } from "./grid.ts";
import type { RowsOptions } from "./options.ts";
import { readTable, type Table } from "./table.ts";

/** As much as the reader of workbooks can parse within the memory that it is given. */
const MAX_SHEETS_XML_BYTES = 40 * MIB;

/** Runs in isolation; see `readRows`. */
export default function extractRows({
  document,
  options,
}: {
  document: Document;
  options: RowsOptions;
}): Promise<string> {
  return namingFailures(document, async () => {
    const sheets = await readSheets(document.data, MAX_SHEETS_XML_BYTES);
    const table = sheets ? tableOfSheet(sheets, options) : tableOfText(document, options);
    return JSON.stringify({ ...table, notes: table.notes.map((note) => `${document.name}: ${note}`) });
  });
}

function tableOfText({ data, mediaType }: Document, options: RowsOptions): Table {
  const { text, note } = decodePlain(data, charsetOf(mediaType));
  if (/^\s*(%PDF-|<[a-z?!]|\{\s*"|\[\s*[[{])/i.test(text))
    throw unreadable("is neither CSV nor a workbook. Read it with files.text.");
  const table = readTable(gridOfCsv(text), options);
  return note ? { ...table, notes: [note, ...table.notes] } : table;
}

function tableOfSheet(sheets: Sheet[], options: RowsOptions): Table {
  const sheet = chooseSheet(sheets, options.sheet);
  if (sheet.isCut) throw unreadable("is too large a workbook to read whole. Save the sheet as CSV and send that.");
  const table = readTable(gridOfSheet(sheet), options);
  const others = sheets.filter((other) => other !== sheet && other.rows.length > 0);
  if (options.sheet === undefined && others.length > 0)
    table.notes.push(`read the sheet "${sheet.name}". {sheet} picks another: ${namesOf(others)}`);
  if (sheet.hiddenRows.size > 0) table.notes.push(`its hidden rows are included: ${sheet.hiddenRows.size}`);
  const struckRows = sheet.rows.filter((cells) => cells?.some((cell) => cell?.value && cell.isStruck)).length;
  if (struckRows > 0) table.notes.push(`its rows with struck-out cells are included: ${struckRows}`);
  return table;
}

function chooseSheet(sheets: Sheet[], wanted: RowsOptions["sheet"]): Sheet {
  const plain = (name: unknown): string => String(name).trim().toLowerCase();
  const sheet =
    wanted === undefined
      ? (sheets.find(({ isHidden, rows }) => !isHidden && rows.length > 0) ?? sheets[0])
      : (sheets.find(({ name }) => plain(name) === plain(wanted)) ?? sheets[Number(wanted) - 1]);
  if (!sheet) throw unreadable(`has no sheet "${wanted}". Its sheets are ${namesOf(sheets)}.`);
  return sheet;
}

const namesOf = (sheets: Sheet[]): string =>
  someOf(
    sheets.map(({ name }) => `"${name}"`),
    30,
  );
