import { once } from "node:events";
import { expect, it, onTestFinished } from "vitest";
import { API_TOKEN, latch, startStage } from "../support/deputy.ts";
import { serve } from "../support/serve.ts";
import { openShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

const documentAt = (url: string) => ({
  openapi: "3.0.0",
  info: { title: "Till", version: "1" },
  servers: [{ url }],
  paths: { "/orders": { get: { operationId: "orders", responses: {} } } },
});

it("shows that nothing listens at a REST API, until a test finds it there", async () => {
  const { api } = await startStage();
  let requests = 0;
  const { url, server, close } = await serve((_request, response) => response.end(String(++requests)));
  await close();
  const { status, body } = await api("POST", "/api/connections", { id: "till", openapi: documentAt(url) });
  expect(status).toBe(201);
  expect(body.status).toMatchObject({ reachable: false, lastError: { text: expect.stringContaining("ECONNREFUSED") } });
  expect(body.status.lastError.text).not.toContain(new URL(url).host);

  await once(server.listen(Number(new URL(url).port), "127.0.0.1"), "listening");
  onTestFinished(close);
  expect((await api("POST", "/api/connections/till/test")).body.status.reachable).toBe(true);
  expect(requests).toBe(0);
});

it("finds a stopped server by a test, and saves a class while it is down", async () => {
  const { api, shop } = await openShop();
  await shop.close();
  const { body: tested } = await api("POST", "/api/connections/shop/test");
  expect(tested.status).toMatchObject({ reachable: false, lastError: { text: expect.any(String) } });
  expect(tested.status.lastError.text).not.toContain(new URL(shop.url).host);

  const { body } = await api("POST", "/api/connections", { ...tested, effects: { shop_pay: "write" } });
  expect(body.tools).toContainEqual(expect.objectContaining({ name: "shop_pay", effect: "write" }));
  expect(body.status.reachable).toBe(false);
  expect((await api("POST", "/api/connections", { ...body, effects: {}, headers: { key: "new" } })).status).toBe(400);
});

it("creates no connection whose request was given up", async () => {
  const stage = await startStage();
  const [asked, dropped] = [latch(), latch()];
  const { url, close } = await serve((_request, response) => {
    response.on("close", dropped.open);
    asked.open();
  });
  onTestFinished(close);
  const cancel = new AbortController();
  const connecting = fetch(`${stage.url}/api/connections`, {
    method: "POST",
    headers: { authorization: `Bearer ${API_TOKEN}` },
    body: JSON.stringify({ id: "slow", openapi: `${url}/openapi.json` }),
    signal: cancel.signal,
  });
  await asked.opened;
  cancel.abort();
  await expect(connecting).rejects.toThrow("aborted");
  let letGo = false;
  void dropped.opened.then(() => (letGo = true));
  await until(() => letGo);
  expect(await stage.db.connection.count()).toBe(0);
});
