import { getDefaults, Lexer, type Token, Tokenizer, type Tokens } from "marked";

const MAX_CHARS = 500_000;
const MAX_NESTING = 16;
/** How much text marked may read, counting each nested reading, as a multiple of the source. */
const MAX_READINGS = 24;

class TooTangled extends Error {}

/** Leaves as ordinary text whatever marked would pass through as HTML, or drop. */
class LosslessTokenizer extends Tokenizer {
  override html(): undefined {}
  override tag(): undefined {}
  override def(): undefined {}

  override table(source: string): Tokens.Table | undefined {
    const table = super.table(source);
    const countCells = (row: string): number =>
      row
        .trim()
        .replace(/\\.|^\||\|$/g, "")
        .split("|").length;
    return table?.raw.split("\n").every((row) => countCells(row) <= table.header.length) ? table : undefined;
  }
}

/** Counts work and not time, so that the same source always gives the same tokens. */
class BoundedLexer extends Lexer {
  #nesting = 0;
  #budget: number;

  constructor(sourceChars: number) {
    super({ ...getDefaults(), tokenizer: new LosslessTokenizer() });
    this.#budget = sourceChars * MAX_READINGS;
  }

  override blockTokens<T extends Token[]>(source: string, tokens?: T, clipped?: boolean): T;
  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): Token[] {
    return this.#bounded(source, () => super.blockTokens(source, tokens, clipped));
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    return this.#bounded(source, () => super.inlineTokens(source, tokens));
  }

  #bounded(source: string, read: () => Token[]): Token[] {
    this.#budget -= source.length;
    if (++this.#nesting > MAX_NESTING || this.#budget < 0) throw new TooTangled();
    const tokens = read();
    this.#nesting--;
    return tokens;
  }
}

/** marked's tokens, or nothing for a source that is too long or too deeply nested to read as Markdown. */
export function lex(markdown: string): Token[] | undefined {
  if (markdown.length > MAX_CHARS) return undefined;
  try {
    return new BoundedLexer(markdown.length).lex(markdown);
  } catch {
    return undefined;
  }
}
