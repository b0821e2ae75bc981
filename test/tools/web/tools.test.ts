import { describe, expect, it, onTestFinished } from "vitest";
import { ANN, startStage } from "../../support/deputy.ts";
import { serveDns } from "../../support/dns.ts";
import { serve } from "../../support/serve.ts";
import { useTool } from "../../support/use-tool.ts";

/** A site on loopback, and a name server of its own that gives every name that address. */
async function withSite() {
  const stage = await startStage();
  const site = await serve((req, res) =>
    req.url === "/report.csv"
      ? res.writeHead(200, { "content-type": "text/csv" }).end("a,b")
      : res
          .writeHead(200, { "content-type": "text/html" })
          .end("<title>Wiki</title><script>x()</script><p>Lunch is at noon"),
  );
  const dns = await serveDns((name) => [{ type: "A", name, data: "127.0.0.1" }]);
  onTestFinished(() => site.close().then(dns.close));
  const seen = { connections: 0 };
  site.server.on("connection", () => seen.connections++);
  const network = (changes: object) => stage.api("PATCH", "/api/settings", { network: changes });
  expect((await network({ nameServers: [dns.address] })).status).toBe(200);
  return { stage, seen, network, url: `http://wiki.test:${new URL(site.url).port}` };
}

describe("a private host", () => {
  it("is refused by every tool until an owner lists it", async () => {
    const { stage, seen, url } = await withSite();
    for (const tool of ["web_fetch", "http_check", "show_media"])
      expect(await useTool(stage, ANN, tool, { url })).toContain("private or reserved");
    expect(await useTool(stage, ANN, "tls_check", { host: url })).toContain("private or reserved");
    expect(await useTool(stage, ANN, "dns_lookup", { name: "wiki.test" })).not.toContain("127.0.0.1");
    expect(seen.connections).toBe(0);
  });

  it("is read, checked and shown once it is listed", async () => {
    const { stage, network, url } = await withSite();
    await network({ privateHosts: ["*.test"] });
    expect(await useTool(stage, ANN, "web_fetch", { url })).not.toContain("x()");
    await stage.telegram.sees(ANN, "Lunch is at noon");
    expect(await useTool(stage, ANN, "http_check", { url })).toContain("answered 200 OK");
    expect(await useTool(stage, ANN, "dns_lookup", { name: "wiki.test", type: "a" })).toContain("A 127.0.0.1");
    expect(await useTool(stage, ANN, "tls_check", { host: url })).toContain("No TLS connection to wiki.test");
    await useTool(stage, ANN, "show_media", { url: `${url}/report.csv` });
    expect((await stage.telegram.sees(ANN, ({ file }) => file)).file?.name).toBe("report.csv");
  });

  it("cannot be listed in a form that would match nothing", async () => {
    const { network } = await withSite();
    for (const entry of ["http://wiki.test", "wiki.test:80", "127.0.0.256", "127.0.0.0/33", "*"]) {
      const { status, body } = await network({ privateHosts: [entry] });
      expect([entry, status, body.error]).toEqual([entry, 400, expect.stringContaining("network.privateHosts.0")]);
    }
  });
});
