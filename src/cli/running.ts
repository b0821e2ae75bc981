import { isIPv6 } from "node:net";
import * as z from "zod";
import type { Config } from "../config/environment.ts";
import { Disk } from "../db/disk.ts";
import { neverProxy } from "../network/proxies.ts";

const ANSWER_WITHIN_MS = 3000;

/** Lenient, since `deputy chat` would otherwise start beside a Deputy of another version, and migrate its database. */
const Health = z.object({
  database: z.string(),
  disk: Disk.default("ok"),
  messengers: z.record(z.string(), z.string()).default({}),
});

export type Running = z.output<typeof Health> & { url: string };

/** The Deputy that answers at the configured address, if one does, with what it says of its health. */
export async function findRunning(config: Config): Promise<Running | undefined> {
  const host = ["0.0.0.0", "::"].includes(config.DEPUTY_HOST) ? "127.0.0.1" : config.DEPUTY_HOST;
  const url = `http://${isIPv6(host) ? `[${host}]` : host}:${config.DEPUTY_PORT}`;
  neverProxy(url);
  try {
    const response = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    return { url, ...Health.parse(await response.json()) };
  } catch {
    return undefined;
  }
}
