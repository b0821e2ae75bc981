// Most tests run the source. The command is a bundle, in which a part that is loaded late could be missing its files.
import { expect, it, onTestFinished } from "vitest";
import { freshDatabase, tempFolder } from "../support/database.ts";
import { ANN, API_TOKEN, obedient, order } from "../support/deputy.ts";
import { makePdf } from "../support/documents.ts";
import { startModel } from "../support/model.ts";
import { startRest } from "../support/rest.ts";
import { startSlack } from "../support/slack.ts";
import { startTelegram } from "../support/telegram.ts";
import { until } from "../support/until.ts";
import { launch } from "./command.ts";

const SLOW_MS = 60_000;
const CHART = { kind: "bar", title: "Sales", labels: ["Q1"], series: [{ name: "EU", values: [3] }] };
const YAML = `openapi: 3.0.3
paths:
  /stock:
    get:
      operationId: stock
      parameters: [{ name: item, in: query, required: true, schema: { type: integer } }]`;

it("finds every part that it loads only when needed", async () => {
  const servers = await Promise.all([startTelegram(), startSlack(), startModel(obedient), startRest({})]);
  for (const server of servers) onTestFinished(() => server.close());
  const [telegram, slack, model, rest] = servers;
  const own = { DEPUTY_HOME: tempFolder(), DEPUTY_PORT: "0", DEPUTY_API_TOKEN: API_TOKEN, DEPUTY_MODEL: "openai/any" };
  const env = { ...own, DATABASE_URL: await freshDatabase(), ...telegram.env, ...slack.env, ...model.openAiEnv };
  const { url = "" } = await launch(["start"], env).logged("started");
  async function ask(path: string, body?: object, token = API_TOKEN) {
    const headers = {
      authorization: `Bearer ${token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    const response = await fetch(url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    const text = await response.text();
    expect(response.ok, `${path}: ${text}`).toBe(true);
    return text;
  }

  for (const path of ["/", "/assets/main.js", "/assets/styles.css", "/metrics", "/api/openapi.json"]) await ask(path);
  const { token } = JSON.parse(await ask("/api/peers", { user: "ci" }));
  expect(await ask("/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" }, token)).toContain('"wait"');
  await ask("/api/people", { id: "ann", name: "Ann", role: "owner", telegramId: ANN, slackId: "T0TEAM:UANN" });
  await ask("/api/connections", { id: "shop", openapi: YAML, baseUrl: rest.url, effects: { shop_stock: "read" } });
  await ask("/api/agents", { id: "griffin", label: "Griffin", allTools: true, callers: { scheduler: { tools: [] } } });
  const rule = { tools: ["shop_*"], when: "args.item > 5", effect: "deny", reason: "Not sold." };
  await ask("/api/policies", { id: "range", scope: "company", ...rule });
  await ask("/api/jobs", { agent: "griffin", prompt: "Count the stock.", cron: "0 9 29 2 *", timezone: "UTC" });

  telegram.says(ANN, [order("shop_stock", { item: 1 }), order("shop_stock", { item: 9 })].join("\n"));
  await telegram.sees(ANN, /"ok": ?true.*Not sold/s, SLOW_MS);
  telegram.says(ANN, order("visualize", CHART));
  await telegram.sees(ANN, ({ file }) => file?.kind === "photo", SLOW_MS);
  telegram.sends(ANN, { document: { name: "a.pdf", data: await makePdf((pdf) => pdf.text("PDF-MARK")) } });
  await until(() => model.requests.some(({ text }) => text.includes("PDF-MARK")), SLOW_MS);
  slack.says("T0TEAM:UANN", "hello");
  await slack.sees("T0TEAM:UANN", "hello");
}, 180_000);
