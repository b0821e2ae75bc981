import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { createServer as createTlsServer } from "node:tls";
import { gzipSync } from "node:zlib";
import type { Answer } from "dns-packet";
import { afterAll, describe, expect, it } from "vitest";
import { lookUpDns } from "../../../src/tools/web/dns-lookup.ts";
import { withFetched } from "../../../src/tools/web/fetch.ts";
import { checkHttp } from "../../../src/tools/web/http-check.ts";
import { readFetched } from "../../../src/tools/web/page.ts";
import type { Reach } from "../../../src/tools/web/reach.ts";
import { checkTls } from "../../../src/tools/web/tls-check.ts";
import { makeCertificate } from "../../support/certificate.ts";
import { serveDns } from "../../support/dns.ts";
import { makePdf } from "../../support/documents.ts";
import { serve } from "../../support/serve.ts";
import { until } from "../../support/until.ts";

// Every address here is a loopback server of this file, and every name is answered by its own DNS server.
let respond: (res: ServerResponse, path: string) => unknown;
let connections = 0;
const site = await serve((req, res) => respond(res, req.url ?? ""));
site.server.on("connection", () => connections++);
const { port } = new URL(site.url);

let zone: (name: string, type: string) => Answer[] = () => [];
const dns = await serveDns((name, type) => zone(name, type));
const pointTo = (data: string) => (zone = (name) => [{ type: "A", name, data }]);
afterAll(site.close);
afterAll(dns.close);

const reach = (allowed = ["127.0.0.1"], more?: Partial<Reach>): Reach => ({
  allowed,
  signal: new AbortController().signal,
  nameServers: [dns.address],
  ...more,
});
const answerWith = (type: string, body: string | Buffer, headers = {}) => {
  respond = (res) => res.writeHead(200, { "content-type": type, ...headers }).end(body);
};

const fetchFile = (url: string, from: Reach) =>
  withFetched({ run: { root: "person:ann" }, signal: from.signal }, url, from, async (file) => file);

describe("the guard", () => {
  it.each([fetchFile, checkHttp, checkTls])("keeps %o from an unlisted address in any spelling", async (call) => {
    pointTo("127.0.0.1");
    const before = connections;
    for (const host of ["127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]", "site.test"]) {
      await expect(call(`http://${host}:${port}`, reach([]))).rejects.toMatchObject({ kind: "forbidden" });
    }
    expect(connections).toBe(before);
  });

  it.each(["site.test", "127.0.0.1", "127.0.0.0/30"])("lets a name through when %s is listed", async (entry) => {
    pointTo("127.0.0.1");
    answerWith("text/plain", "ok");
    expect(await checkHttp(`http://site.test:${port}`, reach([entry]))).toContain("answered 200 OK");
  });

  it("checks every redirect", async () => {
    pointTo("127.0.0.1");
    respond = (res, path) =>
      path === "/" ? res.writeHead(302, { location: `${site.url}/secret` }).end() : res.end("s");
    await expect(fetchFile(`http://site.test:${port}`, reach(["site.test"]))).rejects.toThrow("127.0.0.1 is a private");
  });

  it("connects to the address that it checked, whatever the name says afterwards", async () => {
    let asked = 0;
    zone = (name, type) => [{ type: "A", name, data: type === "A" && asked++ === 0 ? "127.0.0.1" : "127.0.0.2" }];
    answerWith("text/plain", "ok");
    expect(String((await fetchFile(`http://site.test:${port}`, reach())).data)).toBe("ok");
    expect(asked).toBe(1);
  });

  it.each([
    ["/", "redirects more than 10 times"],
    ["file:///nothing", "Only http and https"],
  ])("does not follow redirects to %s", async (location, message) => {
    respond = (res) => res.writeHead(301, { location }).end();
    await expect(fetchFile(site.url, reach())).rejects.toThrow(message);
  });

  it("counts size after decompression", async () => {
    answerWith("text/plain", gzipSync(Buffer.alloc(21 * 2 ** 20)), { "content-encoding": "gzip" });
    await expect(fetchFile(site.url, reach())).rejects.toThrow("over the limit of 20 MB");
  });

  it("gives up on a body that never ends", async () => {
    respond = (res) => res.write("a");
    await expect(fetchFile(site.url, reach(undefined, { maxTimeMs: 200 }))).rejects.toThrow("within 0.2 seconds");
  });

  it("hangs up when the caller stops", async () => {
    const stop = new AbortController();
    let isClosed = false;
    respond = (res) => res.on("close", () => (isClosed = true)).write("a", () => stop.abort(new Error("stopped")));
    await expect(fetchFile(site.url, reach(undefined, { signal: stop.signal }))).rejects.toThrow(/^stopped$/);
    await until(() => isClosed);
  });
});

describe("a page", () => {
  const readPage = async (url: string, from: Reach) => readFetched(await fetchFile(url, from), from.signal);

  it("gives the title, the main text and absolute links", async () => {
    const html = `<meta charset="windows-1252"><title>Caf\xe9</title><nav><a href="/about">About</a></nav>
      <main><h1>Menu</h1><script>track()</script><p hidden>Unseen</p><p>See <a href="tea">our tea</a>.</p>
      <table><tr><th>Tea<th>Price<tr><td>Green<td>3 \x80</table><pre>[](a)\n  b</pre></main>`;
    answerWith("text/html", Buffer.from(html, "latin1"));
    expect((await readPage(`${site.url}/shop/`, reach())).split("\n\n")).toEqual([
      `Title: Café\nURL: ${site.url}/shop/`,
      "# Menu",
      `See [our tea](${site.url}/shop/tea).`,
      "| Tea | Price |\n| Green | 3 € |",
      "[](a)\n  b",
      `Other links on the page:\n- [About](${site.url}/about)`,
    ]);
  });

  it("says so when a page is drawn by script", async () => {
    answerWith("text/html", "<title>App</title><div id=root></div><script>draw()</script>");
    expect(await readPage(site.url, reach())).toContain("may need JavaScript");
  });

  it("reads documents, and leaves JSON as it is", async () => {
    answerWith("application/pdf", await makePdf((pdf) => pdf.text("Report")));
    expect(await readPage(site.url, reach())).toBe("[Page 1]\nReport");
    answerWith("application/json", '{"a": "<b>"}');
    expect(await readPage(site.url, reach())).toBe('{"a": "<b>"}');
  });

  it("does not pass off an error page as content", async () => {
    respond = (res) => res.writeHead(404).end("Try our shop");
    await expect(readPage(site.url, reach())).rejects.toMatchObject({
      kind: "missing",
      message: `${site.url}/ answered 404 Not Found.`,
    });
  });
});

it("a download gets a name that cannot leave its folder", async () => {
  answerWith("image/png", "x", { "content-disposition": "attachment; filename*=UTF-8''..%2F..%2F%D1%8F.png" });
  expect(await fetchFile(site.url, reach())).toMatchObject({ name: "я.png", mediaType: "image/png" });
});

describe("checkHttp", () => {
  it("reports redirects, status and headers, but no cookie", async () => {
    respond = (res, path) =>
      res.writeHead(path === "/" ? 301 : 503, { location: "/new", "retry-after": "5", "set-cookie": "id=1" }).end();
    const report = await checkHttp(site.url, reach());
    expect(report).toMatch(/301 Moved Permanently, to \/new\n.*\/new answered 503 .* after \d+ ms\nretry-after: 5$/);
  });

  it("explains a site that is down", async () => {
    zone = () => [];
    expect(await checkHttp("gone.test", reach())).toContain("does not exist in DNS");
    respond = (res) => res.destroy();
    expect(await checkHttp(site.url, reach())).toContain("closed the connection");
  });
});

describe("checkTls", () => {
  it("gives expiry, issuer, names and every reason for distrust", async ({ onTestFinished }) => {
    const server = createTlsServer(await makeCertificate("shop.test"), (socket) => socket.on("error", () => {}));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const tlsPort = (server.address() as AddressInfo).port;
    pointTo("127.0.0.1");

    const report = await checkTls(`shop.test:${tlsPort}`, reach());
    expect(report).toMatch(/NOT trusted: the certificate is self-signed \(\w+\)\.\nExpires: .*, in 29 days/);
    expect(report).toContain("Issuer: Shop, Acme\nNames: shop.test\nProtocol: TLSv1.3");
    const later = new Date(Date.now() + 40 * 86_400_000);
    expect(await checkTls(`other.test:${tlsPort}`, reach(), later)).toMatch(
      /for another name.*\nExpired: .*, 10 days ago/,
    );
    await expect(fetchFile(`shop.test:${tlsPort}`, reach())).rejects.toThrow("self-signed");
  });

  it("explains a port that does not speak TLS, or stays silent", async ({ onTestFinished }) => {
    expect(await checkTls(`127.0.0.1:${port}`, reach())).toContain("does not speak TLS");
    const silent = createServer((socket) => socket.resume());
    await once(silent.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void silent.close());
    const target = `127.0.0.1:${(silent.address() as AddressInfo).port}`;
    expect(await checkTls(target, reach(undefined, { maxTimeMs: 100 }))).toContain("within 0.1 seconds");
  });
});

describe("lookUpDns", () => {
  it("lists the usual records, and hides unlisted private addresses wherever they appear", async () => {
    zone = (name) => [
      { type: "A", name, ttl: 60, data: "127.0.0.1" },
      { type: "A", name, ttl: 60, data: "127.0.0.2" },
      { type: "AAAA", name, ttl: 60, data: "::1" },
      { type: "MX", name, data: { preference: 10, exchange: "mail.test" } },
      { type: "TXT", name, data: ["v=spf1 ip4:127.0.0.2 ", "ip6:::1 -all"] },
    ];
    const report = await lookUpDns("https://shop.test/page", reach());
    expect(report).toContain("A 127.0.0.1 (TTL 60)\nA [private address, hidden]");
    expect(report).toContain("CNAME none\nMX 10 mail.test");
    expect(report).not.toMatch(/127\.0\.0\.2|::1/);
    expect(await lookUpDns("shop.test", { ...reach(["shop.test"]), type: "AAAA" })).toMatch(/:\nAAAA ::1 \(TTL 60\)$/);
  });

  it("says when a name does not exist", async () => {
    zone = () => [];
    expect(await lookUpDns("gone.test", reach())).toBe(
      "No records for gone.test: the name does not exist in DNS (ENOTFOUND).",
    );
  });

  it("names a private address only when it is listed", async () => {
    zone = (name) => [{ type: "PTR", name, data: "db.test" }];
    expect(await lookUpDns("127.0.0.2", reach(["127.0.0.2"]))).toContain("PTR db.test");
    await expect(lookUpDns("127.0.0.2", reach())).rejects.toMatchObject({ kind: "forbidden" });
  });
});
