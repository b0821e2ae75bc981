export const MIB = 2 ** 20;

/** Bytes that are read as they are sent, and can be read again. */
export interface Streamed extends AsyncIterable<Uint8Array> {
  length: number;
}

/** The whole of a body, or nothing if it is longer than `maxBytes`. Reads no further than it must. */
export async function readAtMost(
  body: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body ?? []) {
    bytes += chunk.length;
    if (bytes > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The same bytes, not copied. */
export const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
