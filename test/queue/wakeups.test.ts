import { Redis } from "ioredis";
import { describe, expect, it } from "vitest";
import { createLog, type Log } from "../../src/config/log.ts";
import { openDatabase } from "../../src/db/open.ts";
import { freePort } from "../../src/db/postgres/port.ts";
import { openWakeups, type Wakeups } from "../../src/queue/wakeups.ts";
import { killPostgres } from "../db/processes.ts";
import { afterTest, freshDatabase, silent, sql, tempFolder } from "../support/database.ts";
import { noRedis, startRedis } from "../support/redis.ts";
import { until } from "../support/until.ts";

type Urls = Parameters<typeof openWakeups>[0];

async function open(urls: Urls, log: Log = silent): Promise<Wakeups> {
  const wakeups = await openWakeups(urls, log);
  afterTest(() => wakeups.close());
  return wakeups;
}

function collect(wakeups: Wakeups): string[] {
  const handled: string[] = [];
  wakeups.work(10, async (id) => void handled.push(id));
  return handled;
}

function recordedLog(): { log: Log; lines: string[] } {
  const lines: string[] = [];
  return { lines, log: createLog("warn", { write: (line) => lines.push(line) }) };
}

/** Wakes again and again, as the sweeper does, until one gets through. */
function wakesAgain(wakeups: Wakeups, handled: string[], id: string): Promise<boolean> {
  return until(() => {
    wakeups.wake(id);
    return handled.includes(id);
  });
}

function redisClient(url: string): Redis {
  const client = new Redis(url);
  afterTest(() => client.disconnect());
  return client;
}

async function storedJobs({ databaseUrl, redisUrl }: Urls): Promise<number> {
  if (!redisUrl) return (await sql(databaseUrl, "SELECT FROM bullmq.job")).length;
  return (await redisClient(redisUrl).keys("*")).filter((key) => /:\d+$/.test(key)).length;
}

for (const backend of ["Postgres", "Redis"]) {
  describe.skipIf(backend === "Redis" && noRedis)(`on ${backend}`, () => {
    const install = async (): Promise<Urls> => ({
      databaseUrl: await freshDatabase(),
      redisUrl: backend === "Redis" ? (await startRedis()).url : undefined,
    });

    it("hands each of a burst of wake-ups to one worker, and keeps none, failed or not", async () => {
      const urls = await install();
      const { log, lines } = recordedLog();
      const [gateway, ...workers] = await Promise.all([open(urls), open(urls, log), open(urls, log)]);
      const handled: string[] = [];
      for (const worker of workers) {
        worker.work(10, async (id) => {
          handled.push(id);
          if (id === "s:7") throw new Error("private words");
        });
      }
      const ids = Array.from({ length: 100 }, (_, index) => `s:${index}`);
      for (const id of ids) gateway.wake(id);

      await until(async () => handled.length >= 100 && (await storedJobs(urls)) === 0);
      expect(handled.toSorted()).toEqual(ids.toSorted());
      expect(lines.join()).toContain("wakeup_failed");
      expect(lines.join()).not.toContain("private words");
    });

    it("holds a delayed wake-up back while later ones pass", async () => {
      const wakeups = await open(await install());
      const handled = collect(wakeups);
      wakeups.wake("tomorrow", 86_400_000);
      wakeups.wake("soon", 300.5);
      wakeups.wake("overdue", -5);
      await until(() => handled.length >= 2);
      expect(handled.toSorted()).toEqual(["overdue", "soon"]);
    });

    it("fills its slots and no more, and stops without waiting for them", async () => {
      const urls = await install();
      const [first, second] = [await open(urls), await open(urls)];
      const stuck: string[] = [];
      first.work(2, (id) => new Promise(() => stuck.push(id)));
      for (const id of ["a", "b", "c"]) first.wake(id);
      await until(() => stuck.length === 2);

      await first.stopWorking();
      first.wake("d");
      const handled = collect(second);
      await until(() => handled.length === 2);
      expect([stuck, handled]).toEqual([
        ["a", "b"],
        ["c", "d"],
      ]);
    });

    it("sends what is waiting before it closes", async () => {
      const urls = await install();
      const gateway = await open(urls);
      for (const id of ["a", "b", "c"]) gateway.wake(id);
      await gateway.close();
      const handled = collect(await open(urls));
      await until(() => handled.length === 3);
      expect(handled).toEqual(["a", "b", "c"]);
    });
  });
}

it("carries on after Postgres is killed", async () => {
  const home = tempFolder();
  const database = await openDatabase({ DEPUTY_HOME: home }, silent);
  afterTest(() => database.close());
  const wakeups = await open({ databaseUrl: database.url });
  const handled = collect(wakeups);
  await wakesAgain(wakeups, handled, "before");

  await killPostgres(home, database.url);
  await wakesAgain(wakeups, handled, "after");
  await expect(wakeups.check()).resolves.toBeUndefined();
});

describe.skipIf(noRedis)("a Redis", () => {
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

it("names an unreachable Redis without its password", async () => {
  const redisUrl = `redis://:hunter2@127.0.0.1:${await freePort()}`;
  await expect(open({ databaseUrl: await freshDatabase(), redisUrl })).rejects.toThrow(
    /^(?!.*hunter2)Cannot connect to Redis at 127.0.0.1:\d+: connect ECONNREFUSED/,
  );
});

it("gives back its connections when it is closed before its worker has connected", async () => {
  const databaseUrl = await freshDatabase();
  const wakeups = await open({ databaseUrl });
  collect(wakeups);
  await wakeups.stopWorking();
  await wakeups.check();
  await wakeups.close();
  const others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
  await expect.poll(() => sql(databaseUrl, others), { timeout: 10_000 }).toEqual([]);
});
