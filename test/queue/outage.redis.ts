import { expect, it } from "vitest";
import { ANN, startStage } from "../support/deputy.ts";
import { startLink } from "../support/link.ts";
import { startRedis } from "../support/redis.ts";

it("is unhealthy while Redis is away, and answers what came meanwhile once it is back", async () => {
  const redis = await startRedis();
  const stage = await startStage({ env: { REDIS_URL: redis.url } });
  await redis.stop();
  stage.telegram.says(ANN, "hello");
  expect(await stage.api("GET", "/healthz")).toMatchObject({ status: 503, body: { database: "ok", queue: "down" } });
  await redis.start();
  await stage.telegram.sees(ANN, "Echo: hello");
  expect((await stage.api("GET", "/healthz")).status).toBe(200);
});

it("replaces connections to Redis that have gone silent", async () => {
  const link = await startLink((await startRedis()).url);
  const stage = await startStage({ env: { REDIS_URL: link.url } });
  link.forget();
  stage.telegram.says(ANN, "hello");
  await stage.telegram.sees(ANN, "Echo: hello", 30_000);
  expect((await stage.api("GET", "/healthz")).status).toBe(200);
});
