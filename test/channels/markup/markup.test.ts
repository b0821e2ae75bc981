import fc from "fast-check";
import { Lexer, marked, type Token } from "marked";
import { describe, expect, it } from "vitest";
import { type Block, plainText } from "../../../src/channels/markup/blocks.ts";
import { cutText } from "../../../src/channels/markup/cut.ts";
import { type Dialect, markdownChars, toMarkdown } from "../../../src/channels/markup/markdown.ts";
import { parseMarkdown } from "../../../src/channels/markup/parse.ts";
import { splitBlocks } from "../../../src/channels/markup/split-blocks.ts";
import { splitCard } from "../../../src/channels/markup/split-card.ts";
import { code, type Line, OUTCOME_CHARS } from "../../../src/outbox/card.ts";
import { hostileMarkdown, longMarkdown, numberedWords } from "../../support/markdown.ts";

const SEEDED = { seed: 20270102, numRuns: 200 };
const COMMONMARK: Dialect = { text: (text) => text.replace(/[&<>]/g, "\\$&"), code: (text) => text };

const rewrite = (markdown: string): string => toMarkdown(parseMarkdown(markdown), COMMONMARK);
const split = (markdown: string, limit: number): string[] =>
  splitBlocks(parseMarkdown(markdown), limit, (block) => markdownChars(block, COMMONMARK)).map((piece) =>
    toMarkdown(piece, COMMONMARK),
  );

function textOf(block: Block): string {
  if (block.kind === "table") return [block.header, ...block.rows].flat().map(plainText).join(" ");
  if (block.kind === "code") return block.text;
  return block.kind === "rule" ? "" : plainText(block.spans);
}

describe("reading a model's Markdown", () => {
  it.each([
    ["HTML", '<tg-button data="x">**Go**</tg-button>', '<tg-button data="x">Go</tg-button>'],
    ["a comment", "<!-- note -->", "<!-- note -->"],
    ["a link that is not to the web", "[Ann](tg://user?id=1)", "Ann (tg://user?id=1)"],
    ["a footnote", "[^1]: source", "[^1]: source"],
    ["unfinished markup", "**half [written](http", "**half [written](http"],
    ["tildes that mean about", "~5~ or so", "~5~ or so"],
    ["a row with more cells than its header", "| a |\n|---|\n| b | c |", "| a |\n|---|\n| b | c |"],
    ["words after a fence", "```sh npm test\nok\n```", "sh npm test\nok"],
    ["a link's title", '[a](https://example.com "b")', "a (b)"],
  ])("keeps %s as text", (_, markdown, text) => {
    expect(parseMarkdown(markdown).map(textOf)).toEqual([text]);
  });

  it("turns an image into a link", () => {
    expect(rewrite("![chart](https://example.com/c.png?q=1)")).toBe("[chart](https://example.com/c.png?q=1)");
  });

  it("writes ordinary Markdown back unchanged", () => {
    const markdown = [
      "# Title",
      "Some **bold and *italic* text**, `code`, snake_case and [a link](https://example.com/).",
      "1. one\n   - [x] nested\n2. two",
      "> quoted\n>\n> again",
      "````md\n```\n````",
      "| a | b |\n| :-- | --: |\n| `x\\|y` | 2 |",
    ].join("\n\n");
    expect(rewrite(markdown)).toBe(markdown);
  });

  it.each([
    ">",
    "- ",
    "1. ",
    "[",
    "![",
    "*a ",
    "**_",
    "_a*",
    "a|b\n-|-\n1|2|3\n",
    "`a ``",
    "<a ",
    "> - a\nb\n",
    "|a",
    "a@",
    "~~a!",
    "[a](",
    "\u0301",
  ])("survives %j repeated to 50,000 characters", (unit) => {
    const pieces = split(`${unit.repeat(50_000 / unit.length)} END`, 4000);
    expect(pieces.at(-1)).toContain("END");
    expect(pieces.filter((piece) => piece.length > 4000)).toEqual([]);
  });

  it("loses no word, whatever surrounds it", () => {
    const count = (text: string): number => text.split("MARK").length;
    fc.assert(
      fc.property(hostileMarkdown, (markdown) => {
        expect(count(rewrite(markdown))).toBeGreaterThanOrEqual(count(markdown));
      }),
      SEEDED,
    );
  });

  it("never writes HTML, an image or an unsafe link, wherever it is split", () => {
    const unsafe = (token: Token): boolean =>
      ["html", "image", "def"].includes(token.type) ||
      (token.type === "link" && !/^(https?|mailto|tel):/.test(token.href));
    fc.assert(
      fc.property(hostileMarkdown, fc.integer({ min: 150, max: 1000 }), (markdown, limit) => {
        for (const piece of split(markdown, limit)) {
          expect(piece.length).toBeLessThanOrEqual(limit);
          expect(piece.isWellFormed()).toBe(true);
          void marked.walkTokens(Lexer.lex(piece), (token) => expect(unsafe(token), piece).toBe(false));
        }
      }),
      SEEDED,
    );
  });
});

describe("splitting", () => {
  it("keeps every word whole and in order, within the limit", () => {
    fc.assert(
      fc.property(longMarkdown(150), fc.integer({ min: 200, max: 2000 }), ({ markdown, words }, limit) => {
        const pieces = split(markdown, limit);
        expect(pieces.flatMap(numberedWords)).toEqual(words);
        for (const piece of pieces) expect(piece.length).toBeLessThanOrEqual(limit);
      }),
      { ...SEEDED, numRuns: 40 },
    );
  });

  it("reopens a code fence and repeats a table's header", () => {
    const fenced = split(`\`\`\`py\n${"print(1)\n".repeat(100)}\`\`\``, 200);
    const tables = split(`| name |\n|---|\n${"| row |\n".repeat(100)}`, 200);
    expect(Math.min(fenced.length, tables.length)).toBeGreaterThan(3);
    for (const piece of fenced) expect(piece).toMatch(/^```py\n(print\(1\)\n)+```$/);
    for (const piece of tables) expect(piece).toMatch(/^\| name \|\n\| --- \|(\n\| row \|)+$/);
  });

  it("cuts any text into well-formed parts that join to the original", () => {
    fc.assert(
      fc.property(fc.string({ unit: "binary", maxLength: 200 }), fc.integer({ min: 2, max: 40 }), (text, limit) => {
        const parts = cutText(text, limit);
        expect(parts.join("")).toBe(text);
        expect(parts.filter((part) => part.length > limit || !part.isWellFormed())).toEqual([]);
      }),
      SEEDED,
    );
  });

  it("keeps a grapheme whole", () => {
    expect(cutText("👩‍👩‍👧‍👦".repeat(3), 15)).toEqual(Array(3).fill("👩‍👩‍👧‍👦"));
  });

  it("splits a card without losing a character, in the same places once it has an outcome", () => {
    const text = (line: Line): string => (typeof line === "string" ? line : line.text);
    const size = (line: Line): number => text(line).length + 1;
    const buttons = [[{ label: "Approve", action: "approve:1" }]];
    fc.assert(
      fc.property(fc.array(fc.string({ unit: "grapheme", maxLength: 400, size: "max" }), { maxLength: 5 }), (texts) => {
        const card = { title: "Title", lines: texts.map(code), buttons };
        const pieces = splitCard(card, 400, size);
        expect(pieces.flatMap(({ lines }) => lines.map(text)).join("")).toBe(`Title${texts.join("")}`);
        expect(pieces.findIndex((piece) => piece.buttons)).toBe(pieces.length - 1);
        for (const { lines } of pieces) expect(lines.map(text).join("\n").length).toBeLessThan(400 - OUTCOME_CHARS);
        const decided = splitCard({ ...card, outcome: "Approved" }, 400, size);
        expect(decided.map(({ lines }) => lines)).toEqual(pieces.map(({ lines }) => lines));
      }),
      { ...SEEDED, numRuns: 50 },
    );
  });
});
