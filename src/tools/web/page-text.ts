import { DomUtils, parseDocument } from "htmlparser2";
import { renderHtml } from "../../documents/html.ts";
import { truncate } from "../../documents/limits.ts";
import { MIB } from "../../input/bytes.ts";
import { decodeText } from "../../text/decode.ts";
import { clip } from "../../text/text.ts";

const MAX_HTML_CHARS = 5 * MIB;
const MAX_OTHER_LINKS = 40;
const MAX_LINK_CHARS = 500;
const MAIN = ["main", "[role=main]"];
const UNSEEN = ["head", "title", "script", "style", "noscript", "template", "svg", "iframe", "select", "[hidden]"];
const FURNITURE = ["nav", "[role=navigation]", "body > footer", "[role=contentinfo]", "[role=dialog]", "dialog"];

interface Page {
  url: string;
  data: Uint8Array;
  charset?: string;
}

/** Runs in isolation; see `readFetched`. */
export default function extractPage({ url, data, charset }: Page): string {
  // Cut only once decoded: half a character would make the whole page invalid UTF-8.
  const whole = decodeText(data, charset);
  const html = whole.slice(0, MAX_HTML_CHARS);
  const tags = DomUtils.getElementsByTagName((name) => ["title", "base", "a"].includes(name), parseDocument(html));
  const title = tags.find(({ name }) => name === "title");
  const base = absolute(tags.find(({ name }) => name === "base")?.attribs.href ?? url, url) ?? url;

  const linked = new Set<string | undefined>([undefined]);
  const resolveLink = (href: string): string | undefined => {
    const link = href.startsWith("#") ? undefined : absolute(href, base);
    linked.add(link);
    return link;
  };
  const text =
    renderHtml(html, { only: MAIN, skip: [...UNSEEN, ...FURNITURE], resolveLink }) ||
    renderHtml(html, { skip: UNSEEN, resolveLink });

  const otherLinks: string[] = [];
  for (const anchor of tags.filter(({ name }) => name === "a")) {
    const { href = "#" } = anchor.attribs;
    if (otherLinks.length === MAX_OTHER_LINKS) break;
    if (href.startsWith("#") || linked.has(absolute(href, base))) continue;
    otherLinks.push(`- [${oneLine(DomUtils.textContent(anchor))}](${resolveLink(href)})`);
  }

  return [
    `${title ? `Title: ${oneLine(DomUtils.textContent(title))}\n` : ""}URL: ${url}`,
    truncate(text) || "[No readable text. The page may need JavaScript, which is not run.]",
    whole.length > MAX_HTML_CHARS && `[Cut here: only the first ${MAX_HTML_CHARS / MIB} MB of the page were read.]`,
    otherLinks.length > 0 && `Other links on the page:\n${otherLinks.join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function absolute(href: string, base: string): string | undefined {
  const link = URL.canParse(href, base) ? new URL(href, base).href : "";
  return /^(https?|mailto):/.test(link) && link.length <= MAX_LINK_CHARS ? link : undefined;
}

function oneLine(text: string): string {
  return clip(text.replace(/\s+/g, " ").trim(), 200);
}
