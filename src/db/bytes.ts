// Prisma and its driver copy a value several times over, which for a file of 20 MiB takes ten times that in memory.
// So a large one travels in pieces, both ways.
import { MIB, type Streamed } from "../input/bytes.ts";
import { Prisma } from "./generated/client.ts";
import type { Sql, Tx } from "./store.ts";

/** Small, because Prisma keeps the values of its last hundred statements. */
const PIECE_BYTES = MIB / 8;
const MAX_WHOLE_BYTES = MIB;

/** In memory, on disk, or an SQL expression for where they are stored already. */
export type Bytes = Uint8Array | Streamed | Prisma.Sql;

/** Runs `write` with an SQL expression for these bytes. */
export async function withBytes<T>(tx: Tx, data: Bytes, write: (bytes: Prisma.Sql) => Promise<T>): Promise<T> {
  if (data instanceof Prisma.Sql) return write(data);
  if (data instanceof Uint8Array && data.length <= MAX_WHOLE_BYTES) return write(Prisma.sql`${data}::bytea`);
  const [object] = await tx.db.$queryRaw<{ id: bigint }[]>`SELECT lo_create(0)::bigint AS id`;
  const id = Prisma.sql`${object?.id}::bigint::oid`;
  let at = 0;
  for await (const piece of data instanceof Uint8Array ? piecesOf(data) : data) {
    await tx.db.$executeRaw`SELECT lo_put(${id}, ${at}::int, ${piece}::bytea)`;
    at += piece.length;
  }
  const written = await write(Prisma.sql`lo_get(${id})`);
  await tx.db.$executeRaw`SELECT lo_unlink(${id})`;
  return written;
}

function* piecesOf(data: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at < data.length; at += PIECE_BYTES) yield data.subarray(at, at + PIECE_BYTES);
}

/** The column `data` of the one row in `from`, such as `files WHERE …`. Nothing, if there is no such row. */
export async function readBytes(db: Sql, from: Prisma.Sql): Promise<Buffer | undefined> {
  // The inner query unpacks the stored value, which would otherwise be done again for every piece.
  const pieces = await db.$queryRaw<{ size: number; base64: string }[]>`
    SELECT length(data) AS size,
      encode(substr(data, generate_series(1, length(data) + 1, ${PIECE_BYTES}::int), ${PIECE_BYTES}::int), 'base64') AS base64
    FROM (SELECT data || '' AS data FROM ${from} OFFSET 0) whole`;
  if (!pieces[0]) return undefined;
  const data = Buffer.alloc(pieces[0].size);
  for (const [index, { base64 }] of pieces.entries()) data.write(base64, index * PIECE_BYTES, "base64");
  return data;
}
