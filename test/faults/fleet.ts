// Two gateways and three workers, as processes on stores of their own, which each reaches through links that can go silent.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { startEmbedded } from "../../src/db/embedded.ts";
import { afterTest, silent, sql, tempFolder } from "../support/database.ts";
import { API_TOKEN } from "../support/deputy.ts";
import { type Link, startLink } from "../support/link.ts";
import { spawnDeputy } from "../support/process.ts";
import { startRedis } from "../support/redis.ts";
import { until } from "../support/until.ts";
import { startWiretap } from "./wiretap.ts";
import { PATIENCE_MS } from "./words.ts";

type Env = Record<string, string | undefined>;
export const QUEUES = ["postgres", "redis"] as const;
export type Queue = (typeof QUEUES)[number];
export type Fleet = Awaited<ReturnType<typeof startFleet>>;

/** One place in the fleet, and the process that now fills it. */
export class Member {
  /** What its earlier processes logged comes first. */
  readonly logs: Record<string, unknown>[][] = [];
  readonly links: Link[];
  url: string | undefined;
  #process!: ReturnType<typeof spawnDeputy>;
  #line: Promise<unknown> = Promise.resolve();
  readonly #spawn: () => ReturnType<typeof spawnDeputy>;

  constructor(env: Env, role: "gateway" | "worker", postgres: Link, redis?: Link) {
    this.links = redis ? [postgres, redis] : [postgres];
    this.#spawn = () => spawnDeputy({ ...env, DATABASE_URL: postgres.url, REDIS_URL: redis?.url }, "--role", role);
  }

  /** How often its processes have logged this. */
  count(event: string): number {
    return this.logs.flat().filter((line) => line.event === event).length;
  }

  get leads(): boolean {
    const news = this.logs.at(-1)?.findLast(({ event }) => event === "lead_taken" || event === "lead_lost");
    return this.url !== undefined && news?.event === "lead_taken";
  }

  /** A process that starts while Postgres or Redis is away exits, so this tries again, as a supervisor would. */
  async start(): Promise<void> {
    for (let tries = 0; tries < 20; tries++) {
      const { logs, exited } = (this.#process = this.#spawn());
      this.logs.push(logs);
      let gone = false;
      void exited.then(() => (gone = true));
      const started = await until(() => logs.find(({ event }) => event === "started") ?? gone, PATIENCE_MS);
      if (started !== true) return void (this.url = started.url as string | undefined);
    }
    throw new Error("A process would not start.");
  }

  /** One fault at a time. It is left dead until `whileDead` resolves. */
  kill(whileDead: (killedAt: number, led: boolean) => Promise<unknown>): Promise<void> {
    return this.#inTurn(async () => {
      const [killedAt, led] = [Date.now(), this.leads];
      this.url = undefined;
      await this.#process.end();
      await whileDead(killedAt, led);
      await this.start();
    });
  }

  pause(whilePaused: () => Promise<unknown>): Promise<void> {
    return this.#inTurn(async () => {
      this.#process.pause();
      await whilePaused();
      this.#process.resume();
    });
  }

  /** Throws if its process has ended by itself. */
  async checkAlive(): Promise<void> {
    if (await Promise.race([this.#process.exited, sleep(0)])) throw new Error("A process died of its own accord.");
  }

  #inTurn(fault: () => Promise<void>): Promise<void> {
    return (this.#line = this.#line.then(() => this.checkAlive()).then(fault));
  }
}

export async function startFleet(outside: Env, queue: Queue) {
  const home = tempFolder();
  // The embedded server's keeper starts it again, on the same port, whenever it ends.
  const postgres = await startEmbedded(home, silent);
  afterTest(postgres.close);
  const redis = queue === "redis" ? await startRedis() : undefined;
  const env = {
    ...outside,
    DEPUTY_HOME: tempFolder(),
    DEPUTY_PORT: "0",
    DEPUTY_API_TOKEN: API_TOKEN,
    DEPUTY_SECRET: "test-secret-0123456789",
  };
  const member = async (role: "gateway" | "worker", databaseUrl: string) =>
    new Member(env, role, await startLink(databaseUrl), redis && (await startLink(redis.url)));
  const gateways = await Promise.all([1, 2].map(() => member("gateway", postgres.url)));
  const wiretaps = await Promise.all([1, 2, 3].map(() => startWiretap(postgres.url)));
  const workers = await Promise.all(
    wiretaps.map(async (wiretap) => Object.assign(await member("worker", wiretap.url), { wiretap })),
  );
  const members = [...gateways, ...workers];
  await Promise.all(members.map((each) => each.start()));

  const postmaster = async () =>
    Number.parseInt(await readFile(join(home, "postgres/data/postmaster.pid"), "utf8").catch(() => ""));
  const query = (text: string) => sql(postgres.url, text).catch(() => undefined);

  return {
    gateways,
    workers,
    members,
    query,

    async restartPostgres(signal: "SIGINT" | "SIGKILL"): Promise<void> {
      const pid = await until(postmaster);
      process.kill(pid, signal);
      await until(async () => ![pid, Number.NaN].includes(await postmaster()) && query("SELECT"), PATIENCE_MS);
    },

    async restartRedis(downMs: number): Promise<void> {
      await redis?.stop();
      await sleep(downMs);
      await redis?.start();
    },

    async emptyRedis(): Promise<void> {
      if (!redis) return;
      const client = new Redis(redis.url);
      await client.flushall();
      client.disconnect();
    },

    /** Repeats the request until a gateway has carried it out, and gives the body. */
    async api(method: string, path: string, json?: object): Promise<string> {
      const headers = { authorization: `Bearer ${API_TOKEN}`, "content-type": "application/json" };
      const response = await until(async () => {
        const url = gateways.find((gateway) => gateway.url)?.url;
        const answer =
          url && (await fetch(url + path, { method, headers, body: JSON.stringify(json) }).catch(() => {}));
        return answer && answer.status < 500 ? answer : sleep(200);
      }, PATIENCE_MS);
      if (!response?.ok) throw new Error(`${method} ${path}: ${await response?.text()}`);
      return response.text().catch(() => "");
    },
  };
}
