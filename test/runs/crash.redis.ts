import { describe } from "vitest";
import { startRedis } from "../support/redis.ts";
import { testCrashes } from "./crashes.ts";

describe("with the queue on Redis", () => {
  testCrashes(async () => ({ REDIS_URL: (await startRedis()).url }));
});
