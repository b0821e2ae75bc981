// The files of one caller on one agent: what they attached, and what the agent wrote. They are kept in Postgres.
import { hash } from "node:crypto";
import { idIn } from "../authority/chain.ts";
import { readBytes, withBytes } from "../db/bytes.ts";
import { Prisma } from "../db/generated/client.ts";
import { lock } from "../db/locks.ts";
import type { Db, Tx } from "../db/store.ts";
import { MAX_DOCUMENT_BYTES } from "../documents/limits.ts";
import { MIB } from "../input/bytes.ts";
import { Problem } from "../input/problem.ts";
import { inTurn } from "../queue/turns.ts";
import { workspaceName } from "../runs/audience.ts";
import type { Run } from "../runs/run.ts";
import { withCommas } from "../text/text.ts";
import { pathFor } from "./path.ts";

export const MAX_FILE_BYTES = MAX_DOCUMENT_BYTES;
export const MAX_WORKSPACE_BYTES = 200 * MIB;
export const MAX_FILES = 1000;

/** The media type of text that an agent wrote. It reads that back exactly, whatever the file is called. */
export const WRITTEN = "text/plain; charset=utf-8";

export interface Workspace {
  root: string;
  agentId: string;
  /** Follows from the audience. */
  place: string;
}

export interface Content {
  mediaType: string;
  data: Uint8Array;
}

interface Loaded extends Content {
  /** The same bytes as an SQL expression, which is null once the file has changed. */
  stored: Prisma.Sql;
}

interface Listed {
  path: string;
  sizeBytes: number;
  updatedAt: Date;
}

export function workspaceOf(run: Run): Workspace {
  return { root: run.root, agentId: run.agentId, place: workspaceName(run) };
}

/** Newest first. */
export function listFiles(db: Db, workspace: Workspace): Promise<Listed[]> {
  return db.file.findMany({
    where: workspace,
    select: { path: true, sizeBytes: true, updatedAt: true },
    orderBy: [{ updatedAt: "desc" }, { path: "asc" }],
  });
}

const isAt = ({ root, agentId, place }: Workspace, path: string): Prisma.Sql =>
  Prisma.sql`(root, "agentId", place, path) = (${root}, ${agentId}, ${place}, ${path})`;

/** Works on one of a run's files, which is not loaded until its turn comes. */
export async function withFile<T>(
  context: { db: Db; run: Run; signal: AbortSignal },
  path: string,
  work: (file: Loaded) => Promise<T>,
): Promise<T> {
  const { db, run } = context;
  const workspace = workspaceOf(run);
  const file = await db.file.findFirst({
    where: { ...workspace, path },
    select: { mediaType: true, sizeBytes: true, updatedAt: true },
  });
  if (!file) throw noSuchFile(path);
  return inTurn(context, file.sizeBytes, async () => {
    const data = await readBytes(db, Prisma.sql`files WHERE ${isAt(workspace, path)}`);
    if (!data) throw noSuchFile(path);
    const stored = Prisma.sql`(SELECT data FROM files WHERE ${isAt(workspace, path)} AND "updatedAt" = ${file.updatedAt})`;
    return work({ mediaType: file.mediaType, data, stored });
  });
}

/** Creates the file or replaces it. Throws a `Problem`, before writing anything, if it would pass a limit. */
export async function writeFile(tx: Tx, workspace: Workspace, path: string, content: Content): Promise<void> {
  const others = (await lockFiles(tx, workspace)).filter((file) => file.path !== path);
  checkRoom(others, path, content);
  await put(tx, workspace, path, content);
}

/**
 * Keeps a file that someone sent, and returns its path. It replaces nothing, and the same bytes under the same name
 * are kept once, so repeating it is safe. Throws a `Problem` if it would pass a limit.
 */
export async function keepFile(tx: Tx, workspace: Workspace, file: Content & { name: string }): Promise<string> {
  const files = await lockFiles(tx, workspace);
  const sizes = new Map(files.map(({ path, sizeBytes }) => [path, sizeBytes]));
  for (let copy = 1; ; copy++) {
    const path = pathFor(file.name, copy);
    if (!sizes.has(path)) {
      checkRoom(files, path, file);
      await put(tx, workspace, path, file);
      return path;
    }
    if (sizes.get(path) !== file.data.length) continue;
    const same = await tx.db.$executeRaw`
      SELECT FROM files WHERE ${isAt(workspace, path)} AND encode(sha256(data), 'hex') = ${hash("sha256", file.data)}`;
    if (same > 0) return path;
  }
}

export async function deleteFile(tx: Tx, workspace: Workspace, path: string): Promise<void> {
  const { count } = await tx.db.file.deleteMany({ where: { ...workspace, path } });
  if (count === 0) throw noSuchFile(path);
}

const noSuchFile = (path: string): Problem => new Problem("missing", `There is no file "${path}" in this workspace.`);

/** Writers take turns, so the list stays true until the transaction ends. */
async function lockFiles(tx: Tx, workspace: Workspace): Promise<Listed[]> {
  const { root, agentId, place } = workspace;
  await lock(tx, `files:${root}:${agentId}:${place}`);
  return listFiles(tx.db, workspace);
}

function checkRoom(others: Listed[], path: string, { data }: Content): void {
  if (data.length > MAX_FILE_BYTES)
    throw new Problem("too-large", `"${path}" is over the limit of ${MAX_FILE_BYTES / MIB} MB for a file.`);
  const full = (limit: string): Problem =>
    new Problem("too-large", `There is no room for "${path}": a workspace holds ${limit}. Delete some files first.`);
  if (others.length >= MAX_FILES) throw full(`${withCommas(MAX_FILES)} files`);
  if (others.reduce((bytes, file) => bytes + file.sizeBytes, data.length) > MAX_WORKSPACE_BYTES)
    throw full(`${MAX_WORKSPACE_BYTES / MIB} MB`);
}

async function put(tx: Tx, workspace: Workspace, path: string, { mediaType, data }: Content): Promise<void> {
  const { root, agentId, place } = workspace;
  await withBytes(
    tx,
    data,
    (bytes) => tx.db.$executeRaw`
      INSERT INTO files (root, "personId", "agentId", place, path, "mediaType", "sizeBytes", data, "updatedAt")
      VALUES (${root}, ${idIn(root, "person") ?? null}, ${agentId}, ${place}, ${path}, ${mediaType}, ${data.length}, ${bytes}, ${tx.now})
      ON CONFLICT (root, "agentId", place, path) DO UPDATE SET ("mediaType", "sizeBytes", data, "updatedAt")
        = (excluded."mediaType", excluded."sizeBytes", excluded.data, excluded."updatedAt")`,
  );
}
