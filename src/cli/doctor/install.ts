import { toProfile } from "../../agents/agents.ts";
import { warnOnce } from "../../agents/warnings.ts";
import type { OpenServices } from "../../app/services.ts";
import type { Config } from "../../config/environment.ts";
import { describeAddress } from "../../db/address.ts";
import { withConnection } from "../../db/connection.ts";
import { pendingAfter, readLedger, readMigrations } from "../../db/migrate.ts";
import type { Db } from "../../db/store.ts";
import { hasOwnerOnMessenger } from "../../people/invitations.ts";
import { unpricedWarnings } from "../../reports/unpriced.ts";
import { readSettings } from "../../settings/settings.ts";
import { readWarnings } from "../../tools/agents.ts";
import { currentTools } from "../../tools/current.ts";
import { hasMessenger } from "../missing.ts";
import { withServer, withServices } from "../open.ts";
import { counted } from "../print.ts";
import { type Finding, fault, faultOf, ok, warning } from "./finding.ts";
import type { Workload } from "./model.ts";
import { examineRows } from "./rows.ts";

/** The database, the queue, and what is stored. It never upgrades a database, which an older Deputy may be using. */
export async function examineInstall(config: Config): Promise<{ findings: Finding[]; workload?: Workload }> {
  const findings: Finding[] = [];
  let workload: Workload | undefined;
  await withServer(config, async (url) => {
    const ledger = await withConnection(url, readLedger);
    const pending = pendingAfter(ledger, readMigrations(), "database");
    findings.push(
      ok(config.DATABASE_URL ? `Postgres at ${describeAddress(url)} answers.` : "The embedded Postgres runs."),
    );
    if (ledger.length > 0 && pending.length > 0) {
      const text = "The database is from an older Deputy, so the queue, connections and rows were not checked.";
      return void findings.push(warning(text, "Run deputy backup, then deputy start, which upgrades it."));
    }
    await withServices(config, async (services) => {
      for (const examine of [queue, owner, budgets, connections]) findings.push(...(await examine(services)));
      const profiles = (await services.store.db.agent.findMany({ orderBy: { id: "asc" } })).map(toProfile);
      workload = { agents: profiles, tools: await currentTools(services) };
      findings.push(...(await agents(services, workload)));
    });
  }).catch((error: unknown) => findings.push(faultOf(error)));
  return { findings, workload };
}

async function queue({ config, wakeups }: OpenServices): Promise<Finding[]> {
  const name = config.REDIS_URL ? `Redis at ${new URL(config.REDIS_URL).host}` : "Postgres";
  const fix = `Check that it is running, and that ${config.REDIS_URL ? "REDIS_URL" : "DATABASE_URL"} is right.`;
  return wakeups.check().then(
    () => [ok(`The queue on ${name} answers.`)],
    () => [fault(`The queue on ${name} does not answer.`, fix)],
  );
}

async function owner({ config, store }: OpenServices): Promise<Finding[]> {
  if (!hasMessenger(config) || (await hasOwnerOnMessenger(store.db))) return [];
  const fix = "Run deputy start, and follow the invitation that it prints.";
  return [warning("No owner has joined on a messenger, so approvals reach nobody there.", fix)];
}

async function budgets({ config, store }: OpenServices): Promise<Finding[]> {
  const lines = await unpricedWarnings(store.db, config, await readSettings(store.db), store.now());
  return lines.map((line) => warning(`${line}.`, "Give it one under Settings in the console."));
}

async function connections(services: OpenServices): Promise<Finding[]> {
  const examined = (await services.connections.all()).map(async ({ id, tools, warnings }) => [
    await services.connections.check(id).then(
      () => ok(`The connection ${id} answers, and has ${counted(tools.length, "tool")}.`),
      (error: unknown) =>
        faultOf(error, `${id}: `, "Start its server, or save the connection again with what has changed."),
    ),
    ...warnings.map((text) => warning(`${id}: ${text}`)),
  ]);
  return (await Promise.all(examined)).flat();
}

async function agents(services: OpenServices, { agents: profiles, tools }: Workload): Promise<Finding[]> {
  const { db } = services.store;
  const callers = new Set([...(await knownCallers(db)), ...profiles.map(({ id }) => id)]);
  const fix = "Correct the profile, or add the connection, row or provider that it needs.";
  const findings = [
    ...profiles.flatMap((agent) => examineRows(agent, tools, callers)),
    ...warnOnce(profiles, await readWarnings(db, services, tools)).map((text) => warning(text, fix)),
  ];
  return findings.length > 0 ? findings : [ok(`No risky rows in ${counted(profiles.length, "agent")}.`)];
}

async function knownCallers(db: Db): Promise<string[]> {
  const rows = await db.$queryRaw<{ name: string }[]>`
    SELECT 'team:' || id AS name FROM people
    UNION ALL SELECT 'department:' || id FROM departments
    UNION ALL SELECT 'peer:' || id FROM peers`;
  return ["owner", "team", "scheduler", "ops", ...rows.map(({ name }) => name)];
}
