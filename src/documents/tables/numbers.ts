/** What a text is worth if its decimal mark is a point, and if it is a comma. One may be missing. */
export interface ParsedNumber {
  "."?: number;
  ","?: number;
  /** A currency's sign or code, or "%". */
  unit?: string;
}

export type DecimalMark = "." | ",";

const PLAIN = /^-?(?:0|[1-9]\d{0,11})(?:\.\d{1,2})?$/;
const CURRENCY = String.raw`[A-Z]{0,2}\p{Sc}|${Intl.supportedValuesOf("currency").join("|")}|kr\.?|zł|Kč|руб\.?`;
const SIGN = "[-+−–]?";
const AMOUNT = new RegExp(
  String.raw`^(${SIGN})\s*(?:(\p{Sc}|(?:${CURRENCY})(?<=\p{Sc})|(?:${CURRENCY})(?=\s))\s*)?(${SIGN})(\(?)([\d.,](?:[\d.,'’\s]*\d)?)([eE][-+]?\d+)?(\)?)\s*(%|${CURRENCY})?(-?)$`,
  "u",
);
/** Thousands in threes, or in the Indian way. */
const DIGITS = {
  ".": /^(\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  ",": /^(\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+)(?:,(\d+))?$/,
};

/** Digits that a number would change: a leading zero, a telephone's plus, or more than a double holds. */
export const isCode = (text: string): boolean => /^(0\d+|\+\d{7,}|-?\d{16,})$/.test(text);

export function parseNumber(text: string): ParsedNumber | undefined {
  if (PLAIN.test(text)) return text.includes(".") ? { ".": Number(text) } : { ".": Number(text), ",": Number(text) };
  const bare = /^\((.*)\)$/.exec(text)?.[1];
  const match = text.length < 50 ? AMOUNT.exec(bare ?? text) : null;
  if (!match) return undefined;
  const [, before = "", prefix, after = "", open, digits = "", exponent = "", close, suffix, trailing = ""] = match;
  // "12E4" is far more often a code than a number.
  if (Boolean(open) !== Boolean(close) || (/^e\d/i.test(exponent) && /^\d+$/.test(digits))) return undefined;
  const isNegative = bare !== undefined || Boolean(open) || /[-−–]/.test(before + after + trailing);
  const power = Number(exponent.slice(1)) - (suffix === "%" ? 2 : 0);

  function worth(mark: DecimalMark): number | undefined {
    const [, whole, fraction = "0"] = DIGITS[mark].exec(digits) ?? [];
    if (whole === undefined) return undefined;
    const number = Number(`${isNegative ? "-" : ""}${whole.replace(/\D/g, "")}.${fraction}e${power}`);
    return Number.isFinite(number) ? number : undefined;
  }
  const parsed = { ".": worth("."), ",": worth(","), unit: prefix ?? suffix };
  return (parsed["."] ?? parsed[","]) === undefined ? undefined : parsed;
}
