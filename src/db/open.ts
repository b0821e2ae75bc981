import type { Log } from "../config/log.ts";
import { createClient } from "./client.ts";
import { withConnection } from "./connection.ts";
import type { PrismaClient } from "./generated/client.ts";
import { openHotPath } from "./hot-path.ts";
import { migrate } from "./migrate.ts";
import { type DatabaseConfig, openServer } from "./server.ts";
import type { Db } from "./store.ts";

export interface Database {
  url: string;
  db: PrismaClient;
  hot: Db;
  close(): Promise<void>;
}

/** The configured database, running and migrated. */
export async function openDatabase(config: DatabaseConfig, log: Log): Promise<Database> {
  const server = await openServer(config, log);
  try {
    const migrations = await withConnection(server.url, migrate);
    if (migrations.length > 0) log.info({ migrations }, "database_migrated");
  } catch (error) {
    await server.close();
    throw error;
  }

  const db = createClient(server.url, log);
  const hotPath = openHotPath(db, server.url, log);
  return {
    url: server.url,
    db,
    hot: hotPath.hot,
    async close() {
      await Promise.all([db.$disconnect(), hotPath.close()]);
      await server.close();
    },
  };
}
