import type { Block, Cell, Span } from "./blocks.ts";

/** A platform's own escaping. */
export interface Dialect {
  /** Given text in which Markdown's punctuation is already escaped, except for `&`, `<` and `>`. */
  text(text: string): string;
  /** Given the inside of a code span or block. */
  code(text: string): string;
}

const MARKS = [
  ["strike", "~~"],
  ["bold", "**"],
  ["italic", "*"],
] as const;
const ALIGN = { left: ":--", center: ":-:", right: "--:" };

/** Writes blocks as Markdown in which the only markup is the blocks' own. */
export function toMarkdown(blocks: Block[], dialect: Dialect): string {
  /** The width of the marker of each list item that is open. */
  let open: number[] = [];
  return blocks
    .map((block, index) => {
      const previous = blocks[index - 1];
      const together = previous?.quoted === block.quoted;
      open = together ? open.slice(0, block.item ? block.depth - 1 : block.depth) : [];
      const margin = (block.quoted ? "> " : "") + " ".repeat(open.reduce((sum, width) => sum + width, 0));
      const bullet = block.item ? `${block.item.number === undefined ? "-" : `${block.item.number}.`} ` : "";
      const box = block.item?.checked === undefined ? "" : block.item.checked ? "[x] " : "[ ] ";
      if (bullet) open.push(bullet.length);

      const tight = together && block.item && previous.item && previous.kind === "paragraph";
      const gap = !previous ? "" : tight ? "\n" : together && block.quoted ? "\n>\n" : "\n\n";
      const lines = body(block, dialect).replaceAll("\n", `\n${margin}${" ".repeat(bullet.length)}`);
      return gap + margin + bullet + (block.kind === "paragraph" ? box : "") + lines;
    })
    .join("");
}

/** The most that a block adds to `toMarkdown`, whatever comes before it. */
export function markdownChars(block: Block, dialect: Dialect): number {
  const markdown = toMarkdown([block], dialect);
  const widestMarker = "999999999. ".length;
  return markdown.length + 3 + markdown.split("\n").length * block.depth * widestMarker;
}

function body(block: Block, dialect: Dialect): string {
  switch (block.kind) {
    case "paragraph":
      return inline(block.spans, dialect)
        .trim()
        .replace(/^[ \t]+/gm, "");
    case "heading":
      return `${"#".repeat(block.level)} ${oneLine(block.spans, dialect).replace(/(?<= )#(?=#*$)/, "\\#")}`;
    case "code": {
      const fence = backticks(block.text, 3);
      return `${fence}${block.language ?? ""}\n${dialect.code(block.text.replace(/\n$/, ""))}\n${fence}`;
    }
    case "table": {
      const cell = (spans: Cell): string => oneLine(spans, dialect).replace(/\\.|\|/g, (s) => (s === "|" ? "\\|" : s));
      const divider = block.align.map((align) => (align ? ALIGN[align] : "---"));
      const rows = [block.header.map(cell), divider, ...block.rows.map((row) => row.map(cell))];
      return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
    }
    case "rule":
      return "___";
  }
}

const oneLine = (spans: Span[], dialect: Dialect): string => inline(spans, dialect).replaceAll("\n", " ").trim();

/** Wraps each run of spans that share a mark once, with its outer spaces outside, where Markdown needs them. */
function inline(spans: Span[], dialect: Dialect, level = 0): string {
  const mark = MARKS[level];
  if (!mark) return joinInert(spans.map((span) => leaf(span, dialect)));
  const [style, delimiter] = mark;
  const runs: Span[][] = [];
  for (const span of spans) {
    const run = runs.at(-1);
    if (run && run[0]?.[style] === span[style]) run.push(span);
    else runs.push([span]);
  }
  return joinInert(
    runs.map((run) => {
      const inner = inline(run, dialect, level + 1);
      const core = inner.trim();
      return run[0]?.[style] && core ? inner.replace(core, () => delimiter + core + delimiter) : inner;
    }),
  );
}

/** A "!" just before a link would make it an image. Only a link begins with a bracket that is not escaped. */
function joinInert(parts: string[]): string {
  const written = parts.filter(Boolean);
  return written
    .map((part, index) => (written[index + 1]?.startsWith("[") ? part.replace(/!$/, "\\!") : part))
    .join("");
}

function leaf({ text, code, href }: Span, dialect: Dialect): string {
  const shown = code ? codeSpan(text, dialect) : dialect.text(escapeMarkdown(text));
  return href ? `[${shown}](${href})` : shown;
}

function codeSpan(text: string, dialect: Dialect): string {
  const fence = backticks(text, 1);
  const pad = /^[` ]|[` ]$/.test(text) && text.trim() ? " " : "";
  return fence + pad + dialect.code(text) + pad + fence;
}

function escapeMarkdown(text: string): string {
  return text
    .replace(/[\\`*[\]~|]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&")
    .replace(/^([ \t]*)([#+=-])/gm, "$1\\$2")
    .replace(/^([ \t]*\d+)([.)])(?!\S)/gm, "$1\\$2");
}

function backticks(text: string, atLeast: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), atLeast));
}
