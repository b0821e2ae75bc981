import type { Streamed } from "../input/bytes.ts";
import { openTemporaryFile } from "./receive.ts";

const PIECE_BYTES = 64 * 1024;

/** Keeps bytes on disk until it is closed, so that waiting costs no memory. */
export interface Spool {
  /** One at a time. */
  add(data: Uint8Array): Promise<Streamed>;
  close(): Promise<void>;
}

export async function openSpool(): Promise<Spool> {
  const file = await openTemporaryFile();
  return {
    async add(data) {
      const [{ size: start }, { length }] = [await file.stat(), data];
      await file.appendFile(data);
      return {
        length,
        // A read stream that is cut short would close the file, which a second try still needs.
        async *[Symbol.asyncIterator]() {
          for (let at = 0; at < length; at += PIECE_BYTES) {
            const piece = Buffer.alloc(Math.min(PIECE_BYTES, length - at));
            await file.read({ buffer: piece, position: start + at });
            yield piece;
          }
        },
      };
    },
    close: () => file.close(),
  };
}
