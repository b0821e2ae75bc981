import type { OpenServices } from "../app/services.ts";
import type { Config } from "../config/environment.ts";
import { loadConfig } from "../config/load.ts";
import { createLog } from "../config/log.ts";

export const readConfig = (): Config => loadConfig(process.env, process.cwd());

/** Goes straight to the database, so it works whether or not Deputy is running. */
export async function withServices<T>(config: Config, work: (services: OpenServices) => Promise<T>): Promise<T> {
  const { openServices } = await import("../app/services.ts");
  const services = await openServices(config, createLog("silent"));
  return work(services).finally(() => services.close());
}

/** The same for the bare server, which is left unmigrated. */
export async function withServer<T>(config: Config, work: (url: string) => Promise<T>): Promise<T> {
  const { openServer } = await import("../db/server.ts");
  const server = await openServer(config, createLog("silent"));
  return work(server.url).finally(() => server.close());
}
