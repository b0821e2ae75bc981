// Where skills are imported from: a folder on disk, or a zip of one.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { unzipSync } from "fflate";
import { Problem } from "../input/problem.ts";

/** What editors, package managers and archivers leave behind. `.claude` and its like do hold skills. */
const CLUTTER = /(^|\/)(\.git\w*|\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX|__pycache__|node_modules)(\/|$)/;

export interface Folder {
  /** Names a skill at the top that does not name itself. */
  name: string;
  /** Each file's bytes, by its path with forward slashes. */
  sizes: Map<string, number>;
  /** Symbolic links are not followed: one could lead to any file of whoever imports. */
  links: string[];
  /** In the order asked for. */
  read(paths: string[]): Uint8Array[];
}

export function folderOnDisk(root: string): Folder {
  const sizes = new Map<string, number>();
  const links: string[] = [];
  function walk(within: string): void {
    for (const entry of readdirSync(join(root, within), { withFileTypes: true })) {
      const path = within + entry.name;
      if (CLUTTER.test(path)) continue;
      if (entry.isDirectory()) walk(`${path}/`);
      else if (entry.isFile()) sizes.set(path, statSync(join(root, path)).size);
      else links.push(path);
    }
  }
  walk("");
  return {
    name: basename(resolve(root)),
    sizes,
    links,
    read: (paths) => paths.map((path) => readFileSync(join(root, path))),
  };
}

/** One file as a skill's SKILL.md, whatever it is called. */
export function folderOfOne(path: string, bytes: Uint8Array): Folder {
  const name = /^skill\.md$/i.test(basename(path)) ? basename(dirname(path)) : basename(path, ".md");
  return { name, sizes: new Map([["SKILL.md", bytes.length]]), links: [], read: () => [bytes] };
}

/** A file is inflated only when it is read, and into no more than its declared size. */
export function folderInZip(name: string, zip: Uint8Array): Folder {
  // Some Windows programs write backslashes.
  const pathOf = (entry: string): string => entry.replaceAll("\\", "/").replace(/^(\.?\/)+/, "");
  function unzip(wanted: (path: string, size: number) => boolean): Map<string, Uint8Array> {
    try {
      const files = unzipSync(zip, { filter: (file) => wanted(pathOf(file.name), file.originalSize) });
      return new Map(Object.entries(files).map(([entry, data]) => [pathOf(entry), data]));
    } catch {
      throw new Problem("invalid", `${name} is not a zip file, or is damaged or has a password.`);
    }
  }
  const sizes = new Map<string, number>();
  unzip((path, size) => {
    if (path && !path.endsWith("/") && !CLUTTER.test(path)) sizes.set(path, size);
    return false;
  });
  return {
    name,
    sizes,
    links: [],
    read(paths) {
      // Each path is inflated once, however often the archive repeats it.
      const left = new Set(paths);
      const files = unzip((path, size) => size === sizes.get(path) && left.delete(path));
      return paths.map((path) => files.get(path) ?? new Uint8Array());
    },
  };
}
