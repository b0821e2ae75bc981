import { normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { ensureString } from "ensure-string";
import { cutText } from "./limits.ts";
import { SUPPORTED, unreadable } from "./unreadable.ts";

const SAMPLE_CHARS = 8192;
const MAX_CONTROL_SHARE = 0.02;

/** Text and CSV are passed on as written, so no delimiter, date or number is ever guessed at. */
export function readPlain(data: Uint8Array, charset = ""): string {
  // Node 20's own decoder loses the euro sign and curly quotes of Windows-1252. This process is ours alone.
  Object.assign(globalThis, { TextDecoder });
  const text = ensureString(data, { encoding: normalizeEncoding(charset) ?? undefined });
  // oxlint-disable-next-line no-control-regex -- Control characters are what tells binary from text.
  const controls = text.slice(0, SAMPLE_CHARS).match(/[\0-\x06\x0E-\x19\x1C]/g)?.length ?? 0;
  if (controls > Math.max(1, Math.min(text.length, SAMPLE_CHARS) * MAX_CONTROL_SHARE)) {
    throw unreadable(`is a binary file. ${SUPPORTED} If it is text, save it as UTF-8.`);
  }
  return cutText(text.replace(/\r\n?/g, "\n"));
}
