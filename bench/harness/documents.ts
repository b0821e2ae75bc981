// Files that a person sends, from the upload to the answer of a model that was shown them.
import { readFileSync } from "node:fs";
import { brotliDecompressSync } from "node:zlib";
import * as docx from "docx";
import { expect } from "vitest";
import { isRed, makeArchive, makePdf, RED_HEIC, relationships } from "../../test/support/documents.ts";
import type { SeenRequest } from "../../test/support/model.ts";
import { type Case, NOWHERE, type Row } from "./channels.ts";
import type { Steps } from "./dialogue.ts";
import { exchange, range } from "./measure.ts";
import { prose } from "./seed.ts";

/** A page, a slide or a message of a thread. */
interface Part {
  title: string;
  paragraphs: string[];
}

const partsOf = (count: number, chars: number): Part[] =>
  range(count).map((n) => ({
    title: `Part ${n} begins`,
    paragraphs: range(5).map((m) => prose(chars / 5, n * 5 + m)),
  }));

const pdfOf = (parts: Part[]) =>
  makePdf(
    (pdf) => {
      for (const { title, paragraphs } of parts)
        pdf.addPage().fontSize(16).text(title).fontSize(11).text(paragraphs.join("\n\n"));
    },
    { autoFirstPage: false },
  );

function wordOf(parts: Part[]) {
  const children = parts.flatMap(({ title, paragraphs }) => [
    new docx.Paragraph({ text: title, heading: "Heading1", pageBreakBefore: true }),
    // Word breaks a paragraph into runs wherever it was edited.
    ...paragraphs.map(
      (text) => new docx.Paragraph({ children: text.split(/(?=Monday)/).map((run) => new docx.TextRun(run)) }),
    ),
  ]);
  return docx.Packer.toBuffer(new docx.Document({ sections: [{ children }] }));
}

function deckOf(parts: Part[]): Buffer {
  const shape = (type: string, lines: string[]) =>
    `<p:sp><p:nvSpPr><p:nvPr><p:ph type="${type}"/></p:nvPr></p:nvSpPr><p:txBody>
      ${lines.map((line) => `<a:p><a:r><a:t>${line}</a:t></a:r></a:p>`).join("")}</p:txBody></p:sp>`;
  const slides = parts.map(({ title, paragraphs }, index) => [
    `ppt/${index + 1}.xml`,
    `<p:sld><p:cSld>${shape("title", [title])}${shape("body", paragraphs)}</p:cSld></p:sld>`,
  ]);
  const paths = range(parts.length).map((n) => `${n}.xml`);
  const list = paths.map((path) => `<p:sldId r:id="${path}"/>`).join("");
  return Buffer.from(
    makeArchive({
      "ppt/presentation.xml": `<p:presentation><p:sldIdLst>${list}</p:sldIdLst></p:presentation>`,
      "ppt/_rels/presentation.xml.rels": relationships(...paths.map((path): [string, string] => ["slide", path])),
      ...Object.fromEntries(slides),
    }),
  );
}

function emailOf(parts: Part[]): Buffer {
  const html = parts.map(({ title, paragraphs }) => `<div><b>${title}</b><p>${paragraphs.join("</p><p>")}</p></div>`);
  const head = ["From: ann@example.com", "Subject: Re: The release", "MIME-Version: 1.0"];
  const type = ["Content-Type: text/html; charset=utf-8", "Content-Transfer-Encoding: base64"];
  const body = Buffer.from(html.join("<hr>")).toString("base64").replace(/.{76}/g, "$&\r\n");
  return Buffer.from([...head, ...type, "", body].join("\r\n"));
}

/** Red with a grain: 4096 by 3072 pixels in 1 MB, encoded by libheif. Its 48 tiles are alike, so it packs well. */
const phonePhoto = () => brotliDecompressSync(readFileSync(new URL("photo.heic.br", import.meta.url)));

const sending =
  (extension: string, data: Buffer, check: (request: SeenRequest) => unknown): Case =>
  async (install, { upload }) => {
    if (!upload) return NOWHERE;
    const name = `sent-${install.dialogue.compose().id}.${extension}`;
    let checked = (): unknown => expect.unreachable();
    const steps: Steps = ({ request, answer }) => ((checked = () => check(request)), answer);
    const { replyMs } = await exchange(install, upload({ name, data }), steps);
    await checked();
    return replyMs;
  };

/** A model is shown the start of a long document, and told the length of the whole. */
const showsAll =
  (parts: Part[]) =>
  ({ last: { text } }: SeenRequest) => {
    expect(text).toContain("Part 1 begins");
    const whole = /Cut here: the first [\d,]+ of ([\d,]+)/.exec(text)?.[1]?.replaceAll(",", "");
    if (whole) expect(Number(whole)).toBeGreaterThan(parts.flatMap(({ paragraphs }) => paragraphs).join("").length);
    else expect(text).toContain(`Part ${parts.length} begins`);
  };

async function showsRed({ last, raw }: SeenRequest): Promise<void> {
  expect(last.images).toEqual(["image/jpeg"]);
  expect(await isRed([...raw.toString().matchAll(/"data":"([^"]+)"/g)].at(-1)?.[1])).toBe(true);
}

export async function documentCases(goes: number, count: number, fromPhone: boolean): Promise<Row[]> {
  const [pages, slides, messages] = [partsOf(count, 2500), partsOf(count, 400), partsOf(count, 1000)];
  const [pixels, heic] = fromPhone ? ["12 megapixels", phonePhoto()] : ["64 by 32 pixels", RED_HEIC];
  return [
    [`A PDF of ${count} pages`, goes, sending("pdf", await pdfOf(pages), showsAll(pages))],
    [`A Word file of ${count} pages`, goes, sending("docx", await wordOf(pages), showsAll(pages))],
    [`A PPTX of ${count} slides`, goes, sending("pptx", deckOf(slides), showsAll(slides))],
    [`An e-mail with a thread of ${count} messages`, goes, sending("eml", emailOf(messages), showsAll(messages))],
    [`A HEIC photo of ${pixels}`, goes, sending("heic", heic, showsRed)],
  ];
}
