import { DomUtils, Parser, parseDocument } from "htmlparser2";
import mammoth from "mammoth";
import { MIB } from "../config/bytes.ts";
import { renderHtml } from "./html.ts";
import { truncate } from "./limits.ts";
import { type Parts, packParts, viewPart } from "./parts.ts";

/** mammoth needs some 50 times this in memory. */
const MAX_BODY_XML_BYTES = 6 * MIB;
const BODY = "word/document.xml";

export async function readDocx(parts: Parts): Promise<string> {
  const body = parts[BODY];
  const isLong = body !== undefined && body.length > MAX_BODY_XML_BYTES;
  const { value: html } = await mammoth.convertToHtml(
    { buffer: packParts(isLong ? { ...parts, [BODY]: shorten(body) } : parts) },
    {
      styleMap: ["p[style-name='Title'] => h1:fresh", "comment-reference => span"],
      includeEmbeddedStyleMap: false,
      convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
    },
  );
  const text = renderHtml(html, {
    skip: ["a[href^='#footnote-ref']", "a[href^='#endnote-ref']", "a[href^='#comment-ref']"],
    resolveLink: (href) => (href.startsWith("#") ? undefined : href),
  });
  const whole = [...readMargins(parts), text].join("\n\n");
  if (!isLong) return truncate(whole);
  return `${truncate(whole)}\n[Cut here: the document is too long, and only its start was read.]`;
}

/** The start of the XML, with the elements that were open at the cut closed again. */
function shorten(body: Uint8Array): Uint8Array {
  const start = viewPart(body).toString("utf8", 0, MAX_BODY_XML_BYTES);
  const xml = start.slice(0, start.lastIndexOf("<"));
  const open: string[] = [];
  new Parser({ onopentag: (name) => open.push(name), onclosetag: () => open.pop() }, { xmlMode: true }).write(xml);
  return Buffer.from(open.reduceRight((text, name) => `${text}</${name}>`, xml));
}

/** mammoth skips headers and footers, where letters keep their sender, date and reference. */
function readMargins(parts: Parts): Set<string> {
  const lines = Object.entries(parts).flatMap(([path, part]) => {
    const place = /^word\/(header|footer)\d*\.xml$/.exec(path)?.[1];
    if (!place) return [];
    return DomUtils.getElementsByTagName("w:p", parseDocument(viewPart(part).toString(), { xmlMode: true }))
      .map((paragraph) => DomUtils.getElementsByTagName((name) => name === "w:t" || name === "w:tab", paragraph))
      .map((runs) =>
        runs
          .map((run) => DomUtils.textContent(run) || " ")
          .join("")
          .trim(),
      )
      .filter((text) => text !== "")
      .map((text) => `[Page ${place}] ${text}`);
  });
  return new Set(lines);
}
