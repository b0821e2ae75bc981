import { describe, expect, it } from "vitest";
import { freshDatabase } from "../support/database.ts";
import { startRedis } from "../support/redis.ts";
import { until } from "../support/until.ts";
import { collect, open, recordedLog, redisClient, testBackend, wakesAgain } from "./backend.ts";

describe("on Redis", () => {
  testBackend(async () => ({ databaseUrl: await freshDatabase(), redisUrl: (await startRedis()).url }));
});

describe("a Redis", () => {
  it("is reported and survived when it goes away or is flushed", async () => {
    const redis = await startRedis();
    const { log, lines } = recordedLog();
    const wakeups = await open({ databaseUrl: await freshDatabase(), redisUrl: redis.url }, log);
    const handled = collect(wakeups);
    await wakesAgain(wakeups, handled, "before");

    await redis.stop();
    await expect(wakeups.check()).rejects.toThrow();
    wakeups.wake("lost");
    await until(() => lines.some((line) => line.includes("wakeups_lost") && line.includes('"lost"')));

    await redis.start();
    await wakesAgain(wakeups, handled, "restarted");
    await redisClient(redis.url).multi().flushall().script("FLUSH").exec();
    await wakesAgain(wakeups, handled, "flushed");
    await expect(wakeups.check()).resolves.toBeUndefined();
  });

  it("that is away does not hold up closing", async () => {
    const redis = await startRedis();
    const wakeups = await open({ databaseUrl: await freshDatabase(), redisUrl: redis.url });
    await wakesAgain(wakeups, collect(wakeups), "before");
    await redis.stop();
    await expect(wakeups.close()).resolves.toBeUndefined();
  });

  it("serves two installs without mixing their wake-ups", async () => {
    const redisUrl = (await startRedis()).url;
    const ours = await open({ databaseUrl: await freshDatabase(), redisUrl });
    const theirs = await open({ databaseUrl: await freshDatabase(), redisUrl });
    ours.wake("ours");
    await ours.check();
    const handledByThem = collect(theirs);
    theirs.wake("theirs");
    await until(() => handledByThem.length > 0);
    const handledByUs = collect(ours);
    await until(() => handledByUs.length > 0);
    expect([handledByUs, handledByThem]).toEqual([["ours"], ["theirs"]]);
  });
});
