// Reading and passing on a session's marks. A worker adds its own through `save`.
import { Prisma } from "../db/generated/client.ts";
import type { Sql, Tx } from "../db/store.ts";
import { writtenMarks } from "../policy/marks.ts";

export async function readMarks(db: Sql, sessionId: string): Promise<Set<string>> {
  const rows = await db.$queryRaw<{ mark: string }[]>`SELECT mark FROM marks WHERE "sessionId" = ${sessionId}`;
  return new Set(rows.map(({ mark }) => mark));
}

/** In order, so that two statements never wait for each other. */
export const insertMarks = (sessionId: string, marks: string[]): Prisma.Sql =>
  Prisma.sql`INSERT INTO marks SELECT ${sessionId}, unnest(${marks.toSorted()}::text[]) ON CONFLICT DO NOTHING`;

/** Call it after `tellRun`, since a worker's save also locks its run before it adds marks. */
export async function addMarks(tx: Tx, sessionId: string, marks: Iterable<string>): Promise<void> {
  const all = [...marks];
  if (all.length > 0) await tx.db.$executeRaw`${insertMarks(sessionId, all)}`;
}

/** Words that a model wrote carry all that it had read to whoever gets them. These are the marks that go with them. */
export async function marksWith(db: Sql, sessionId: string, words: string): Promise<string[]> {
  const marks = await readMarks(db, sessionId);
  return [...marks, ...writtenMarks(words, marks)];
}
