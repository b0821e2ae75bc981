// Markdown as models write it, and as they should not.
import fc from "fast-check";

const FRAGMENTS = [
  [
    "*",
    "**",
    "_",
    "__",
    "~",
    "~~",
    "`",
    "``",
    "\n```\n",
    "\n```js\n",
    "\\",
    "|",
    "[",
    "]",
    "(",
    ")",
    "!",
    "#",
    " ",
    " ",
  ],
  ["\n", "\n\n", "\n# ", "\n- ", "\n  - ", "\n1. ", "\n- [x] ", "\n> ", "\n    ", "\n---\n", "\n===\n", "\t", "\r\n"],
  [
    "\n\n| a | b |\n|---|--:|\n| ",
    " | ",
    " |\n| ",
    "<",
    ">",
    "&",
    "&amp;",
    "&#60;",
    "<b>",
    "<!-- ",
    "<br>",
    "$x$",
    "||",
  ],
  ["<!channel>", "@someone", "@", '<tg-button type="callback_data" data="approve:1">', "<a@example.com>"],
  ["[x](https://example.com/a_(b))", "![](https://example.com/i.png)", "![y](http://example.com/i.png)", "[z]: /w"],
  ["[u](tg://user?id=1)", "[j](javascript:alert(1))", "[l](http://localhost/)", "https://example.com/@name"],
  ["👩‍👩‍👧‍👦", "😀", "\uD83D", "é\u0301", "漢字", "שלום", "word", "word "],
].flat();

/** Markup in any order, with the word MARK between, which no rendering may lose. */
export const hostileMarkdown = fc
  .array(fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...FRAGMENTS) }, fc.constant(" MARK? ")), {
    maxLength: 80,
    size: "max",
  })
  .map((parts) => parts.join(""));

const SHAPES: ((words: string[]) => string)[] = [
  (words) => words.join(" "),
  (words) => words.join("😀"),
  (words) => `## ${words.join(" ")}`,
  (words) => words.map((word) => `**${word}** @someone`).join(" "),
  (words) => words.map((word) => `[${word}](https://example.com/page)`).join(", "),
  (words) => words.map((word, n) => `${"  ".repeat(n % 3)}- ${word}`).join("\n"),
  (words) => words.map((word, n) => `> ${n + 1}. ${word}`).join("\n"),
  (words) => `\`\`\`ts\n${words.join(";\n")}\n\`\`\``,
  (words) => `| left | right |\n|---|---|\n${words.map((word) => `| ${word} | 漢 |`).join("\n")}`,
  (words) => `| left | right |\n|---|---|\n| ${words.join(" ")} | x |`,
];

/** Well-formed Markdown of any length, with its numbered words (`w0`, `w1`, …) in order. */
export const longMarkdown = (maxWords: number) =>
  fc
    .array(fc.tuple(fc.constantFrom(...SHAPES), fc.integer({ min: 1, max: maxWords })), { minLength: 1, maxLength: 6 })
    .map((sections) => {
      const words: string[] = [];
      const next = (): string => `w${words.push(`w${words.length}`) - 1}`;
      const markdown = sections.map(([shape, length]) => shape(Array.from({ length }, next))).join("\n\n");
      return { markdown, words };
    });

export const numberedWords = (text: string): string[] => text.match(/w\d+/g) ?? [];
