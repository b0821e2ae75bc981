import type { MarkedToken, Token } from "marked";
import { type Block, type Cell, continuing, type Place, plainText, type Span } from "./blocks.ts";
import { lex } from "./lex.ts";

const MAX_LIST_DEPTH = 5;
const MAX_LINK_SPANS = 5;
const MAX_URL_CHARS = 2000;
const TOP: Place = { quoted: false, depth: 0 };
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00A0" };

type Style = Omit<Span, "text">;

/**
 * Reads a model's Markdown, finished or not, and never throws. HTML stays literal text, an image becomes a link,
 * and a link to anything but a web page, an email address or a phone number is spelled out instead.
 */
export function parseMarkdown(markdown: string): Block[] {
  const text = markdown.toWellFormed();
  const blocks = toBlocks(lex(text) ?? [], TOP);
  return blocks.length > 0 || text.trim() === "" ? blocks : [{ ...TOP, kind: "paragraph", spans: [{ text }] }];
}

/** Without extensions, marked makes only its own kinds of token. */
const known = (tokens: Token[]): MarkedToken[] => tokens as MarkedToken[];

function toBlocks(tokens: Token[], place: Place): Block[] {
  return known(tokens).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "checkbox":
        return [];
      case "hr":
        return [{ ...place, kind: "rule" }];
      case "code": {
        // Anything after the fence but the name of a language is content.
        const language = token.lang?.match(/^[\w+#.-]{1,32}$/)?.[0];
        const text = language ? token.text : [token.lang, token.text].filter(Boolean).join("\n");
        return text.trim() ? [{ ...place, kind: "code", text, ...(language && { language }) }] : [];
      }
      case "blockquote":
        return toBlocks(token.tokens, { ...place, quoted: true });
      case "list":
        return token.items.flatMap(({ tokens, checked }, index) => {
          const inside = { ...continuing(place), depth: Math.min(place.depth + 1, MAX_LIST_DEPTH) };
          const item = { ...(token.ordered && { number: Number(token.start) + index }), checked };
          const blocks = toBlocks(tokens, inside);
          const [first, ...rest] = blocks;
          if (first && !first.item) return [{ ...first, item }, ...rest];
          return [{ ...inside, item, kind: "paragraph", spans: [] }, ...blocks];
        });
      case "table": {
        const rows = token.rows.map((row) => row.map(toCell));
        return [{ ...place, kind: "table", align: token.align, header: token.header.map(toCell), rows }];
      }
      case "heading": {
        const spans = toSpans(token.tokens);
        return spans.length > 0 ? [{ ...place, kind: "heading", level: token.depth, spans }] : [];
      }
      default:
        return [{ ...place, kind: "paragraph", spans: toSpans(("tokens" in token && token.tokens) || [token]) }];
    }
  });
}

/** `<br>` is the only way to break a line in a cell, and models use it. */
function toCell({ tokens }: { tokens: Token[] }): Cell {
  return toSpans(tokens).map((span) => (span.code ? span : { ...span, text: span.text.replace(/<br ?\/?>/g, "\n") }));
}

function toSpans(tokens: Token[]): Span[] {
  const spans: Span[] = [];
  for (const span of styled(tokens, {})) {
    const last = spans.at(-1);
    if (last && sameStyle(last, span)) last.text += span.text;
    else if (span.text) spans.push(span);
  }
  return spans;
}

function sameStyle(a: Span, b: Span): boolean {
  return a.bold === b.bold && a.italic === b.italic && a.strike === b.strike && a.code === b.code && a.href === b.href;
}

function styled(tokens: Token[], style: Style): Span[] {
  return known(tokens).flatMap((token): Span[] => {
    switch (token.type) {
      case "checkbox":
        return [];
      case "strong":
        return styled(token.tokens, { ...style, bold: true });
      case "em":
        return styled(token.tokens, { ...style, italic: true });
      case "del":
        // A single tilde nearly always means "about".
        if (token.raw.startsWith("~~")) return styled(token.tokens, { ...style, strike: true });
        return [{ ...style, text: "~" }, ...styled(token.tokens, style), { ...style, text: "~" }];
      case "codespan":
        return [{ ...style, code: true, text: token.text }];
      case "br":
        return [{ ...style, text: "\n" }];
      case "link":
      case "image": {
        const target = decodeEntities(token.href);
        const href = safeUrl(target);
        const linked = href ? { ...style, href } : style;
        const bare = token.text.trim() === "" || token.text === token.href;
        const spans = bare ? [{ ...linked, text: target }] : styled(token.tokens, linked);
        // Every span carries the address, so many of them would multiply it.
        const label = spans.length > MAX_LINK_SPANS ? [{ ...linked, text: plainText(spans) }] : spans;
        const hidden = [!bare && !href && target, token.title].filter(Boolean).join(" ");
        return hidden ? [...label, { ...style, text: ` (${hidden})` }] : label;
      }
      case "escape":
      case "text":
        return [{ ...style, text: decodeEntities(token.text) }];
      default:
        return [{ ...style, text: token.raw }];
    }
  });
}

function decodeEntities(text: string): string {
  return text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}

/** The result holds nothing that could end a link in any platform's markup. */
function safeUrl(target: string): string | undefined {
  if (!/^(https?:\/\/|mailto:|tel:)/i.test(target) || !URL.canParse(target)) return undefined;
  const href = new URL(target).href.replace(/[ "()<>\\`|]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return href.length <= MAX_URL_CHARS ? href : undefined;
}
