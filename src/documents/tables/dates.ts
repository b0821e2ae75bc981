/** A date as ISO 8601 writes it, for each order of day, month and year in which it can be read. */
export type ParsedDate = Partial<Record<DateOrder, string>>;

export type DateOrder = "dmy" | "mdy" | "ymd";

const LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "ru"];
const TIME = /(?:T|,?\s+)(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?\s*(Z|UTC|[+-]\d\d:?\d\d)?$/i;
const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)$/;
const SHORT_YEAR_FIRST = /^(\d\d)([-/]|\.(?=\d\d\.\d\d))(\d\d?|\p{L}{3,})\2(\d\d?)$/u;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const DAY_THEN_NAME =
  /^(?:\p{L}+,? )?(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?(\p{L}{3,})\.?,?[-/ ]?(?:de )?(\d{4}|\d\d)$/u;
const NAME_THEN_DAY = /^(?:\p{L}+,? )?(\p{L}{3,})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4}|\d\d)$/u;
/** Where Excel draws the line for a year of two digits. */
const FIRST_YEAR_OF_1900S = 30;
/** A monthly series, misread as year first, still spans most of a year. So one of up to nine years is left in peace. */
const SCATTERED = 10;

let monthNames: string[][] | undefined;

/** A year of two digits is taken to come first only if `order` says so. */
export function parseDate(text: string, order?: DateOrder): ParsedDate | undefined {
  if (text.length > 60 || !/\d\d/.test(text)) return undefined;
  const clock = TIME.exec(text);
  const date = clock ? text.slice(0, clock.index) : text;
  const time = clock ? timeOf(clock) : "";
  const iso = (year?: string, month?: string | number, day?: string): string | undefined => {
    const stamp = dayOf(year, Number(month), Number(day));
    return stamp && stamp + time;
  };
  const either = (stamp: string | undefined): ParsedDate | undefined =>
    stamp ? { dmy: stamp, mdy: stamp, ymd: stamp } : undefined;

  let parts = YEAR_FIRST.exec(date) ?? (order === "ymd" ? SHORT_YEAR_FIRST.exec(date) : null);
  if (parts) return either(iso(parts[1], Number(parts[3]) || monthNamed(parts[3]), parts[4]));
  if ((parts = DAY_THEN_NAME.exec(date))) return either(iso(parts[3], monthNamed(parts[2]), parts[1]));
  if ((parts = NAME_THEN_DAY.exec(date))) return either(iso(parts[3], monthNamed(parts[1]), parts[2]));

  const [, first, mark, second, year] = YEAR_LAST.exec(date) ?? [];
  // 1.2.10 is a version.
  if (mark === "." && year?.length === 2 && date.length < "01.02.10".length) return undefined;
  // 26-03-14 may be ISO 8601 with its century left out. That is cause to ask, but does not make 31-04-26 a date.
  const ymd = /^\d\d-\d\d-\d\d$/.test(date) ? iso(first, second, year) : undefined;
  const parsed = { dmy: iso(year, second, first), mdy: iso(year, first, second), ymd };
  // Those who write dates with points put the day first.
  if (mark === "." && parsed.dmy) return { dmy: parsed.dmy };
  return (parsed.dmy ?? parsed.mdy) ? parsed : undefined;
}

/**
 * 26/03/14 nearly always has its year last. But a column that has it first is, when read that way, scattered over far
 * more time than it truly covers. Gives such a column's first date, year first.
 */
export function suspectYearFirst(texts: string[], order: DateOrder): string | undefined {
  if (!texts.every((text) => YEAR_LAST.test(text.replace(TIME, "")))) return undefined;
  const yearFirst = texts.map((text) => parseDate(text, "ymd")?.ymd ?? "");
  if (!yearFirst.every((date) => date.startsWith("20"))) return undefined;
  const yearLast = texts.map((text) => parseDate(text)?.[order] ?? "");
  return spanMs(yearLast) > spanMs(yearFirst) * SCATTERED ? yearFirst[0] : undefined;
}

function spanMs(dates: string[]): number {
  const times = dates.map((date) => Date.parse(date.slice(0, "2026-03-14".length)));
  return Math.max(...times) - Math.min(...times);
}

function dayOf(written: string | undefined, month: number, day: number): string | undefined {
  const century = Number(written) < FIRST_YEAR_OF_1900S ? "20" : "19";
  const year = written?.length === 2 ? century + written : written;
  const date = new Date(Date.UTC(Number(year), month - 1, day));
  return date.getUTCMonth() === month - 1 ? `${year}-${twoDigits(month)}-${twoDigits(day)}` : undefined;
}

function timeOf([, hour, minute, second = "00", half, zone = ""]: RegExpExecArray): string {
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  return `T${twoDigits(hours)}:${minute}:${second}${zone.replace(/utc/i, "Z")}`;
}

const twoDigits = (number: number): string => String(number).padStart(2, "0");

/** From 1, by its name or the start of it. */
function monthNamed(name = ""): number | undefined {
  monthNames ??= LANGUAGES.map((language) => {
    const format = new Intl.DateTimeFormat(language, { day: "numeric", month: "long", timeZone: "UTC" });
    const nameOf = (month: number): string | undefined =>
      format.formatToParts(Date.UTC(2000, month)).find(({ type }) => type === "month")?.value;
    return Array.from({ length: 12 }, (_, month) => nameOf(month)?.toLowerCase() ?? "");
  });
  const start = name.toLowerCase();
  for (const names of monthNames) {
    const [month, other] = names.flatMap((full, index) => (full.startsWith(start) ? index + 1 : []));
    if (month && !other) return month;
  }
  return undefined;
}
