import { describe, expect, inject, it, onTestFinished } from "vitest";
import { startDeputy } from "../../src/app/deputy.ts";
import { ROUTES } from "../../src/app/routes.ts";
import { Environment } from "../../src/config/environment.ts";
import { anyone } from "../../src/http/access.ts";
import { silent, sql } from "../support/database.ts";
import { ANN, API_TOKEN, order, startStage } from "../support/deputy.ts";
import { startSlack } from "../support/slack.ts";

const authorization = `Bearer ${API_TOKEN}`;

describe("the API", () => {
  it("turns away a wrong token on every route, slows a guesser, and never locks out the right one", async () => {
    const stage = await startStage();
    const wrong = (path: string, method = "GET") =>
      fetch(stage.url + path, { method, headers: { authorization: `${authorization}x` } });
    for (const { method, path } of ROUTES.filter(
      ({ access, path }) => access !== anyone && /^\/api\/(?!console\/sign-in)/.test(path),
    )) {
      const { status } = await wrong(path.replace(/:\w+/g, "x"), method);
      expect(status, `${method} ${path}`).toBe(401);
    }
    for (let tries = 0; tries < 30; tries++) await wrong("/api/agents");
    expect((await wrong("/api/agents")).status).toBe(429);
    expect((await stage.api("GET", "/api/agents")).status).toBe(200);
    await stage.advance(60_000);
    expect((await wrong("/api/agents")).status).toBe(401);
  });

  it("names the cause of each bad request", async () => {
    const stage = await startStage();
    const agent = (more: string) => `{"id":"a","label":"A",${more}}`;
    const cases: [request: string, body: string | Uint8Array | undefined, status: number, cause: string][] = [
      ["POST /api/agents", "{", 400, "not JSON"],
      ["POST /api/agents", new Uint8Array([0x22, 0xff, 0x22]), 400, "not UTF-8"],
      ["POST /api/agents", "null", 400, "expected an object"],
      ["POST /api/agents", agent('"colour":1'), 400, "colour: unknown field"],
      ["POST /api/agents", agent('"callers":{"The Team":{"tools":[]}}'), 400, "callers.The Team: expected owner"],
      ["POST /api/policies", '{"id":"a","scope":"company","limits":{"step":1}}', 400, "limits.step: unknown field"],
      ["POST /api/knowledge", '{"title":"a","body":"b","expiresAt":"0000-01-01T00:00:00Z"}', 400, "expiresAt"],
      ["PATCH /api/settings", '{"ops":{"agent":"grifin"}}', 400, "ops.agent: there is no"],
      ["GET /api/audit?since=0000-01-01", undefined, 400, "since"],
      ["POST /api/agents", agent('"callers":{"team":{"tools":7}}'), 400, "callers.team.tools"],
      ["POST /api/agents", agent('"domain":"a\\u0000"'), 400, "domain: holds a NUL"],
      ["POST /api/agents", agent('"tools":["\\ud83d"]'), 400, "tools.0: holds half"],
      ["POST /api/agents", agent(`"tools":${"[".repeat(100_000)}${"]".repeat(100_000)}`), 400, "tools: nested"],
      ["POST /api/agents", agent(`"domain":"${"x".repeat(2 ** 20)}"`), 413, "1 MiB"],
      ["PATCH /api/settings", '{"retentionDays":0}', 400, "retentionDays"],
      ["GET /api/agents/a%00", undefined, 400, "id: holds a NUL"],
      ["GET /api/agents/%ED%A0%BD", undefined, 404, "no agent"],
      ["GET /api/runs?tag=%00", undefined, 400, "tag: holds a NUL"],
      ["GET /api/runs?status=lost", undefined, 400, "status"],
      ["GET /api/runs?staus=done", undefined, 400, "staus"],
      ["GET /api/runs?limit=1001", undefined, 400, "limit"],
      ["GET /api/runs?cursor=x", undefined, 400, "cursor"],
      [`GET /api/audit?cursor=${btoa("1:abcd")}`, undefined, 400, "cursor"],
      ["GET /api/audit?since=yesterday", undefined, 400, "since"],
      ["DELETE /api/agents", undefined, 405, "takes GET, POST"],
      ["GET /api/agent", undefined, 404, "no route /api/agent"],
    ];
    for (const [request, body, status, cause] of cases) {
      const [method, path] = request.split(" ");
      const response = await fetch(stage.url + path, { method, body, headers: { authorization } });
      expect([response.status, await response.json()], request).toMatchObject([
        status,
        { error: expect.stringContaining(cause) },
      ]);
    }
  });

  it("describes its routes in an OpenAPI document that Deputy itself can connect to", async () => {
    const { api, url, services } = await startStage();
    const { body: openapi } = await api("GET", "/api/openapi.json");
    expect(openapi.paths["/api/agents"].post.requestBody.content["application/json"].schema).toMatchObject({
      required: ["id", "label"],
      additionalProperties: false,
    });
    expect(openapi.paths["/api/import"].post.requestBody).toMatchObject({
      required: true,
      content: { "multipart/form-data": { schema: { properties: { file: { items: { format: "binary" } } } } } },
    });
    expect(new Set(JSON.stringify(openapi).match(/(?<="\$ref":")[^"]*/g))).toEqual(
      new Set(["#/components/responses/Refusal"]),
    );
    const connection = { id: "self", openapi, baseUrl: url, headers: { authorization } };
    const { status, body } = await api("POST", "/api/connections", connection);
    expect([status, body.warnings]).toEqual([201, []]);
    expect(JSON.stringify((await api("GET", "/api/connections")).body)).not.toContain(API_TOKEN);
    const { tools } = (await api("GET", "/api/tools")).body;
    expect(tools).toContainEqual(expect.objectContaining({ name: "self_delete_agents_id", effect: "irreversible" }));
    expect((await api("DELETE", "/api/connections/self")).status).toBe(204);
    expect((await api("GET", "/api/audit?type=connection_removed")).body.events).toMatchObject([{ person: "boss" }]);
    const left = (await api("GET", "/api/tools")).body.tools;
    expect(services.builtIns).toEqual(expect.arrayContaining(left.map(({ name }) => name)));
  });

  it("issues an invitation that a stranger can redeem", async () => {
    const stage = await startStage();
    const { status, body } = await stage.api("POST", "/api/invitations");
    expect([status, body.links.telegram]).toEqual([201, expect.stringContaining(body.code)]);
    stage.telegram.says(99, `/start ${body.code}`);
    await stage.settled();
    expect((await stage.api("GET", "/api/people")).body.people[0]).toMatchObject({ telegramId: 99, role: "member" });
  });
});

describe("operating", () => {
  it("says which port is in use, and lets workers share an environment with a gateway", async () => {
    const stage = await startStage();
    const start = (role: "gateway" | "worker", env: object) =>
      startDeputy(Environment.parse({ ...stage.env, ...env }), silent, { role });
    const taken = new URL(stage.url).port;
    await expect(start("gateway", { DEPUTY_PORT: taken })).rejects.toThrow(`Port ${taken} on 127.0.0.1 is in use`);

    const plain = await start("worker", { DEPUTY_PORT: taken });
    const first = await start("worker", { DEPUTY_WORKER_PORT: "0" });
    const second = await start("worker", { DEPUTY_WORKER_PORT: new URL(first.url ?? "").port });
    const get = async (path: string) => (await fetch(first.url + path, { headers: { authorization } })).status;
    const statuses = [await get("/healthz"), await get("/metrics"), await get("/api/agents")];
    await Promise.all([plain, first, second].map((worker) => worker.stop(0)));
    expect([plain.url, second.url, statuses]).toEqual([undefined, undefined, [200, 200, 404]]);
  });

  it("is healthy as a standby, and unhealthy while the database refuses it", async () => {
    const stage = await startStage();
    const standby = await stage.launch("gateway");
    const health = async () => {
      const response = await fetch(`${standby.url}/healthz`);
      return [response.status, await response.json()];
    };
    expect(await health()).toEqual([
      200,
      { status: "ok", database: "ok", queue: "ok", disk: "ok", messengers: { telegram: "ok" } },
    ]);

    const name = new URL(stage.env.DATABASE_URL).pathname.slice(1);
    const server = inject("postgresUrl");
    await sql(server, `ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await sql(server, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", [name]);
    const down = await health();
    await sql(server, `ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
    expect(down).toMatchObject([503, { status: "down", database: "down", queue: "down" }]);
  });

  it("names a messenger's fault without failing the check", async () => {
    const slack = await startSlack();
    onTestFinished(() => slack.close());
    const stage = await startStage({ env: { SLACK_BOT_TOKEN: "xoxb-1", SLACK_API_URL: slack.env.SLACK_API_URL } });
    expect(await stage.api("GET", "/healthz")).toMatchObject({
      status: 200,
      body: { status: "degraded", messengers: { telegram: "ok", slack: expect.stringContaining("SLACK_") } },
    });
  });

  it("reports runs, verdicts, tokens and the process to Prometheus", async () => {
    const stage = await startStage();
    stage.telegram.says(ANN, order("no_such_tool"));
    await stage.settled();
    const { body } = await stage.api("GET", "/metrics");
    expect(body).toContain('deputy_runs{status="done"} 1\n');
    expect(body).toContain('deputy_verdicts_last_hour{verdict="refuse"} 1\n');
    expect(body).toMatch(/^deputy_tokens_last_hour\{kind="output"\} [1-9]/m);
    expect(body).toMatch(/^process_resident_memory_bytes \d/m);
    expect((await stage.api("GET", "/metrics")).status).toBe(200);
  });
});
