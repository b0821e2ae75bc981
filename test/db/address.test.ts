import { randomUUID } from "node:crypto";
import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { TLSSocket } from "node:tls";
import { describe, expect, inject, it } from "vitest";
import { formatAddress, parseAddress } from "../../src/db/address.ts";
import { openSignals } from "../../src/db/listener.ts";
import { openDatabase } from "../../src/db/open.ts";
import { openWakeups } from "../../src/queue/wakeups.ts";
import { makeCertificate } from "../support/certificate.ts";
import { afterTest, emptyDatabase, freshDatabase, silent, sql, tempFolder } from "../support/database.ts";
import { joinTo, listen } from "../support/proxy.ts";

const PORT = Number(new URL(inject("postgresUrl")).port);
const SSL_REQUEST = 80_877_103;

/** Uses every kind of connection that Deputy opens. */
async function useAll(address: string): Promise<void> {
  const database = await openDatabase({ DEPUTY_HOME: "unused", DATABASE_URL: address }, silent);
  afterTest(() => database.close());
  const { url, db, hot } = database;
  for (const pool of [db, hot]) expect(await pool.$queryRaw`SHOW TimeZone`).toEqual([{ TimeZone: "UTC" }]);
  await (await openSignals(url, silent)).close();
  const wakeups = await openWakeups({ databaseUrl: url }, silent);
  const woken = new Promise((resolve) => wakeups.work(1, async (id) => resolve(id)));
  wakeups.wake("session");
  expect(await woken).toBe("session");
  await wakeups.close();
}

function refuse(client: Duplex, message: string): void {
  const fields = Buffer.from(`SFATAL\0C28000\0M${message}\0\0`);
  client.end(Buffer.concat([Buffer.from([69, 0, 0, 0, fields.length + 4]), fields]));
}

/** Stands before the real Postgres. With a certificate it insists on TLS, and as PgBouncer does it refuses `options`. */
function front(certificate?: { key: Buffer; cert: Buffer }) {
  function greet(client: Socket): void {
    client.once("data", (first: Buffer) => {
      if (first.readInt32BE(4) === SSL_REQUEST) {
        client.write(certificate ? "S" : "N");
        return greet(
          certificate ? new TLSSocket(client, { isServer: true, ...certificate }).on("error", () => {}) : client,
        );
      }
      if (certificate && !(client instanceof TLSSocket)) return refuse(client, "no pg_hba.conf entry, no encryption");
      if (first.includes("\0options\0")) return refuse(client, "unsupported startup parameter: options");
      joinTo(client, PORT).write(first);
    });
  }
  return createServer(greet);
}

async function urlAt(port: number, query: string): Promise<string> {
  return Object.assign(new URL(await freshDatabase()), { port: String(port), search: query }).href;
}

describe("an address as psql takes it", () => {
  it.each([
    ["postgres://ann:p#s?+%2F@[::1]:6432/my%20db", { user: "ann", password: "p#s?+/", host: "::1", dbname: "my db" }],
    ["postgresql://ann@/db?host=/run/pg&password=a+b", { host: "/run/pg", password: "a+b", sslmode: "disable" }],
    ["postgresql://%2Frun%2Fpg:6432/db?sslmode=require", { host: "/run/pg", port: "6432", sslmode: "disable" }],
    ["host=db.test dbname = db password='it\\'s here'", { host: "db.test", dbname: "db", password: "it's here" }],
    ["postgres://db.test/db?sslrootcert=system", { sslmode: "verify-full" }],
    ["postgres://db.test/db?schema=public&sslmode=no-verify", { sslmode: "require" }],
  ])("is read, and written again: %s", (text, parts) => {
    expect(parseAddress(text)).toMatchObject(parts);
    expect(parseAddress(formatAddress(parseAddress(text)))).toMatchObject(parts);
  });

  it.each([
    ["postgres://ann:hunter2@a.test:1,b.test:2/db", "several hosts"],
    ["postgres://ann:hunter2/x@db.test/db", "%2F"],
    ["postgres://ann:hunter2@db.test/db?sslmode=verify", "unknown sslmode"],
    ["service=main password=hunter2", "has service"],
    ["host=db.test hunter2", "should look like"],
  ])("or else refused with the fix: %s", (text, fix) => {
    expect(() => parseAddress(text)).toThrow(new RegExp(`^(?!.*hunter2)DATABASE_URL .*${fix}`));
  });
});

describe("every connection", () => {
  it.each(["", "sslmode=allow", "sslmode=require", "sslmode=verify-ca&sslrootcert=CA"])(
    "reaches a server with a private authority, given %j",
    async (query) => {
      const certificate = await makeCertificate("db.test");
      await useAll(await urlAt(await listen(front(certificate)), query.replace("CA", certificate.file)));
    },
  );

  it("checks the certificate where psql would, and names the fix", async () => {
    const certificate = await makeCertificate("db.test");
    const url = await urlAt(await listen(front(certificate)), "");
    const trusting = `sslmode=verify-full&sslrootcert=${certificate.file}`;
    await expect(useAll(`${url}?sslrootcert=system`)).rejects.toThrow("Set sslrootcert");
    await expect(useAll(`${url}?sslmode=require&sslrootcert=${(await makeCertificate("a")).file}`)).rejects.toThrow(
      "Set sslrootcert",
    );
    await expect(useAll(`${url}?${trusting}`)).rejects.toThrow("a host name that the certificate has");
    await expect(useAll(`${url}?sslrootcert=${join(tempFolder(), "none")}`)).rejects.toThrow("cannot be read");
    await useAll(`${url}?${trusting}&host=db.test&hostaddr=127.0.0.1`);
  });

  it("passes a pooler without TLS, unless TLS is required", async () => {
    const url = await urlAt(await listen(front()), "");
    await useAll(url);
    await expect(useAll(`${url}?sslmode=require`)).rejects.toThrow("does not support SSL");
  });

  it("takes a Unix socket", async () => {
    const folder = tempFolder();
    await listen(front(), join(folder, ".s.PGSQL.5432"));
    await useAll((await urlAt(PORT, `host=${folder}`)).replace(/@[^/]+/, "@"));
  });
});

it("refuses a pooler that shares a server process between connections", async () => {
  const LOGGED_IN = Buffer.from("R\0\0\0\b\0\0\0\0Z\0\0\0\x05I");
  const KEY_DATA = "K\0\0\0\f";
  let shared: Socket | undefined;
  let speaker: Socket;
  const pooler = createServer((client) => {
    let loggingIn = shared !== undefined;
    shared ??= connect(PORT, "127.0.0.1").on("data", (data: Buffer) => {
      if (data.includes(KEY_DATA)) data.writeInt32BE(0, data.indexOf(KEY_DATA) + KEY_DATA.length);
      speaker.write(data);
    });
    client.on("data", (data) => {
      speaker = client;
      if (loggingIn) client.write(LOGGED_IN);
      else if (!data.toString().startsWith("X")) shared?.write(data);
      loggingIn = false;
    });
  });
  const url = await urlAt(await listen(pooler), "sslmode=disable");
  afterTest(() => shared?.destroy());
  await expect(useAll(url)).rejects.toThrow("pool_mode = session");
});

it("names the grant that the queue needs, and needs it only once", async () => {
  const user = `user_${randomUUID().slice(0, 8)}`;
  const owners = await emptyDatabase();
  await sql(owners, `CREATE USER ${user} PASSWORD 'secret'; GRANT CREATE ON SCHEMA public TO ${user}`);
  const url = Object.assign(new URL(owners), { username: user, password: "secret" });
  const grant = `CREATE ON DATABASE ${url.pathname.slice(1)}`;
  await expect(useAll(url.href)).rejects.toThrow(`run GRANT ${grant} TO ${user}, or`);
  await sql(owners, `GRANT ${grant} TO ${user}`);
  await useAll(url.href);
  await sql(owners, `REVOKE ${grant} FROM ${user}`);
  await useAll(url.href);
});

it("says so in one line when the database is read-only, or its tables are another user's", async () => {
  const user = `user_${randomUUID().slice(0, 8)}`;
  const url = await freshDatabase();
  await sql(url, `CREATE USER ${user} PASSWORD 'secret'`);
  await expect(useAll(`${url}&options=-c default_transaction_read_only=on`)).rejects.toThrow("the primary's address");
  await expect(useAll(`${url}&user=${user}&password=secret`)).rejects.toThrow(/permission denied.*Check the user/);
});
