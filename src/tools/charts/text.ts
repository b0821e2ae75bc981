const NARROW = /[ iljtfrI.,:;'|!()/-]/;
const WIDE = /[\u1100-\u11FF\u2E80-\uD7FF\uF900-\uFAFF\uFF00-\uFF60\u{10000}-\u{10FFFF}MWmw@%ЖШЩЮМжшщю—…]/u;
/** What XML forbids, and what would break a line. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}\s]+/gu;

/** An estimate for DejaVu Sans that errs on the wide side. */
export function widthInEms(text: string): number {
  let width = 0;
  for (const char of text)
    width += WIDE.test(char) ? 1.02 : NARROW.test(char) ? 0.39 : /\p{Lu}/u.test(char) ? 0.75 : 0.64;
  return width;
}

/** Lines of at most `maxEms`, broken between words where possible. What is left out is marked by an ellipsis. */
export function wrap(text: string, maxEms: number, maxLines = Number.POSITIVE_INFINITY): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of text
    .replace(UNPRINTABLE, " ")
    .trim()
    .split(/(?<=[ /-])/)) {
    for (const piece of widthInEms(word) > maxEms ? (word.match(/\P{M}\p{M}*/gu) ?? []) : [word]) {
      if (widthInEms((line + piece).trim()) > maxEms) {
        lines.push(line.trim());
        line = "";
      }
      line += piece;
    }
  }
  lines.push(line.trim());
  if (lines.length > maxLines) lines.splice(maxLines - 1, lines.length, `${lines[maxLines - 1]}…`);
  return lines.map(keepDirection);
}

/** The renderer lays every line out left to right, which would misplace the numbers in a right-to-left one. */
function keepDirection(line: string): string {
  return /^\P{L}*[\p{sc=Arabic}\p{sc=Hebrew}]/u.test(line) ? `\u202B${line}\u202C` : line;
}

export function formatNumber(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  if (size >= 1e7) return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 4 });
  return value.toLocaleString("en-US", size < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
}
