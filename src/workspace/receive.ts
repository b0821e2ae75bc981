// Bytes that come from outside, at the sender's pace. Many wait on disk, so a slow sender holds neither memory nor a turn.
import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LARGE_FILE_BYTES, type TakeTurn } from "../queue/turns.ts";

/** Loads them in the turn that `take` waits for. It must be called, and only once. */
export type WithReceived = <T>(take: TakeTurn, work: (data: Buffer) => Promise<T>) => Promise<T>;

/** With no name, it is not left behind even by a crash. */
export async function openTemporaryFile(): Promise<FileHandle> {
  const path = join(tmpdir(), `deputy-${randomUUID()}`);
  const file = await open(path, "ax+", 0o600);
  await unlink(path);
  return file;
}

/** Takes in a whole body. Nothing, if it is longer than `maxBytes`. */
export async function receive(
  body: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
  signal?: AbortSignal,
): Promise<WithReceived | undefined> {
  const chunks: Uint8Array[] = [];
  let sizeBytes = 0;
  let file: FileHandle | undefined;
  let isWhole = false;
  try {
    for await (const chunk of body ?? []) {
      sizeBytes += chunk.length;
      if (sizeBytes > maxBytes) return undefined;
      chunks.push(chunk);
      if (sizeBytes < LARGE_FILE_BYTES) continue;
      file ??= await openTemporaryFile();
      for (const piece of chunks.splice(0)) await file.appendFile(piece);
    }
    signal?.throwIfAborted();
    isWhole = true;
  } finally {
    if (!isWhole) await file?.close();
  }

  async function load(): Promise<Buffer> {
    if (!file) return Buffer.concat(chunks);
    return (await file.read({ buffer: Buffer.alloc(sizeBytes), position: 0 })).buffer;
  }
  return (take, work) => take(sizeBytes, async () => work(await load())).finally(() => file?.close());
}
