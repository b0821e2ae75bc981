// How values that are not text are typed into a text field. Where an empty field gives `null`, it clears the value.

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
