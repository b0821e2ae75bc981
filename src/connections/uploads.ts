/** Files that a call sends. Its arguments name them by their paths in the run's workspace. */

import { hash } from "node:crypto";
import { posix } from "node:path";
import { defuseCsv, isCsvName } from "../documents/tables/formulas.ts";
import { MIB } from "../input/bytes.ts";
import { Problem, parseInput } from "../input/problem.ts";
import { isObject, type Json, objectOf } from "../text/json.ts";
import { withCommas } from "../text/text.ts";
import { FilePath } from "../workspace/path.ts";
import { openSpool, type Spool } from "../workspace/spool.ts";
import { type Content, MAX_FILE_BYTES, WRITTEN, withFile } from "../workspace/workspace.ts";
import type { RemoteTool, Upload, Uploads } from "./protocol.ts";

/** An argument that Deputy adds: each file's size and digest. So a card is for those bytes, and not for a name. */
const PINS = "_files";
const MAX_UPLOAD_BYTES = 2 * MAX_FILE_BYTES;

export const takesFiles = ({ route }: RemoteTool): boolean => Boolean(route?.body?.isFile || route?.body?.files.length);

export const withPinsAllowed = (schema: Json): Json => ({
  ...schema,
  properties: { ...objectOf(schema.properties), [PINS]: { type: "object" } },
});

type Reading = Parameters<typeof withFile>[0];

/**
 * The arguments with their files' pins. Each file is loaded in its turn, and `keep` is called within it.
 * Throws a `Problem` if one is missing, or is not what was pinned.
 */
export async function pinFiles(
  reading: Reading,
  tool: RemoteTool,
  given: Json,
  keep?: (path: string, file: Content) => Promise<void>,
): Promise<Json> {
  const paths = new Set<string>();
  const body = mapPaths(tool, given.body, (written) => {
    const path = parseInput(FilePath, written);
    paths.add(path);
    return path;
  });
  const pins = new Map<string, string>();
  let bytes = 0;
  for (const path of paths) {
    await withFile(reading, path, async (file) => {
      bytes += file.data.length;
      if (bytes > MAX_UPLOAD_BYTES)
        throw new Problem("too-large", `One call can send ${MAX_UPLOAD_BYTES / MIB} MiB of files.`);
      const pin = `${withCommas(file.data.length)} bytes, sha256 ${hash("sha256", file.data).slice(0, 32)}`;
      if (PINS in given && objectOf(given[PINS])[path] !== pin)
        throw new Problem("conflict", `The file "${path}" has changed since the call was made, so nothing was sent.`);
      pins.set(path, pin);
      await keep?.(path, file);
    });
  }
  return paths.size > 0 ? { ...given, body, [PINS]: Object.fromEntries(pins) } : given;
}

/** `send` gets copies on disk, once their turns are over. So however long it takes, it holds up nobody's files. */
export async function withUploads<T>(
  reading: Reading,
  tool: RemoteTool,
  given: Json,
  send: (uploads: Uploads) => Promise<T>,
): Promise<T> {
  const uploads = new Map<string, Upload>();
  let spool: Spool | undefined;
  try {
    await pinFiles(reading, tool, given, async (path, { mediaType, data }) => {
      // What a person sent goes up as it came.
      const safe = mediaType === WRITTEN && isCsvName(path) ? defuseCsv(data) : data;
      spool ??= await openSpool();
      uploads.set(path, { name: posix.basename(path), mediaType, data: await spool.add(safe) });
    });
    return await send(uploads);
  } finally {
    await spool?.close();
  }
}

function mapPaths({ route }: RemoteTool, body: unknown, change: (path: unknown) => string): unknown {
  const each = (value: unknown): unknown => {
    if (value === undefined || value === null) return value;
    return Array.isArray(value) ? value.map(change) : change(value);
  };
  if (route?.body?.isFile) return each(body);
  if (!isObject(body)) return body;
  return Object.fromEntries(
    Object.entries(body).map(([name, value]) => [name, route?.body?.files.includes(name) ? each(value) : value]),
  );
}
