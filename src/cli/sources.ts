import { createReadStream, statSync } from "node:fs";
import { resolve } from "node:path";
import { readAtMost } from "../input/bytes.ts";
import { fileTooLarge } from "../input/problem.ts";
import { folderOnDisk } from "../skills/folder.ts";
import { MAX_IMPORT_BYTES } from "../skills/skill.ts";
import { type Batch, readBatch, type Source } from "../transfer/read.ts";
import { fileProblem } from "./files.ts";

/** What these files and folders hold for an import. `-` is standard input. */
export async function readPaths(paths: string[]): Promise<Batch> {
  try {
    const sources: Source[] = [];
    for (const path of paths) sources.push(await open(path));
    return readBatch(sources);
  } catch (error) {
    if (!(error instanceof Error && "path" in error)) throw error;
    return fileProblem("read", String(error.path))(error as NodeJS.ErrnoException);
  }
}

async function open(path: string): Promise<Source> {
  if (path !== "-" && statSync(path).isDirectory()) return folderOnDisk(path);
  const bytes = await readAtMost(path === "-" ? process.stdin : createReadStream(path), MAX_IMPORT_BYTES);
  if (!bytes) throw fileTooLarge(path, MAX_IMPORT_BYTES);
  // A SKILL.md that does not name itself is named after its folder.
  return { name: /^(\.[\\/])?skill\.md$/i.test(path) ? resolve(path) : path, bytes };
}
