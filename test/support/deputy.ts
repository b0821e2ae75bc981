// A whole Deputy in this process, on a fresh database, between a stand-in Telegram and a scripted model.
import { onTestFinished } from "vitest";
import { saveAgent } from "../../src/agents/agents.ts";
import { Profile } from "../../src/agents/profile.ts";
import { type Role, startDeputy } from "../../src/app/deputy.ts";
import { SWEEPS } from "../../src/app/sweeps.ts";
import { Environment } from "../../src/config/environment.ts";
import { createLog } from "../../src/config/log.ts";
import { savePerson } from "../../src/people/people.ts";
import { Person } from "../../src/people/person.ts";
import { freshDatabase, tempFolder } from "./database.ts";
import { type McpTools, startMcp } from "./mcp.ts";
import { type Plan, type Script, type SeenRequest, startModel } from "./model.ts";
import { startTelegram } from "./telegram.ts";
import { until } from "./until.ts";

/** Telegram ids of the people that every stage begins with: the owner `boss`, and the members `ann` and `bob`. */
export const BOSS = 1;
export const ANN = 2;
export const BOB = 3;
export const API_TOKEN = "test-api-token-0123456789";

/** A turn of a hundred steps, on a machine that is busy with other tests. */
const SETTLES_WITHIN_MS = 45_000;

export const call = (name: string, args: unknown = {}): Plan => ({ calls: [{ name, args }] });

/** The agent that a request is for. */
export const agentOf = (request: SeenRequest) => /^You are .*? \(([\w-]+)\), an agent/.exec(request.system)?.[1];

/**
 * A model that does as it is told. A message that ends in `call <tool> <json>` lines makes those calls, results and
 * events are repeated after "Heard:", and anything else after "Echo:".
 */
export const obedient: Script = ({ last, messages }) => {
  const fresh = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const heard = last.role === "tool" || last.text.includes("[Event from Deputy");
  if (heard) return `Heard: ${fresh.map(({ text }) => text).join(" | ")}`;
  const orders = [...last.text.matchAll(/(?:^|\])call (\S+)(?: (.*))?$/gm)];
  if (orders.length > 0) return { calls: orders.map(([, name = "", rawArgs = "{}"]) => ({ name, rawArgs })) };
  return `Echo: ${last.text.replace(/^\[.*?\]\n?/, "")}`;
};

/** The words that make `obedient` call a tool. */
export const order = (name: string, args: unknown = {}) => `call ${name} ${JSON.stringify(args)}`;

interface Options {
  script?: Script;
  env?: Record<string, string | undefined>;
  /** False for an install with nobody in it. */
  people?: boolean;
  /** Takes what must be done when the stage is no longer needed. By default that is at the end of the test. */
  onEnd?: (cleanUp: () => Promise<void>) => void;
}

export type Stage = Awaited<ReturnType<typeof startStage>>;

export async function startStage({
  script = obedient,
  env: extra,
  people = true,
  onEnd = onTestFinished,
}: Options = {}) {
  const database = extra?.DATABASE_URL ?? freshDatabase();
  const [telegram, model, databaseUrl] = await Promise.all([startTelegram(), startModel(script), database]);
  onEnd(async () => {
    await Promise.all([telegram.close(), model.close()]);
    if (model.violations.length > 0) throw new Error(`The model refused a request: ${model.violations.join("; ")}`);
  });
  const env = {
    DEPUTY_HOME: tempFolder(),
    DEPUTY_PORT: "0",
    DEPUTY_API_TOKEN: API_TOKEN,
    DEPUTY_SECRET: "test-secret-0123456789",
    DATABASE_URL: databaseUrl,
    ...telegram.env,
    ...model.env,
    ...extra,
  };
  const logs: Record<string, unknown>[] = [];
  const log = createLog("info", {
    write(line) {
      logs.push(JSON.parse(line));
      if (process.env.DEPUTY_TEST_LOG) process.stderr.write(line);
    },
  });
  let aheadMs = 0;
  const now = () => new Date(Date.now() + aheadMs);

  /** One more process's worth of Deputy on the same database. */
  async function launch(role: Role = "all") {
    const deputy = await startDeputy(Environment.parse(env), log, { role, now });
    let stopped: Promise<void> | undefined;
    const stop = () => (stopped ??= deputy.stop(0));
    onEnd(stop);
    return { ...deputy, stop };
  }
  let deputy = await launch();

  const stage = {
    telegram,
    model,
    env,
    logs,
    launch,
    now,
    get services() {
      return deputy.services;
    },
    get db() {
      return deputy.services.store.db;
    },
    get url() {
      return deputy.url ?? "";
    },
    stop: () => deputy.stop(),
    async restart(role?: Role) {
      await deputy.stop();
      deputy = await launch(role);
    },

    /** Moves Deputy's clock, and lets whatever fell due happen. */
    async advance(ms: number) {
      aheadMs += ms;
      for (const sweep of SWEEPS) await sweep.run(deputy.services);
    },

    /** Waits until every update is taken, no run is queued or running, and the outbox is empty. */
    settled: async () => {
      const busy = async () =>
        telegram.updates.pending.length > 0 ||
        (await stage.db.$executeRaw`
          SELECT FROM runs WHERE status IN ('queued', 'running') UNION ALL SELECT FROM outbox WHERE status = 'pending'`) >
          0;
      await until(async () => !(await busy()), SETTLES_WITHIN_MS);
    },

    // oxlint-disable-next-line typescript/no-explicit-any -- tests look into whatever came back
    api: async (method: string, path: string, body?: unknown): Promise<{ status: number; body: any }> => {
      const response = await fetch(stage.url + path, {
        method,
        headers: { authorization: `Bearer ${API_TOKEN}`, "content-type": "application/json" },
        body: body === undefined ? undefined : JSON.stringify(body),
      });
      const text = await response.text();
      return {
        status: response.status,
        body: response.headers.get("content-type")?.includes("/json") ? JSON.parse(text) : text,
      };
    },

    person: (person: object) =>
      stage.services.store.transact((tx) => savePerson(tx, Person.parse(person), stage.services.builtIns)),

    agent: (profile: { id: string } & Record<string, unknown>) =>
      stage.services.store.transact((tx) => saveAgent(tx, Profile.parse({ label: profile.id, ...profile }))),

    /** Connects an MCP server whose annotations are trusted. Its tools are `<id>_<name>`. */
    async connect(id: string, tools: McpTools) {
      const mcp = await startMcp(tools);
      onEnd(() => mcp.close());
      await stage.services.connections.save({ id, url: mcp.url, trustAnnotations: true });
      return mcp;
    },

    /** Has a person choose the agent for their private chat. */
    async talkTo(userId: number, agentId: string) {
      const before = telegram.in(userId).length;
      telegram.says(userId, `/agent ${agentId}`);
      await until(() => telegram.in(userId).length > before);
    },
  };

  if (people) {
    await stage.person({ id: "boss", name: "Boss", role: "owner", telegramId: BOSS });
    await stage.person({ id: "ann", name: "Ann", role: "member", telegramId: ANN });
    await stage.person({ id: "bob", name: "Bob", role: "member", telegramId: BOB });
  }
  return stage;
}

/** A promise that a test resolves when it is ready, to hold a model or a tool. */
export function latch() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
