import type { Signal } from "./signals.ts";

/** Postgres refuses a payload of 8000 bytes. */
const PIECE_CHARS = 7900;

/**
 * A batch of signals as NOTIFY payloads, to be sent in one statement so that they arrive together and in order.
 * Each begins with the number still to come, which also stops Postgres from merging two that are alike.
 */
export function toNotices(signals: Signal[]): string[] {
  const text = Buffer.from(JSON.stringify(signals)).toString("base64");
  const count = Math.ceil(text.length / PIECE_CHARS);
  return Array.from(
    { length: count },
    (_, index) => `${count - index - 1} ${text.slice(index * PIECE_CHARS, (index + 1) * PIECE_CHARS)}`,
  );
}

/** Takes payloads as they arrive, and returns a batch's signals with its last. Throws on one that is not Deputy's. */
export function noticeReader(): (payload: string) => Signal[] {
  const pieces: string[] = [];
  return (payload) => {
    const [, toCome, piece = ""] = /^(\d+) (.*)$/.exec(payload) ?? [];
    pieces.push(piece);
    if (Number(toCome) > 0) return [];
    return JSON.parse(Buffer.from(pieces.splice(0).join(""), "base64").toString());
  };
}
