import { unzipSync, zipSync } from "fflate";
import { MIB } from "../config/bytes.ts";
import { Problem } from "../config/problem.ts";
import { MAX_UNZIPPED_BYTES } from "./limits.ts";

/** The XML files inside a DOCX or XLSX, by path. */
export type Parts = Record<string, Uint8Array>;

/** Each part is inflated into a buffer of its declared size, so an archive gains nothing by understating it. */
export function unzipParts(archive: Uint8Array): Parts {
  let totalBytes = 0;
  return unzipSync(archive, {
    filter: ({ name, originalSize }) => {
      if (!/\.(xml|rels|vml)$/i.test(name)) return false;
      totalBytes += originalSize;
      if (totalBytes <= MAX_UNZIPPED_BYTES) return true;
      throw new Problem(
        "too-large",
        `unzips to more than ${MAX_UNZIPPED_BYTES / MIB} MB. Split it, or send only the part that matters.`,
      );
    },
  });
}

/** An uncompressed archive, for parsers that take nothing else. */
export function packParts(parts: Parts): Buffer {
  const { buffer, byteOffset, length } = zipSync(parts, { level: 0 });
  return Buffer.from(buffer, byteOffset, length);
}

export function viewPart(part: Uint8Array): Buffer {
  return Buffer.from(part.buffer, part.byteOffset, part.length);
}
