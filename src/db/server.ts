import type { Config } from "../config/environment.ts";
import type { Log } from "../config/log.ts";
import { type Server, startEmbedded } from "./embedded.ts";

export type DatabaseConfig = Pick<Config, "DEPUTY_HOME" | "DATABASE_URL">;

/** The configured Postgres as it stands, not migrated: the one at `DATABASE_URL`, or else the embedded one. */
export async function openServer(config: DatabaseConfig, log: Log): Promise<Server> {
  if (config.DATABASE_URL) return { url: config.DATABASE_URL, close: async () => {} };
  return startEmbedded(config.DEPUTY_HOME, log);
}
