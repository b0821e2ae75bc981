import { getDefaults, Lexer, type Token, Tokenizer, type Tokens } from "marked";

const MAX_CHARS = 500_000;
const MAX_NESTING = 16;
/** marked may read this many characters, and the source this many times over. */
const FREE_CHARS = 500_000;
const MAX_READINGS = 12;

/** Throws when too much has been read. It counts work and not time, so the same source always gives the same tokens. */
type Charge = (chars: number) => void;

/** Leaves as ordinary text whatever marked would pass through as HTML, or drop. */
class CarefulTokenizer extends Tokenizer {
  readonly #charge: Charge;

  constructor(charge: Charge) {
    super();
    this.#charge = charge;
  }

  override html(): undefined {}
  override tag(): undefined {}
  override def(): undefined {}

  /** marked drops the excess cells of a long row, and pads a short one, which can square the size of the source. */
  override table(source: string): Tokens.Table | undefined {
    const raw = this.rules.block.table.exec(source)?.[0].trim();
    if (!raw) return undefined;
    this.#charge(raw.length);
    const countCells = (row: string): number => row.replace(/\\.|^\||\|$/g, "").split("|").length;
    const widths = raw.split("\n").map((row) => countCells(row.trim()));
    const [columns = 0] = widths;
    const regular = widths.every((width) => width <= columns) && widths.length * columns <= raw.length;
    return regular ? super.table(source) : undefined;
  }

  /** Each mark that opens and never closes is a search to the end of its paragraph. */
  override emStrong(source: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    const token = super.emStrong(source, masked, before);
    const insideWord = source.startsWith("_") && /\w/.test(before);
    if (!token && !insideWord && /^[*_]\S/.test(source)) this.#charge(source.length);
    return token;
  }

  override del(source: string, masked: string, before = ""): Tokens.Del | undefined {
    const token = super.del(source, masked, before);
    if (!token && /^~\S/.test(source)) this.#charge(source.length);
    return token;
  }
}

class BoundedLexer extends Lexer {
  readonly #charge: Charge;
  #nesting = 0;

  constructor(charge: Charge) {
    super({ ...getDefaults(), tokenizer: new CarefulTokenizer(charge) });
    this.#charge = charge;
  }

  override blockTokens<T extends Token[]>(source: string, tokens?: T, clipped?: boolean): T;
  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): Token[] {
    return this.#nested(source, () => super.blockTokens(source, tokens, clipped));
  }

  override inlineTokens(source: string, tokens?: Token[]): Token[] {
    return this.#nested(source, () => super.inlineTokens(source, tokens));
  }

  #nested(source: string, read: () => Token[]): Token[] {
    this.#charge(source.length);
    if (++this.#nesting > MAX_NESTING) throw new RangeError("The Markdown is nested too deeply");
    const tokens = read();
    this.#nesting--;
    return tokens;
  }
}

/** marked's tokens, or nothing for a source that is too long or too tangled to read as Markdown. */
export function lex(markdown: string): Token[] | undefined {
  if (markdown.length > MAX_CHARS) return undefined;
  let budget = FREE_CHARS + markdown.length * MAX_READINGS;
  const charge: Charge = (chars) => {
    budget -= chars;
    if (budget < 0) throw new RangeError("The Markdown takes too long to read");
  };
  try {
    return new BoundedLexer(charge).lex(markdown);
  } catch {
    return undefined;
  }
}
