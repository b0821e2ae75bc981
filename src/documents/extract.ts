import { asBuffer } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";
import { decodeText } from "../text/decode.ts";
import { imageTypeOf } from "./image.ts";
import { LARGE_TABLE_CHARS, truncate } from "./limits.ts";
import { leftOut } from "./marks.ts";
import { charsetOf } from "./media-type.ts";
import type { Archive } from "./office/archive.ts";
import type { Document, Reading, ReadingOptions } from "./read.ts";
import type { Sheet } from "./sheets/cells.ts";
import { printSheets } from "./sheets/print.ts";
import { isCsvName } from "./tables/formulas.ts";
import { PASSWORD_PROTECTED, SUPPORTED, unreadable } from "./unreadable.ts";

const HEAD_BYTES = 1024;
const PDF_HEADER = /^(?:%PDF-|[\s\0ï»¿]+%PDF-\d)/;
const ZIP_HEADER = "PK\x03\x04";
const OLE_HEADER = "\xD0\xCF\x11\xE0";
const RTF_HEADER = "{\\rtf";
/** A header, or the line that a mailbox puts before each message. */
const ANY_HEADER = /^(?:[\w-]+:|From \S+ )/;
/** Nothing but headers, up to one that only an e-mail has. A receipt may say "Received: by Ann" too. */
const EMAIL_HEADER =
  /^(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*)*(?:(?:MIME-Version|Return-Path|Delivered-To): |Received: (?:from|by) \S+[.:]\w)/i;

/** Runs in isolation; see `readDocument`. */
export default function extract(input: { document: Document; options: ReadingOptions }): Promise<Reading> {
  return read(input.document, input.options);
}

function read(document: Document, options: ReadingOptions): Promise<Reading> {
  return namingFailures(document, async () => {
    const found = await readByContent(document, options);
    const reading = typeof found === "string" ? { text: found, images: [] } : found;
    if (reading.text.trim() === "") throw unreadable("has no text in it.");
    return reading;
  });
}

/** Turns whatever goes wrong in reading a document into a `Problem` that names it. */
export async function namingFailures<T>(document: Document, reading: () => Promise<T>): Promise<T> {
  try {
    return await reading();
  } catch (error) {
    if (error instanceof Problem) throw new Problem(error.kind, `"${document.name}" ${error.message}`);
    if (error instanceof Error && "code" in error && error.code === "ERR_MODULE_NOT_FOUND") throw error;
    throw new Problem("invalid", `"${document.name}" is damaged or incomplete. Save or export it again and resend it.`);
  }
}

/** Names and media types often lie (Windows calls a CSV an Excel file), so the first bytes decide. */
async function readByContent({ name, mediaType, data }: Document, options: ReadingOptions): Promise<Reading | string> {
  if (data.length === 0) throw unreadable("is empty. Check that it was saved, and send it again.");
  const bytes = asBuffer(data);
  const head = bytes.toString("latin1", 0, HEAD_BYTES);
  if (PDF_HEADER.test(head) || (/\.pdf$/i.test(name) && head.includes("%PDF-"))) {
    return (await import("./pdf/read.ts")).readPdf(bytes, options);
  }
  if (head.startsWith(ZIP_HEADER)) return readArchive(bytes, options);
  if (head.startsWith(OLE_HEADER)) return showSheets(await readOldOffice(bytes), options);
  if (head.startsWith(RTF_HEADER)) throw unreadable("is in Rich Text Format. Save it as DOCX or PDF and send that.");
  if (imageTypeOf(bytes)) {
    if (!options.maxImages) return leftOut("picture");
    return {
      text: "[A picture.]",
      images: [{ label: name, base64: await (await import("./shrink.ts")).default(bytes) }],
    };
  }
  const claimed = /\.(pdf|docx|xlsx|pptx|od[tsp])$/i.exec(name)?.[1];
  if (claimed) {
    throw unreadable(`is damaged, or is not really a ${claimed.toUpperCase()} file. Export it again and resend it.`);
  }
  const isCalledEmail = /\.eml$/i.test(name) || mediaType?.startsWith("message/rfc822");
  const start = decodeText(bytes.subarray(0, HEAD_BYTES))
    .replace(/\r+\n?/g, "\n")
    .trimStart();
  if ((isCalledEmail ? ANY_HEADER : EMAIL_HEADER).test(start))
    return (await import("./email.ts")).readEmail(bytes, options, read);

  // Text and CSV are passed on as written, so no delimiter, date or number is guessed at.
  const { text, note } = (await import("./plain.ts")).decodePlain(bytes, charsetOf(mediaType));
  if (options.verbatim) return text;
  const isTable = isCsvName(name) || /^text\/(csv|tab-separated)/.test(mediaType ?? "");
  const shown = isTable ? await orOutline(truncate(text), text, options) : truncate(text);
  return note ? `[${note}]\n${shown}` : shown;
}

const showSheets = (sheets: Sheet[], options: ReadingOptions): Promise<string> =>
  orOutline(printSheets(sheets), sheets, options);

async function orOutline(text: string, tables: string | Sheet[], options: ReadingOptions): Promise<string> {
  if (!options.outlineTables || text.length <= LARGE_TABLE_CHARS) return text;
  return (await import("./tables/outline.ts")).outlineTables(tables) ?? text;
}

/** A workbook's sheets. Nothing, if the file is not an Office file at all. */
export async function readSheets(data: Uint8Array, maxXmlBytes: number): Promise<Sheet[] | undefined> {
  const bytes = asBuffer(data);
  const head = bytes.toString("latin1", 0, ZIP_HEADER.length);
  if (head === OLE_HEADER) return readOldOffice(bytes);
  if (head !== ZIP_HEADER) return undefined;
  const archive = new (await import("./office/archive.ts")).Archive(bytes);
  const content = await readOffice(archive, maxXmlBytes);
  if (typeof content === "string") throw unreadable("is not a workbook. Read it with files.text.");
  return content.map((sheet) => ({ ...sheet, isCut: sheet.isCut || archive.isCut }));
}

async function readArchive(bytes: Buffer, options: ReadingOptions): Promise<string> {
  const archive = new (await import("./office/archive.ts")).Archive(bytes);
  const content = await readOffice(archive);
  const text = typeof content === "string" ? truncate(content) : await showSheets(content, options);
  return archive.isCut ? `${text}\n[Cut here: the document is too long, and only its start was read.]` : text;
}

async function readOffice(archive: Archive, maxXmlBytes?: number): Promise<string | Sheet[]> {
  const paths = Object.keys(archive.files);
  const word = paths.find((path) => /^word\/document\d*\.xml$/.test(path));
  if (word) return (await import("./office/docx.ts")).readDocx(archive.part(word));
  if (paths.some((path) => /^xl\/workbook\.(xml|bin)$/.test(path)))
    return (await import("./sheets/excel.ts")).readXlsx(archive, maxXmlBytes);
  if (paths.includes("ppt/presentation.xml"))
    return (await import("./office/pptx.ts")).readPptx(archive.part("ppt/presentation.xml"));

  if (archive.text("META-INF/manifest.xml").includes("encryption-data")) throw unreadable(PASSWORD_PROTECTED);
  const open = new (await import("./office/odt.ts")).OpenText(archive);
  if (open.body?.name === "text") return open.readDocument();
  if (open.body?.name === "presentation") return open.readSlides();
  if (open.body?.name === "spreadsheet") return (await import("./sheets/ods.ts")).readOds(open);
  throw unreadable(`is an archive. ${SUPPORTED} Unpack or export it first.`);
}

async function readOldOffice(bytes: Buffer): Promise<Sheet[]> {
  const { CFB } = await import("@e965/xlsx");
  const container = CFB.read(bytes, { type: "buffer" });
  // An encrypted DOCX or XLSX is stored in the container of the old formats.
  if (CFB.find(container, "/EncryptedPackage")) throw unreadable(PASSWORD_PROTECTED);
  if (CFB.find(container, "/Workbook") || CFB.find(container, "/Book"))
    return (await import("./sheets/excel.ts")).readXls(bytes);
  throw unreadable("is in an old Office format (.doc, .ppt or .msg). Save it as DOCX, PPTX, EML or PDF and send that.");
}
