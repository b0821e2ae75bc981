import { type Block, plainText } from "../markup/blocks.ts";
import { type Dialect, markdownChars, toMarkdown } from "../markup/markdown.ts";
import { parseMarkdown } from "../markup/parse.ts";
import { splitBlocks } from "../markup/split-blocks.ts";
import { type Content, defuse, summary } from "./render.ts";

const MARKDOWN_CHARS = 12_000;
/** Slack turns Markdown into blocks, at most 50 a message. Each heading, rule or table makes one and ends another. */
const BREAKS = 24;

/** Escapes only what Slack would read as its own syntax, so that ordinary text goes as it was written. */
const SLACK: Dialect = {
  text: (text) =>
    text
      .replace(/&(?=#?\w+;)/g, "&amp;")
      .replace(/<(?! )/g, "&lt;")
      .replace(/^([ \t]*)>/gm, "$1&gt;")
      .replace(/@(?=(?:channel|here|everyone)\b)/gi, "@\u2060"),
  code: defuse,
};

/** One message's worth of an answer. */
export interface Piece {
  markdown: string;
  /** The same words without markup. */
  plain: string;
}

/** Posts, streams and edits all send this same Markdown, so they look alike. */
export function splitAnswer(markdown: string): Piece[] {
  return splitBlocks(parseMarkdown(markdown), MARKDOWN_CHARS, size).map((blocks) => ({
    markdown: toMarkdown(blocks, SLACK),
    plain: blocks.map(words).join("\n"),
  }));
}

export const renderPiece = ({ markdown, plain }: Piece): Content => ({
  text: summary(plain) || "…",
  blocks: [{ type: "markdown", text: markdown }],
});

function size(block: Block): number {
  const breaks = block.kind === "heading" || block.kind === "rule" || block.kind === "table";
  return Math.max(markdownChars(block, SLACK), breaks ? MARKDOWN_CHARS / BREAKS : 0);
}

function words(block: Block): string {
  switch (block.kind) {
    case "paragraph":
    case "heading":
      return block.spans.map(({ text, href }) => (href && !href.includes(text) ? `${text} (${href})` : text)).join("");
    case "code":
      return block.text;
    case "table":
      return [block.header, ...block.rows].map((row) => row.map(plainText).join(" | ")).join("\n");
    case "rule":
      return "";
  }
}

const CLOSED_MARKUP = /`[^`]+`|\*\*[^*]+\*\*|\*[^*]+\*|~~[^~]+~~|!?\[[^[\]]*\](?:\([^()]*\)|(?= ))|\B_\B|^\s*\* | \* /g;
/** A last word that may yet become a link, a mention or an escape. */
const OPEN_WORD = /(?<!\S)(?:\(?(?:h|ht|htt|https?|w{1,3})|\S*(?:[@<&]|:\/?\/?|www\.)\S*)$/;
const OPEN_WORD_CHARS = 300;

/**
 * The part of a half-written answer that later text is unlikely to give another meaning. A stream can only grow, so it
 * is shown no more than this. Safety does not rest on it: whatever is shown has been through `splitAnswer`.
 */
export function settledPart(markdown: string): string {
  const lines = markdown.split("\n");
  const last = lines.pop() ?? "";
  // Until its divider is written, a table's header is ordinary text.
  if (lines.at(-1)?.startsWith("|") && !lines.at(-2)?.startsWith("|")) return lines.slice(0, -1).join("\n");
  const open = last.replace(CLOSED_MARKUP, (closed) => "x".repeat(closed.length)).search(/[*_`[|]|~~/);
  const closed = open < 0 ? last : last.slice(0, open);
  const settled = closed.slice(0, -OPEN_WORD_CHARS) + closed.slice(-OPEN_WORD_CHARS).replace(OPEN_WORD, "");
  return [...lines, /\p{L}/u.test(settled) ? settled : ""].join("\n");
}
