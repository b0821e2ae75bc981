import { createServer, type Socket } from "node:net";
import { expect, it } from "vitest";
import { freshDatabase, sql, tempFolder } from "../support/database.ts";
import { joinTo, listen } from "../support/proxy.ts";
import { run } from "./command.ts";

const runOn = (url: URL, command: string) =>
  run([command], { DEPUTY_HOME: tempFolder(), DEPUTY_PORT: "0", DATABASE_URL: url.href });

/** A database that goes away for good when it is sent these words. */
async function dyingAt(words: string): Promise<URL> {
  const url = new URL(await freshDatabase());
  const port = Number(url.port);
  const clients: Socket[] = [];
  const proxy = createServer((client) => {
    clients.push(client);
    client.on("data", (bytes) => {
      if (!bytes.includes(words)) return;
      proxy.close();
      for (const each of clients) each.destroy();
    });
    joinTo(client, port);
  });
  url.port = String(await listen(proxy));
  return url;
}

it.each([
  ["start", "secret"],
  ["start", "restored"],
  ["export", '"public"."agents"'],
  ["backup", "TO STDOUT"],
])("says in one line that Postgres went away under %s, at %s", async (command, words) => {
  expect(await runOn(await dyingAt(words), command)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^deputy: Cannot connect to Postgres at 127.0.0.1.*ECONNREFUSED.*\n$/),
  });
});

it("does not blame the connection for another failure, on a server without TLS", async () => {
  const url = new URL(await freshDatabase());
  await sql(url.href, "ALTER TABLE settings RENAME TO elsewhere");
  url.search = "";
  const { code, stderr } = await runOn(url, "start");
  expect(code).toBe(1);
  expect(stderr).toContain("public.settings");
});
