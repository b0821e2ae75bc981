// How values other than plain text are typed into a text field. Where an empty field gives `null`, that clears the value.
import { parseJson, printJson } from "../../../text/json.ts";

export interface Notation<V> {
  print: (value: NonNullable<V>) => string;
  /** Throws an error that tells the user what to type. */
  parse: (text: string) => V;
}

const linesOf = (text: string): string[] =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export const LINES: Notation<string[]> = { print: (lines) => lines.join("\n"), parse: linesOf };

export const OPTIONAL_LINES: Notation<string[] | null> = {
  ...LINES,
  parse: (text) => (text.trim() ? linesOf(text) : null),
};

export const OPTIONAL: Notation<string | null> = { print: String, parse: (text) => text.trim() || null };

/** What could be read in two ways, such as `200.000` or `1,5`, goes as it was typed, and the server names the mistake. */
export const NUMBER: Notation<number | null> = {
  print: String,
  parse(text) {
    const isPlain = /^\$?(0\.\d+|(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d\d?)?)$/.test(text.trim());
    return isPlain ? Number(text.replace(/[$,]/g, "")) : ((text || null) as never);
  },
};

export const json = <V>(): Notation<V> => ({
  print: (value) => (printJson(value) === "{}" ? "" : JSON.stringify(value, null, 2)),
  parse(text) {
    try {
      return parseJson(text.trim() || "{}") as V;
    } catch (cause) {
      throw new Error("This is not valid JSON. Check its quotes, commas and brackets.", { cause });
    }
  },
});

/** A name and its value on each line. */
export const pairs = <V extends string>(separator: ": " | "="): Notation<Record<string, V>> => ({
  print: (table) =>
    Object.entries(table)
      .map((pair) => pair.join(separator))
      .join("\n"),
  parse(text) {
    const mark = separator.trim();
    const entries = linesOf(text).map((line, index) => {
      const at = line.indexOf(mark);
      if (at < 1) throw new Error(`Line ${index + 1} needs a name, then "${mark}", then a value.`);
      return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
    });
    return Object.fromEntries(entries);
  },
});
