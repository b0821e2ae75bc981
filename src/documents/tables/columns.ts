import { clip } from "../../text/text.ts";
import { unreadable } from "../unreadable.ts";
import { type DateOrder, parseDate, suspectYearFirst } from "./dates.ts";
import { withoutApostrophe } from "./formulas.ts";
import { type Field, isFilled } from "./grid.ts";
import { type DecimalMark, isCode, parseNumber } from "./numbers.ts";
import type { RowsOptions } from "./options.ts";

export type Value = string | number | boolean | null;

export interface Column {
  name: string;
  fields: Field[];
}

/** How a file writes numbers or dates. */
type Way = DecimalMark | DateOrder;
/** What a field is worth in each way that it can be read. */
type Readings = Partial<Record<Way, Value>> & { unit?: string };

interface Kind {
  noun: string;
  ways: Way[];
  option: "decimal" | "dates";
  parse(field: string | number | boolean, options: RowsOptions): Readings | undefined;
}

const KINDS: Kind[] = [
  {
    noun: "numbers",
    ways: [".", ","],
    option: "decimal",
    parse: (field) => (typeof field === "number" ? { ".": field, ",": field } : parseNumber(String(field))),
  },
  {
    noun: "dates",
    ways: ["dmy", "mdy", "ymd"],
    option: "dates",
    parse: (field, { dates }) => parseDate(String(field), dates),
  },
];

/** What people and programs write where a number or a date is missing. */
const MISSING = /^(\p{Sc}?\s*[-–—]+\s*\p{Sc}?|#?n\/?a|n\.a\.|null|none|nan|\\N)$/iu;
const MAX_SAMPLED_DATES = 1000;
const TRUTH = /^(true|false)$/i;

/** A column of numbers or dates, with the ways that fit all of it. */
interface Figures {
  kind: Kind;
  readings: (Readings | undefined)[];
  ways: [Way, ...Way[]];
  /** The first field that those ways read differently, or -1. */
  doubt: number;
}

/** Each column's values. `rowNumbers` says where in the file each record is. */
export function readColumns(
  columns: Column[],
  rowNumbers: number[],
  options: RowsOptions,
  delimiter?: string,
): Value[][] {
  function fault({ name, fields }: Column, at: number, why: string, ...fixes: string[]): Error {
    const ways = [...fixes, `{text: [${JSON.stringify(name)}]} to get it as text`].join(" or ");
    return unreadable(
      `has "${clip(String(fields[at]), 60)}" in row ${rowNumbers[at]} of the column "${name}", ${why}. Pass ${ways}.`,
    );
  }

  function findFigures(column: Column): Figures | undefined {
    const fields = column.fields.map((field) => (typeof field === "string" ? field.trim() : field));
    if (options.text?.includes(column.name) || fields.some(isCodeField)) return undefined;
    const isPresent = fields.map((field) => isFilled(field) && !(typeof field === "string" && MISSING.test(field)));
    const present = isPresent.filter(Boolean).length;
    for (const kind of KINDS) {
      const readings = parseAll((field) => kind.parse(field, options), fields, isPresent, present / 2);
      if (!readings) continue;
      const stray = readings.findIndex((reading, at) => !reading && isPresent[at]);
      if (stray >= 0) throw fault(column, stray, `which otherwise holds ${kind.noun}`);
      const unit = readings.find((reading) => reading?.unit)?.unit;
      // Beside 5%, a bare 5 could be five per cent or five hundred.
      const isForeign = (reading?: Readings): boolean =>
        reading !== undefined &&
        reading.unit !== unit &&
        (reading.unit !== undefined || (unit === "%" && reading["."] !== 0));
      const foreign = readings.findIndex(isForeign);
      if (foreign >= 0) throw fault(column, foreign, `which also holds amounts in ${unit}`);

      const misfits = kind.ways.map((way) => readings.findIndex((reading) => reading && reading[way] === undefined));
      const [way, ...others] = kind.ways.filter((_, index) => misfits[index] === -1);
      if (!way) throw fault(column, Math.max(...misfits), `whose earlier ${kind.noun} are written another way`);
      const doubt = readings.findIndex((reading) => others.some((other) => reading?.[other] !== reading?.[way]));
      return { kind, readings, ways: [way, ...others], doubt };
    }
    return undefined;
  }

  const found = columns.map(findFigures);
  const proven = new Set(found.flatMap((figures) => (figures?.ways.length === 1 ? figures.ways : [])));

  function chooseWay(column: Column, { kind, readings, ways, doubt }: Figures): Way {
    const [one] = ways;
    if (doubt < 0) return one;
    const [elsewhere, alsoElsewhere] = ways.filter((way) => proven.has(way));
    const way = ways.find((each) => each === options[kind.option]) ?? (alsoElsewhere ? undefined : elsewhere);
    if (way) return way;
    // Where commas part the cells, 1.234 is what it is to any program.
    if (!elsewhere && one === "." && delimiter === "," && String(column.fields[doubt]).includes(".")) return one;
    const meanings = new Set(ways.map((each) => readings[doubt]?.[each]));
    throw fault(
      column,
      doubt,
      `which could be ${[...meanings].join(" or ")}`,
      ...ways.map((each) => `{${kind.option}: "${each}"}`),
    );
  }

  function checkYearIsLast(column: Column, { readings }: Figures, order: DateOrder): void {
    const texts = column.fields.flatMap((field, at) => (readings[at] ? String(field).trim() : []));
    const yearFirst = suspectYearFirst([...new Set(texts)].slice(0, MAX_SAMPLED_DATES), order);
    if (!yearFirst) return;
    const at = readings.findIndex(Boolean);
    const why = `which could be ${readings[at]?.[order]} or ${yearFirst}`;
    throw fault(column, at, why, `{dates: "${order}"}`, `{dates: "ymd"}`);
  }

  return columns.map((column, index) => {
    const figures = found[index];
    if (!figures) return textsOf(column, options);
    const way = chooseWay(column, figures);
    if (!options.dates && (way === "dmy" || way === "mdy")) checkYearIsLast(column, figures, way);
    return figures.readings.map((reading) => reading?.[way] ?? null);
  });
}

const isCodeField = (field: Field): boolean => typeof field === "string" && isCode(field);

/** Nothing, unless more than half of those present can be read. */
function parseAll(
  parse: (field: NonNullable<Field>) => Readings | undefined,
  fields: Field[],
  isPresent: boolean[],
  half: number,
): Figures["readings"] | undefined {
  // Dates repeat, and are slow to read.
  const known = new Map<Field, Readings | undefined>();
  const readings: Figures["readings"] = [];
  let misses = 0;
  for (const [at, field] of fields.entries()) {
    const reading =
      field === undefined || !isPresent[at] ? undefined : known.has(field) ? known.get(field) : parse(field);
    if (known.size < 10_000) known.set(field, reading);
    if (!reading && isPresent[at] && ++misses >= half) return undefined;
    readings.push(reading);
  }
  return half > 0 ? readings : undefined;
}

function textsOf({ name, fields }: Column, options: RowsOptions): Value[] {
  const texts = fields.map((field) => (isFilled(field) ? withoutApostrophe(String(field).trim()) : null));
  const areTruths = !options.text?.includes(name) && texts.every((text) => text === null || TRUTH.test(text));
  return areTruths ? texts.map((text) => (text === null ? null : /^t/i.test(text))) : texts;
}
