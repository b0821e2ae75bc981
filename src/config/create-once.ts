import { randomUUID } from "node:crypto";
import { existsSync, linkSync, renameSync, rmSync, statSync } from "node:fs";

/**
 * Has `build` make a file or a filled folder under a temporary name, then moves it to `path` unless something is there.
 * A crash leaves nothing half made at `path`, and of two processes that race, both end up with the winner's.
 */
export function createOnce(path: string, build: (draft: string) => void): void {
  if (existsSync(path)) return;
  const draft = `${path}.${randomUUID()}.draft`;
  try {
    build(draft);
    // Renaming would replace a file, but never a folder that holds something.
    if (statSync(draft).isDirectory()) renameSync(draft, path);
    else linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
