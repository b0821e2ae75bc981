// What wake-ups do on either backend.
import { Redis } from "ioredis";
import { expect, it } from "vitest";
import { createLog, type Log } from "../../src/config/log.ts";
import { openWakeups, type Wakeups } from "../../src/queue/wakeups.ts";
import { afterTest, silent, sql } from "../support/database.ts";
import { until } from "../support/until.ts";

type Urls = Parameters<typeof openWakeups>[0];

export async function open(urls: Urls, log: Log = silent): Promise<Wakeups> {
  const wakeups = await openWakeups(urls, log);
  afterTest(() => wakeups.close());
  return wakeups;
}

export function collect(wakeups: Wakeups): string[] {
  const handled: string[] = [];
  wakeups.work(10, async (id) => void handled.push(id));
  return handled;
}

export function recordedLog(): { log: Log; lines: string[] } {
  const lines: string[] = [];
  return { lines, log: createLog("warn", { write: (line) => lines.push(line) }) };
}

/** Wakes again and again, as the sweeper does, until one gets through. */
export function wakesAgain(wakeups: Wakeups, handled: string[], id: string): Promise<boolean> {
  return until(() => {
    wakeups.wake(id);
    return handled.includes(id);
  });
}

export function redisClient(url: string): Redis {
  const client = new Redis(url);
  afterTest(() => client.disconnect());
  return client;
}

async function storedJobs({ databaseUrl, redisUrl }: Urls): Promise<number> {
  if (!redisUrl) return (await sql(databaseUrl, "SELECT FROM bullmq.job")).length;
  return (await redisClient(redisUrl).keys("*")).filter((key) => /:\d+$/.test(key)).length;
}

export function testBackend(install: () => Promise<Urls>): void {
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

  it("misses no wake-up that comes while the last is being finished", async () => {
    const urls = await install();
    const [gateway, worker] = [await open(urls), await open(urls)];
    let handled = 0;
    worker.work(10, async () => {
      if (++handled < 200) setTimeout(() => gateway.wake("next"), handled % 3);
    });
    gateway.wake("first");
    // One that is missed is found only by the worker's next look, five seconds later.
    await until(() => handled === 200);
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
}
