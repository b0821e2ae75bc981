/** A run of literal text in one style. `href` is always an http, https, mailto or tel URL. */
export interface Span {
  text: string;
  bold?: true;
  italic?: true;
  strike?: true;
  code?: true;
  href?: string;
}

/** Blocks form a flat list and each knows its own place, so an answer can be cut between any two. */
export interface Place {
  quoted: boolean;
  /** How many lists it is inside. */
  depth: number;
  /** Present on the first block of a list item. */
  item?: { number?: number; checked?: boolean };
}

export type Cell = Span[];

export type Block = Place &
  (
    | { kind: "paragraph"; spans: Span[] }
    | { kind: "heading"; level: number; spans: Span[] }
    | { kind: "code"; language?: string; text: string }
    | { kind: "table"; align: ("left" | "center" | "right" | null)[]; header: Cell[]; rows: Cell[][] }
    | { kind: "rule" }
  );

export type Table = Extract<Block, { kind: "table" }>;

export const plainText = (spans: Span[]): string => spans.map((span) => span.text).join("");

/** The length of the text and of the addresses behind it. */
export function sourceChars(spans: Span[]): number {
  return spans.reduce((sum, { text, href }) => sum + text.length + (href ? href.length + " ()".length : 0), 0);
}

/** The place of whatever follows a block within the same list item. */
export const continuing = ({ quoted, depth }: Place): Place => ({ quoted, depth });

/** A table as one paragraph of "heading: value" lines for each row, for when it cannot be drawn as a grid. */
export function asRecords(table: Table): Block[] {
  const labels = table.header.map((cell) => cell.map((span): Span => ({ ...span, bold: true })));
  // Long headings are given once, or repeating them could multiply the size of the answer.
  const repeat = table.rows.length > 0 && labels.every((label) => sourceChars(label) <= 60);
  const label = (column: number): Span[] =>
    repeat && labels[column]?.length ? [...labels[column], { text: ": " }] : [];
  return (repeat ? table.rows : [labels, ...table.rows]).map((row, index) => ({
    ...continuing(table),
    ...(index === 0 && table.item && { item: table.item }),
    kind: "paragraph",
    spans: row.flatMap((cell, column) => [...(column > 0 ? [{ text: "\n" }] : []), ...label(column), ...cell]),
  }));
}
