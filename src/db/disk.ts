// Whether the database has room to write. Reads go on working on a full disk, so no other check would notice.
import { statfs } from "node:fs/promises";
import type pg from "pg";
import * as z from "zod";
import type { Config } from "../config/environment.ts";
import { MIB } from "../input/bytes.ts";

const DISK_FULL = "53100";
/** Whatever could not be saved is tried again well within this time. */
const REMEMBERED_MS = 30_000;
/** Postgres adds to its log 16 MiB at a time, and stops if it cannot. */
const FREE_BYTES = { full: 16 * MIB, low: 256 * MIB };

export const Disk = z.enum(["ok", "low", "full"]);
export type Disk = z.output<typeof Disk>;

let refusedAtMs = -Infinity;

/** This is all that can be known of the disk of a Postgres on another machine. */
export function watchForFullDisk(client: pg.Client): void {
  client.connection.on("errorMessage", ({ code }: pg.DatabaseError) => {
    if (code === DISK_FULL) refusedAtMs = Date.now();
  });
}

export async function checkDisk(
  config: Pick<Config, "DEPUTY_HOME" | "DATABASE_URL">,
  now: Date,
  leastFree = FREE_BYTES,
): Promise<Disk> {
  if (now.getTime() - refusedAtMs < REMEMBERED_MS) return "full";
  // A folder that is not there yet holds nothing.
  const disk = config.DATABASE_URL ? undefined : await statfs(config.DEPUTY_HOME).catch(() => undefined);
  if (!disk) return "ok";
  const free = disk.bavail * disk.bsize;
  const hasNoInodes = disk.files > 0 && disk.ffree === 0;
  return free < leastFree.full || hasNoInodes ? "full" : free < leastFree.low ? "low" : "ok";
}
