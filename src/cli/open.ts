import type { OpenServices } from "../app/services.ts";
import type { Config } from "../config/environment.ts";
import { loadConfig } from "../config/load.ts";
import { createLog } from "../config/log.ts";
import type { Server } from "../db/embedded.ts";
import { Problem } from "../input/problem.ts";

export const readConfig = (): Config => loadConfig(process.env, process.cwd());

/** Goes straight to the database, so it works whether or not Deputy is running. */
export async function withServices<T>(config: Config, work: (services: OpenServices) => Promise<T>): Promise<T> {
  const { openServices } = await import("../app/services.ts");
  const working = openServices(config, createLog("silent")).then((services) =>
    work(services).finally(() => services.close()),
  );
  return explainLostDatabase(config, working);
}

/** The same for the bare server, which is left unmigrated. */
export async function withServer<T>(config: Config, work: (url: string) => Promise<T>): Promise<T> {
  const server = await openQuietly(config);
  return explainLostDatabase(config, work(server.url)).finally(() => server.close());
}

/** If work fails because Postgres has gone away, connecting again says so in plain words. A driver gives only a stack. */
export async function explainLostDatabase<T>(config: Config, working: Promise<T>): Promise<T> {
  try {
    return await working;
  } catch (error) {
    if (config.DATABASE_URL && !(error instanceof Problem)) await (await openQuietly(config)).close();
    throw error;
  }
}

async function openQuietly(config: Config): Promise<Server> {
  const { openServer } = await import("../db/server.ts");
  return openServer(config, createLog("silent"));
}
