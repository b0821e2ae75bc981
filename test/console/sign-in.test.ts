import { describe, expect, it } from "vitest";
import { linkFor, signInAs, spend } from "../support/console.ts";
import { ANN, startStage } from "../support/deputy.ts";

const MINUTE = 60_000;
const PERSON = "/api/console/person";

describe("a sign-in link", () => {
  it("comes from /console with its code in the fragment, and gives a Secure cookie under https", async () => {
    const stage = await startStage({ env: { DEPUTY_PUBLIC_URL: "https://deputy.example.com" } });
    stage.telegram.says(ANN, "/console");
    const card = await stage.telegram.sees(ANN, "signs you in");
    const [link = "", code = ""] = /https:\/\/deputy\.example\.com\/#\/sign-in\/(\w+)/.exec(card.text) ?? [];

    const set = (await spend(stage, link)).headers.get("set-cookie") ?? "";
    expect(set).toMatch(/^__Host-deputy=\w{48}; Max-Age=1209600; Path=\/; HttpOnly; Secure; SameSite=Strict$/);
    const cookie = set.split(";")[0] ?? "";
    expect(await (await fetch(stage.url + PERSON, { headers: { cookie } })).json()).toMatchObject({ id: "ann" });

    const events = await stage.api("GET", "/api/audit");
    const kept = JSON.stringify([await stage.db.signIn.findMany(), events.body, stage.logs]);
    expect(kept).not.toContain(code);
    expect(kept).not.toContain(cookie.split("=")[1]);
  });

  it("works once, even for two browsers at the same moment", async () => {
    const stage = await startStage();
    const link = await linkFor(stage, "ann");
    const answers = await Promise.all([spend(stage, link), spend(stage, link), spend(stage, link)]);
    expect(answers.map(({ status }) => status).sort((a, b) => a - b)).toEqual([204, 401, 401]);
  });

  it("expires, and is no cookie", async () => {
    const stage = await startStage();
    const link = await linkFor(stage, "ann");
    const asCookie = await fetch(stage.url + PERSON, { headers: { cookie: `deputy=${link.split("/").at(-1)}` } });
    expect(asCookie.status).toBe(401);
    await stage.advance(11 * MINUTE);
    expect((await spend(stage, link)).status).toBe(401);
  });

  it("limits wrong codes without locking out a right one", async () => {
    const stage = await startStage();
    const statuses = new Set<number>();
    for (let tries = 0; tries < 35; tries++) statuses.add((await spend(stage, `wrong${tries}`)).status);
    expect([...statuses]).toEqual([401, 429]);
    expect((await spend(stage, await linkFor(stage, "ann"))).status).toBe(204);
  });
});

describe("a cookie", () => {
  it("ends on sign-out, everywhere if asked, with time, and with its person", async () => {
    const stage = await startStage();
    const [desk, phone, tablet] = [
      await signInAs(stage, "ann"),
      await signInAs(stage, "ann"),
      await signInAs(stage, "ann"),
    ];
    const [bob, boss] = [await signInAs(stage, "bob"), await signInAs(stage, "boss")];
    const working = () =>
      Promise.all([desk, phone, tablet, bob, boss].map(async (send) => (await send("GET", PERSON)).ok));

    await desk("POST", "/api/console/sign-out");
    expect(await working()).toEqual([false, true, true, true, true]);
    await phone("POST", "/api/console/sign-out", { everywhere: true });
    expect(await working()).toEqual([false, false, false, true, true]);
    await stage.api("DELETE", "/api/people/bob");
    await stage.person({ id: "bob", name: "Another Bob", role: "member" });
    expect(await working()).toEqual([false, false, false, false, true]);
    await stage.advance(15 * 24 * 60 * MINUTE);
    expect(await working()).not.toContain(true);
  });

  it("ends when a messenger account is taken from its person, and not when one is added", async () => {
    const stage = await startStage();
    const [ann, link] = [await signInAs(stage, "ann"), await linkFor(stage, "ann")];
    await stage.api("PATCH", "/api/people/ann", { telegramId: ANN, slackId: "T0TEAM:UANN" });
    expect((await ann("GET", PERSON)).status).toBe(200);
    await stage.api("PATCH", "/api/people/ann", { telegramId: 99 });
    expect([(await ann("GET", PERSON)).status, (await spend(stage, link)).status]).toEqual([401, 401]);
  });

  it("has the role that its person has now", async () => {
    const stage = await startStage();
    const ann = await signInAs(stage, "ann");
    for (const [role, status] of [
      ["owner", 200],
      ["member", 403],
    ]) {
      await stage.api("PATCH", "/api/people/ann", { role });
      expect((await ann("GET", "/api/agents")).status).toBe(status);
    }
  });

  it("is refused from another origin, and for a write without the console's header", async () => {
    const stage = await startStage();
    const { cookie } = await signInAs(stage, "boss");
    const body = JSON.stringify({ id: "forged", label: "Forged" });
    const post = (headers: object) =>
      fetch(`${stage.url}/api/agents`, { method: "POST", body, headers: { cookie, ...headers } });

    expect((await post({})).status).toBe(403);
    expect((await post({ "x-deputy-console": "1", "sec-fetch-site": "same-site" })).status).toBe(403);
    expect((await fetch(stage.url + PERSON, { headers: { cookie, "sec-fetch-site": "cross-site" } })).status).toBe(403);
    expect((await spend(stage, await linkFor(stage, "ann"), {})).status).toBe(403);
    const preflight = await fetch(`${stage.url}/api/agents`, {
      method: "OPTIONS",
      headers: { origin: "http://localhost" },
    });
    expect(preflight.headers.has("access-control-allow-origin")).toBe(false);
    expect((await post({ "x-deputy-console": "1", "sec-fetch-site": "same-origin" })).status).toBe(201);
  });
});

describe("the console's files", () => {
  it("allow no inline script, no other host and no framing, and are not sent twice", async () => {
    const stage = await startStage();
    const page = await fetch(stage.url);
    const policy = page.headers.get("content-security-policy");
    expect(policy).toMatch(/default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|https?:|\*/);
    expect(await page.text()).toContain("assets/main.js");

    const script = await fetch(`${stage.url}/assets/main.js`);
    expect(script.headers.get("content-type")).toContain("javascript");
    const again = await fetch(script.url, { headers: { "if-none-match": script.headers.get("etag") ?? "" } });
    expect(again.status).toBe(304);
    expect((await fetch(`${stage.url}/assets/..%2Ffiles.js`)).status).toBe(404);
  });
});
