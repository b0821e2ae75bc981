import { createServer } from "node:tls";
import { afterEach, describe, expect, it, onTestFinished } from "vitest";
import { createHttp, neverLeft } from "../../src/connections/http.ts";
import { proxyFor, proxyVariables, setProxies } from "../../src/network/proxies.ts";
import { checkHttp } from "../../src/tools/web/http-check.ts";
import { checkTls } from "../../src/tools/web/tls-check.ts";
import { launch } from "../cli/command.ts";
import { SLACK_ANN } from "../support/both.ts";
import { makeCertificate } from "../support/certificate.ts";
import { ANN, order, startStage } from "../support/deputy.ts";
import { serveDns } from "../support/dns.ts";
import { joinTo, listen, startProxy, startSocksProxy } from "../support/proxy.ts";
import { serve } from "../support/serve.ts";
import { startSlack } from "../support/slack.ts";

afterEach(() => setProxies({}));

describe("the choice of a proxy", () => {
  const PROXY = "http://proxy.test:3128/";

  it.each([
    ["*", "https://a.test", false],
    ["corp.test", "https://wiki.corp.test", false],
    ["a.test, .Corp.test", "https://corp.test.", false],
    ["*.corp.test", "https://wiki.corp.test", false],
    ["corp.test", "https://notcorp.test", true],
    ["corp.test:443", "https://corp.test", false],
    ["corp.test:8443", "https://corp.test", true],
    ["10.0.0.0/8", "https://10.1.2.3", false],
    ["10.0.0.0/8,10.0.0.0/99,,", "https://11.1.2.3", true],
    ["[fd00::1]:443 fd01::/16", "https://[fd00::1]", false],
    ["fd01::/16", "wss://[fd01::2]", false],
    ["", "https://localhost:11434", false],
    ["", "https://127.0.0.1", false],
    ["", "wss://a.test", true],
    ["", "http://a.test", false],
  ])("with NO_PROXY=%s, for %s, is %s", (NO_PROXY, url, proxied) => {
    setProxies({ HTTPS_PROXY: PROXY, NO_PROXY });
    expect(proxyFor(new URL(url))?.href).toBe(proxied ? PROXY : undefined);
  });

  it("is passed on to programs in both spellings", () => {
    setProxies({ HTTPS_PROXY: PROXY });
    expect(proxyVariables()).toEqual({ HTTPS_PROXY: PROXY, https_proxy: PROXY });
  });
});

describe("a whole Deputy", () => {
  it.each(["http", "https", "socks5"])("reaches messengers, models and connections by a proxy on %s", async (kind) => {
    const certificate = await makeCertificate("127.0.0.1");
    const proxy = await (kind === "socks5"
      ? startSocksProxy()
      : startProxy(kind === "https" ? certificate : undefined));
    const [stage, slack] = await Promise.all([startStage(), startSlack()]);
    onTestFinished(() => slack.close());
    const { telegram, model } = stage;
    const git = await stage.connect("git", { log: { readOnly: true, run: () => "three commits" } });
    await stage.agent({ id: "dev", tools: ["git_log"], callers: { team: { tools: "*" } } });
    await stage.person({ id: "ann", name: "Ann", role: "member", slackId: SLACK_ANN });
    await stage.talkTo(ANN, "dev");
    await stage.stop();

    // The model and transcription are behind TLS, and the rest is plain.
    const secure = await listen(createServer(certificate, (client) => joinTo(client, Number(new URL(model.url).port))));
    const env = {
      ...stage.env,
      ...slack.env,
      ...model.openAiEnv,
      ANTHROPIC_BASE_URL: `https://127.0.0.1:${secure}`,
      NODE_EXTRA_CA_CERTS: certificate.file,
      https_proxy: proxy.url,
      HTTP_PROXY: proxy.url,
    };
    await launch(["start"], env).logged("slack_connected");
    telegram.says(ANN, order("git_log"));
    await telegram.sees(ANN, "three commits");
    telegram.sends(ANN, { voice: { name: "note.oga", data: "sound" } });
    await telegram.sees(ANN, model.transcript);

    const asked = proxy.asked.join("\n");
    for (const url of [telegram.url, model.url, git.url, slack.url]) expect(asked).toContain(new URL(url).host);
    for (const port of [secure, new URL(slack.url).port]) expect(asked).toContain(`CONNECT 127.0.0.1:${port}`);
    const sentOn = ["/getUpdates", "/file/bot", "/audio/transcriptions", "/auth.test", "/apps.connections.open"];
    expect(sentOn.filter((path) => asked.includes(path))).toEqual(kind === "http" ? sentOn : []);
  });

  it("never sends its own API token by the proxy", async () => {
    const [stage, proxy] = await Promise.all([startStage(), startProxy()]);
    const env = { ...stage.env, DEPUTY_PORT: new URL(stage.url).port, HTTP_PROXY: proxy.url };
    expect((await launch(["chat"], env, { input: "hello\n" }).ended).stdout).toContain("Echo: hello");
    expect(proxy.asked).toEqual([]);
  });
});

it("knows that a connection's call never left when the proxy refuses, and keeps the password to itself", async () => {
  setProxies({ HTTPS_PROXY: (await startProxy()).url.replace("p%40ss", "hunter2") });
  const error = await createHttp()
    .fetch("https://shop.test/")
    .catch((thrown: Error) => thrown);
  expect(neverLeft(error)).toBe(true);
  expect(error).toMatchObject({ cause: { message: expect.stringMatching(/^(?!.*hunter2).*wants another user name/) } });
});

describe("the web tools behind a proxy", () => {
  async function behindProxy() {
    const [proxy, site, dns] = await Promise.all([
      startProxy(),
      serve(({ url, headers }, res) =>
        url === "/away"
          ? res.writeHead(302, { location: "http://127.0.0.2/" }).end()
          : res.writeHead(200, { server: headers.host }).end(),
      ),
      serveDns((name) => (name === "shop.test" ? [{ type: "A", name, data: "127.0.0.1" }] : [])),
    ]);
    for (const { close } of [site, dns]) onTestFinished(close);
    setProxies({ HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url });
    const reach = (...allowed: string[]) => ({
      allowed,
      signal: new AbortController().signal,
      nameServers: [dns.address],
    });
    return { asked: proxy.asked, port: new URL(site.url).port, reach };
  }

  it("ask it for the address that was checked, under the site's own name", async () => {
    const { asked, port, reach } = await behindProxy();
    expect(await checkHttp(`http://shop.test:${port}`, reach("127.0.0.1"))).toContain(`server: shop.test:${port}`);
    const secure = await listen(createServer(await makeCertificate("shop.test")));
    expect(await checkTls(`shop.test:${secure}`, reach("127.0.0.1"))).toContain("Names: shop.test");
    expect(asked).toEqual([`CONNECT 127.0.0.1:${port}`, `CONNECT 127.0.0.1:${secure}`]);
  });

  it("refuse a private address, by name or redirect, without asking it", async () => {
    const { asked, port, reach } = await behindProxy();
    for (const check of [checkHttp, checkTls])
      await expect(check(`http://shop.test:${port}`, reach())).rejects.toThrow("private or reserved");
    await expect(checkHttp(`http://shop.test:${port}/away`, reach("127.0.0.1"))).rejects.toThrow(
      "127.0.0.2 is a private",
    );
    expect(asked).toHaveLength(1);
  });

  it("leave a name to the proxy only if the owners have listed it", async () => {
    const { asked, port, reach } = await behindProxy();
    await expect(checkHttp(`http://wiki.test:${port}`, reach())).rejects.toThrow("network.nameServers");
    expect(await checkHttp(`http://wiki.test:${port}`, reach("wiki.test"))).toContain("answered 200");
    expect(asked).toEqual([`CONNECT wiki.test:${port}`]);
  });
});
