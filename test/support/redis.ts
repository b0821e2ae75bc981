import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { freePort } from "../../src/db/postgres/port.ts";
import { afterTest, tempFolder } from "./database.ts";
import { until } from "./until.ts";

export interface TestRedis {
  url: string;
  /** As `kill -9` does. Nothing is kept. */
  stop(): Promise<void>;
  /** Again, on the same port. */
  start(): Promise<void>;
}

/** A `redis-server` from PATH on a free loopback port, stopped when the test ends. */
export async function startRedis(): Promise<TestRedis> {
  const port = await freePort();
  const cwd = tempFolder();
  let server: ChildProcess | undefined;

  const redis: TestRedis = {
    url: `redis://127.0.0.1:${port}`,
    async start() {
      const started = spawn("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", ""], { cwd });
      await once(started, "spawn");
      server = started;
      let output = "";
      started.stdout.on("data", (chunk) => (output += chunk));
      await until(() => output.includes("Ready to accept connections"));
    },
    async stop() {
      if (server?.kill("SIGKILL")) await once(server, "exit");
    },
  };
  afterTest(() => redis.stop());
  await redis.start();
  return redis;
}
