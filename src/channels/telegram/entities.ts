import type { MessageEntity } from "grammy/types";
import type { Span } from "../markup/blocks.ts";

export const TEXT_CHARS = 4096;
/** Telegram silently drops the entities after these, and with them the addresses of links. */
const MAX_ENTITIES = 100;
/** A last "@" counts too, since the name may follow in another style. */
const MENTION = /((?<!\w)@(?:\w+|$))/;

/** Literal text with its styles beside it, so that nothing in it is ever read as markup. */
export interface Formatted {
  text: string;
  entities: MessageEntity[];
}

type Style = MessageEntity extends infer E ? (E extends unknown ? Omit<E, "offset" | "length"> : never) : never;

export const literal = (text: string): Formatted => ({ text, entities: [] });

export function styled({ text, entities }: Formatted, style: Style): Formatted {
  return { text, entities: text.trim() ? [{ ...style, offset: 0, length: text.length }, ...entities] : entities };
}

export function join(parts: Formatted[], separator = ""): Formatted {
  const whole = literal("");
  parts.forEach(({ text, entities }, index) => {
    if (index > 0) whole.text += separator;
    for (const entity of entities) whole.entities.push({ ...entity, offset: entity.offset + whole.text.length });
    whole.text += text;
  });
  return whole;
}

/** What a part uses of a message, by its length or by its entities, whichever runs out first. */
export function textSize({ text, entities }: Formatted): number {
  return Math.max(text.length + 2, Math.ceil((entities.length * TEXT_CHARS) / MAX_ENTITIES));
}

export const fromSpans = (spans: Span[]): Formatted => join(spans.map(fromSpan));

function fromSpan({ href, ...span }: Span): Formatted {
  if (href && isWebLink(href)) return styled(emphasised(span), { type: "text_link", url: href });
  const shown = href ? spelledOut(span.text, href) : span.text;
  if (span.code) return styled(literal(shown), { type: "code" });
  // Telegram notifies whoever is named in a message, unless the name is in code or in a link.
  const parts = shown.split(MENTION);
  return join(
    parts.map((text, i) => (i % 2 ? styled(literal(text), { type: "code" }) : emphasised({ ...span, text }))),
  );
}

function emphasised({ text, bold, italic, strike }: Span): Formatted {
  let part = literal(text);
  if (bold) part = styled(part, { type: "bold" });
  if (italic) part = styled(part, { type: "italic" });
  return strike ? styled(part, { type: "strikethrough" }) : part;
}

/** Telegram refuses a whole message over one link to a host without a dot, such as localhost. */
export function isWebLink(href: string): boolean {
  return href.startsWith("http") && new URL(href).hostname.includes(".");
}

export function spelledOut(label: string, href: string): string {
  const target = href.replace(/^(mailto|tel):/, "");
  return label.includes(target.replace(/\/$/, "")) ? label : `${label} (${target})`;
}
