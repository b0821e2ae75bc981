// A spreadsheet program runs a CSV cell that begins with = + - or @. An apostrophe before it makes it text.

import { asBuffer } from "../../input/bytes.ts";

export const isCsvName = (name: string): boolean => /\.(csv|tsv|tab)[\s.]*$/i.test(name);

/** Which of these parts the cells depends on the reader's country, so a cell may begin after any of them. */
const CELL_START = /(?<=^|^\xEF\xBB\xBF|^\uFEFF|[,;\t\r\n])("? *)(?=([-+=@])([^,;\t\r\n]*))/g;
const QUOTED_CELL = /(?<=^|^\xEF\xBB\xBF|^\uFEFF|[,;\t\r\n])"[^"]*(?:""[^"]*)*"/g;
/** A signed amount or a lone dash, with no name in it that could be called. */
const HARMLESS = /^[^A-Za-z(=+*/&^|!-]*([eE][-+]?\d+| [A-Z]{3})?"?$/;
const SUM_WITH_DECIMAL_COMMA = /^ *[-+][\d.]+,\d+ *[-+*/&^][\d+*/&^ -]*[a-z(]/i;

/** The same CSV file, in the same encoding, with no cell that would run. */
export function defuseCsv(data: Uint8Array): Uint8Array {
  const isBigEndian = data.length % 2 === 0 && data[0] === 0xfe && data[1] === 0xff;
  const bytes = isBigEndian ? Buffer.from(data).swap16() : asBuffer(data);
  // Any other encoding agrees with Latin-1 on the characters that matter here, and comes through it unchanged.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "latin1";
  const defused = Buffer.from(defuse(bytes.toString(encoding)), encoding);
  return isBigEndian ? defused.swap16() : defused;
}

/** A cell's text as it was before it was defused. */
export const withoutApostrophe = (text: string): string => text.replace(/^'(?=[-+=@])/, "");

function defuse(csv: string): string {
  const quoted = csv.matchAll(QUOTED_CELL);
  let cell = quoted.next().value;
  return csv.replace(CELL_START, (lead: string, _: string, sign: string, rest: string, at: number) => {
    while (cell && cell.index + cell[0].length <= at) cell = quoted.next().value;
    // Inside quotes this is prose, such as a list's next item, unless the reader splits the line another way.
    const isProse = cell !== undefined && cell.index < at && !/[\w.]\(|\|/.test(rest);
    const opensQuotes = cell?.index === at;
    const after = opensQuotes ? (cell?.[0] ?? "").slice(lead.length + 1) : rest;
    const isAmount = sign !== "@" && HARMLESS.test(after) && !SUM_WITH_DECIMAL_COMMA.test(csv.slice(at, at + 100));
    return sign !== "=" && (isProse || isAmount) ? lead : `${lead}'`;
  });
}
