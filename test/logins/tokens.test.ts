import { describe, expect, it } from "vitest";
import { hideSecrets } from "../../src/logins/secrets.ts";
import { MINUTE_MS } from "../../src/time/time.ts";
import { during } from "../connections/harness.ts";
import { signInAs } from "../support/console.ts";
import { GROUP } from "../support/conversation.ts";
import { ANN, BOB, BOSS, startStage } from "../support/deputy.ts";
import { type ProviderOptions, startProvider } from "../support/oauth.ts";
import { startRest } from "../support/rest.ts";
import { until } from "../support/until.ts";
import { addTracker, answerTo, everythingKept, linkIn } from "./tracker.ts";

const paths = {
  "/user": { get: { operationId: "me" } },
  "/issues": { get: { operationId: "mine", security: [{ sso: ["issues"] }] } },
  "/keys": { get: { operationId: "keys" } },
};

/** Its `/keys` answers 401 to every token. */
async function openApi(options?: ProviderOptions) {
  const [stage, provider] = await Promise.all([startStage(), startProvider(options)]);
  const api = await during(
    startRest(paths, ({ url, headers }, res) => {
      const grant = provider.grantOf(headers);
      if (!grant || url === "/keys") return res.writeHead(401).end();
      return res.end(JSON.stringify({ login: grant.user, scope: grant.scope, sent: headers.authorization }));
    }),
  );
  return { stage, provider, api };
}

describe("a pasted token", () => {
  it("is checked, deleted from the chat, kept nowhere in clear, and sent in place of the connection's own", async () => {
    const { stage, provider, api } = await openApi();
    const headers = { authorization: `token ${provider.tokenFor("bot")}`, "X-Api-Key": "the-bots-key", "X-Team": "a" };
    await addTracker(stage, {
      openapi: api.documentUrl,
      login: "personal",
      tokenHeader: "Authorization: token {token}",
      headers,
    });
    await answerTo(stage, ANN, "call tracker_mine", "/connect tracker <token>");
    await answerTo(stage, ANN, "/connect tracker not-a-real-token", "does not accept that token");
    const token = provider.tokenFor("ann.t");
    await answerTo(stage, ANN, `/connect tracker ${token}`, "sent in a group", { chat: GROUP });
    await answerTo(stage, ANN, `/connect tracker ${token}`, 'Heard: HTTP 200\\s+{"login":"ann.t"');
    expect(api.requests.at(-1)?.headers).toMatchObject({ authorization: `token ${token}`, "x-team": "a" });
    expect(api.requests.at(-1)?.headers).not.toHaveProperty("x-api-key");
    await until(() => stage.telegram.erased.size === 3);

    const bobs = provider.tokenFor("bob.t");
    const asBob = await signInAs(stage, "bob");
    await asBob("POST", "/api/chat/console/messages", { key: "one", text: `/connect tracker ${bobs}` });
    await until(async () => (await (await asBob("GET", "/api/me/logins")).text()).includes("bob.t"));
    const kept = await everythingKept(stage);
    expect([token, bobs, "not-a-real-token"].filter((secret) => kept.includes(secret))).toEqual([]);

    await answerTo(stage, ANN, "call tracker_keys", "Heard: HTTP 401");
    await answerTo(stage, ANN, "/connect", "signed in as ann.t");
    await answerTo(stage, BOSS, "call tracker_mine", "Sign in to tracker");
  });

  it("does not ask for a token to be deleted when its message, already deleted, is delivered again", async () => {
    const stage = await startStage();
    const message = stage.telegram.says(ANN, "/connect tracker not-a-real-token");
    await stage.settled();
    expect(stage.telegram.erased).toContain(message.message_id);
    stage.telegram.updates.add("message", message);
    await stage.settled();
    expect(stage.telegram.in(ANN).map(({ text }) => text)).not.toContainEqual(expect.stringContaining("not delete"));
  });

  it("starts a program of the person's own, with only the variables that an owner named, until it is idle", async () => {
    const stage = await startStage();
    const program = { command: process.execPath, args: ["test/connections/stdio-server.mjs"], login: "personal" };
    expect((await stage.api("POST", "/api/connections", { id: "bare", ...program })).body.error).toContain(
      "env: give {token}",
    );
    await addTracker(stage, { ...program, env: { WHO: "{token}", KEY: "{token}" }, effects: { "tracker_*": "read" } });
    await answerTo(
      stage,
      ANN,
      "/connect tracker WHO=ann KEY=k1 NODE_OPTIONS=--version",
      "expected WHO=<value> KEY=<value>",
    );
    await answerTo(stage, ANN, "/connect tracker WHO=ann KEY=key-of-ann", "Connected");
    await answerTo(stage, BOB, "/connect tracker WHO=bob KEY=key-of-bob", "Connected");
    expect((await answerTo(stage, ANN, "call tracker_env", "Heard")).text).toContain('"WHO":"ann","KEY":"[redacted]"');

    const pidOf = async (userId: number) =>
      Number((await answerTo(stage, userId, "call tracker_pid", "Heard")).text.slice(7));
    const pids = [await pidOf(ANN), await pidOf(BOB), await pidOf(ANN)];
    expect(new Set(pids).size).toBe(2);
    await stage.advance(3 * MINUTE_MS);
    await until(() => !pids.some(isAlive));
    expect(pids).not.toContain(await pidOf(ANN));
  });

  it.for([
    ["/connect gitea ghp_A1", "/connect gitea [hidden]"],
    ["@bot /deputy connect gitea\nabc def", "@bot /deputy connect gitea [hidden]"],
    ["/connect ghp_A1", "/connect [hidden]"],
    [`/connect ${"0a".repeat(20)}`, "/connect [hidden]"],
    [`/connect ${"0a".repeat(32)}`, "/connect [hidden]"],
    [`/connect ${"0a".repeat(20)} gitea`, "/connect [hidden]"],
    ["see http://127.0.0.1:3100/oauth/callback?code=c&state=s please", "see [hidden] please"],
    ["/connect gitea", "/connect gitea"],
    ["does /connect work in groups?", "does /connect work in groups?"],
  ])("shows %j as %j", ([text = "", shown]) => expect(hideSecrets(text)).toBe(shown));
});

it("signs in to a REST API where its document says, with the scopes that its operations need", async () => {
  const { stage, provider, api } = await openApi({ client: { id: "deputy", secret: "by-hand-secret" } });
  const authorizationCode = { authorizationUrl: `${provider.url}/authorization`, tokenUrl: `${provider.url}/token` };
  const components = { securitySchemes: { sso: { type: "oauth2", flows: { authorizationCode } } } };
  const connection = { openapi: { openapi: "3.0.3", paths, components }, baseUrl: api.url, login: "personal" };
  const { body } = await stage.api("POST", "/api/connections", { id: "unregistered", ...connection, oauth: {} });
  expect(body.error).toContain(`oauth: register Deputy there with the redirect address ${stage.url}/oauth/callback`);

  await addTracker(stage, { ...connection, oauth: { clientId: "deputy", clientSecret: "by-hand-secret" } });
  const link = linkIn(await answerTo(stage, ANN, "call tracker_mine", "Sign in to"));
  await answerTo(stage, ANN, `/connect ${provider.authorize(link, "ann.t")}`, '"login":"ann.t","scope":"issues"');
});

it("registers no client with a provider while it rehearses a change", async () => {
  const { stage, provider } = await openApi();
  await addTracker(stage, { openapi: { openapi: "3.0.3", paths }, baseUrl: provider.url });
  const change = { login: "personal", oauth: {} };
  expect((await stage.api("PATCH", "/api/connections/tracker?dryRun=true", change)).status).toBe(200);
  expect(provider.registered.size).toBe(0);
  await stage.api("PATCH", "/api/connections/tracker", change);
  expect(provider.registered.size).toBe(1);
});

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
