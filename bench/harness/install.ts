// `deputy start` on its defaults, embedded Postgres included, between a stand-in Telegram and a scripted model.
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

import { join } from "node:path";
import { promisify } from "node:util";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { prepareCluster, USER } from "../../src/db/postgres/cluster.ts";
import { afterTest, sql, tempFolder } from "../../test/support/database.ts";
import { spawnDeputy } from "../../test/support/process.ts";
import { until } from "../../test/support/until.ts";
import { startStandIns } from "./bot.ts";
import { cpuMsOf, mibOf } from "./processes.ts";

export const API_TOKEN = "bench-api-token-0123456789";
/** The Telegram id of the owner, `boss`. Member `m<n>` has the id n, from 1. */
export const OWNER = 1_000_000;
const START_WITHIN_MS = 60_000;

export type Install = Awaited<ReturnType<typeof startInstall>>;

export async function startInstall(extra: Record<string, string | undefined> = {}, role?: "gateway") {
  const standIns = await startStandIns();
  const { telegram, model } = standIns;
  const home = tempFolder();
  const settings = { DEPUTY_HOME: home, DEPUTY_PORT: "0", DEPUTY_API_TOKEN: API_TOKEN };
  const env = { ...settings, ...telegram.env, ...model.env, ...extra };
  const pids: number[] = [];
  let url = "";
  let latest: ReturnType<typeof spawnDeputy>;

  /** One more process on the same data. */
  async function launch(as: "gateway" | "worker" | undefined = role, more = {}) {
    const deputy = spawnDeputy({ ...env, ...more }, ...(as ? ["--role", as] : []));
    // Its Postgres and its helpers start later, and so share the group's cap on memory.
    if (process.env.CGROUP) writeFileSync(join(process.env.CGROUP, "cgroup.procs"), String(deputy.pid));
    // A clean stop waits for Postgres, whose folder is removed next.
    afterTest(() => deputy.end("SIGTERM"));
    pids.push(deputy.pid);
    latest = deputy;
    const started = await until(() => deputy.logs.find(({ event }) => event === "started"), START_WITHIN_MS);
    if (typeof started.url === "string") url = started.url;
    return deputy;
  }
  const deputy = await launch();

  const { data, password } = await prepareCluster(home);
  function postgres() {
    const [pid, , , port] = readFileSync(join(data, "postmaster.pid"), "utf8").split("\n");
    return { pid: Number(pid), url: `postgresql://${USER}:${password}@127.0.0.1:${port}/postgres?sslmode=disable` };
  }

  // oxlint-disable-next-line typescript/no-explicit-any -- cases look into whatever came back
  async function api(method: string, path: string, body?: object): Promise<any> {
    const isForm = body instanceof FormData;
    const headers = { authorization: `Bearer ${API_TOKEN}`, ...(!isForm && { "content-type": "application/json" }) };
    const response = await fetch(url + path, { method, headers, body: isForm ? body : body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${text}`);
    return response.headers.get("content-type")?.includes("/json") ? JSON.parse(text) : text;
  }
  await api("POST", "/api/people", { id: "boss", name: "Boss", role: "owner", telegramId: OWNER });

  /** Runs a `deputy` command beside it, and gives what that prints. */
  async function command(...args: string[]): Promise<string> {
    const options = { env: { ...env, DEPUTY_PORT: new URL(url).port }, cwd: home, maxBuffer: Number.POSITIVE_INFINITY };
    const main = join(PACKAGE_ROOT, "dist/cli/main.js");
    return (await promisify(execFile)(process.execPath, [main, ...args], options)).stdout;
  }

  return {
    ...standIns,
    deputy,
    launch,
    stop: (signal: NodeJS.Signals) => latest.end(signal),
    api,
    command,
    url: () => url,
    sql: (text: string) => sql(postgres().url, text),
    cpuMs: () => cpuMsOf([...pids, postgres().pid]),
    mib: () => mibOf([...pids, postgres().pid]),
  };
}
