import { Problem } from "../config/problem.ts";
import { charsetOf } from "./media-type.ts";
import type { Document } from "./read.ts";
import { PASSWORD_PROTECTED, SUPPORTED, unreadable } from "./unreadable.ts";

const PDF_HEADER = /^(?:%PDF-|[\s\0ï»¿]+%PDF-\d)/;
const ZIP_HEADER = "PK\x03\x04";
const OLE_HEADER = "\xD0\xCF\x11\xE0";
const RTF_HEADER = "{\\rtf";

/** Runs in isolation; see `readDocument`. */
export default async function extract(document: Document): Promise<string> {
  try {
    const text = await readByContent(document);
    if (text.trim() === "") throw unreadable("has no text in it. If it holds pictures, send them as photos.");
    return text;
  } catch (error) {
    if (error instanceof Problem) throw new Problem(error.kind, `"${document.name}" ${error.message}`);
    if (error instanceof Error && "code" in error && error.code === "ERR_MODULE_NOT_FOUND") throw error;
    throw new Problem("invalid", `"${document.name}" is damaged or incomplete. Save or export it again and resend it.`);
  }
}

/** Names and media types often lie (Windows calls a CSV an Excel file), so the first bytes decide. */
async function readByContent({ name, mediaType, data }: Document): Promise<string> {
  if (data.length === 0) throw unreadable("is empty. Check that it was saved, and send it again.");
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const head = bytes.toString("latin1", 0, 1024);
  if (PDF_HEADER.test(head) || (/\.pdf$/i.test(name) && head.includes("%PDF-"))) {
    return (await import("./pdf.ts")).readPdf(bytes);
  }
  if (head.startsWith(ZIP_HEADER)) return readOffice(bytes);
  if (head.startsWith(OLE_HEADER)) {
    // An encrypted DOCX or XLSX is stored in the container of the old formats.
    // Searched for as bytes: Node's UTF-16 search never returns on a buffer at an odd offset.
    if (bytes.includes(Buffer.from("EncryptedPackage", "utf16le"))) throw unreadable(PASSWORD_PROTECTED);
    throw unreadable("is in an old Office format (such as .doc or .xls). Save it as DOCX, XLSX or PDF and send that.");
  }
  if (head.startsWith(RTF_HEADER)) throw unreadable("is in Rich Text Format. Save it as DOCX or PDF and send that.");
  const claimed = /\.(pdf|docx|xlsx)$/i.exec(name)?.[1];
  if (claimed) {
    throw unreadable(`is damaged, or is not really a ${claimed.toUpperCase()} file. Export it again and resend it.`);
  }
  return (await import("./plain.ts")).readPlain(bytes, charsetOf(mediaType));
}

async function readOffice(bytes: Buffer): Promise<string> {
  const parts = (await import("./parts.ts")).unzipParts(bytes);
  const names = Object.keys(parts);
  if (names.some((name) => /^word\/document\d*\.xml$/.test(name))) return (await import("./docx.ts")).readDocx(parts);
  if (names.includes("xl/workbook.xml")) return (await import("./xlsx.ts")).readXlsx(parts);
  throw unreadable(`is an archive, a presentation or an OpenDocument file. ${SUPPORTED} Unpack or export it first.`);
}
