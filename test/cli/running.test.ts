import { createServer } from "node:http";
import { expect, it } from "vitest";
import { findRunning } from "../../src/cli/running.ts";
import { Environment } from "../../src/config/environment.ts";
import { listen } from "../support/proxy.ts";

it("finds a running Deputy whose health has fewer fields, so that no command starts another beside it", async () => {
  const port = await listen(createServer((_, response) => response.end('{"database": "ok", "queue": "ok"}')));
  const config = Environment.parse({
    DEPUTY_PORT: port,
    DEPUTY_HOME: ".",
    DEPUTY_API_TOKEN: "t".repeat(32),
    DEPUTY_SECRET: "s".repeat(32),
  });
  expect(await findRunning(config)).toMatchObject({ url: `http://127.0.0.1:${port}`, database: "ok" });
});
