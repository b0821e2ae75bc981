// What the console's pages of questions, proposals, incidents, the team and single records have to show.
import { until } from "../../test/support/until.ts";
import { type Install, OWNER } from "./install.ts";
import { exchange, onTelegram, range } from "./measure.ts";
import { copyRow, prose } from "./seed.ts";
import { branch } from "./tree.ts";

/** The record that each page of a single one shows. */
export type Ids = Record<string, string>;

/** Words that a page has only if it shows its records. */
export const SHOWN: Record<string, string> = {
  questions: "Which ledger?",
  proposals: "merge my branch",
  incidents: "DiskFull",
  "incidents/:id": "host-1",
  departments: "Finance",
  company: "Keep the ledger right",
  grants: "git_merge",
  "connections/:id": "irreversible",
  peers: "robot",
  "runs/:id": "spawn",
};

/** An incident of so many alerts, once it has been triaged, and a tree of runs with these widths. */
async function addSingles(install: Install, alerts: number, widths: number[]): Promise<Ids> {
  const { api, sql } = install;
  const firing = range(alerts).map((n) => ({
    labels: { alertname: `DiskFull${alerts}`, severity: "critical", instance: `host-1${n}` },
    annotations: { summary: prose(150, n) },
  }));
  await api("POST", "/api/alerts", { status: "firing", alerts: firing });
  const triaged = `SELECT i.id FROM incidents i JOIN runs r ON r.id = "runId" WHERE firing = ${alerts} AND status = 'done'`;
  const incident = await until(async () => (await sql(triaged))[0], 60_000, 100);
  await exchange(install, onTelegram(install, 5), branch(install, widths));
  const [run] = await sql(`SELECT "treeId" FROM runs GROUP BY 1 ORDER BY count(*) DESC LIMIT 1`);
  return { "incidents/:id": String(incident.id), "runs/:id": String(run?.treeId) };
}

/** One of each, as its feature makes it. Needs members, and a tool `git_merge` that they lack. */
export async function addRecords(install: Install): Promise<Ids> {
  const { api, telegram, dialogue } = install;
  const args = { question: "Which ledger?", options: ["This year's", "Last year's"] };
  telegram.says(2, dialogue.compose(() => ({ calls: [{ name: "ask_owner", args }] })).text);
  await telegram.sees(OWNER, args.question);
  for (const member of [3, 4]) {
    telegram.says(member, "/propose merge my branch");
    await telegram.sees(member, "Sent to the owners");
  }
  const { proposals } = await api("GET", "/api/proposals");
  await api("POST", `/api/proposals/${proposals[0].id}/decide`, { decision: "accept" });
  const goals = ["Keep the ledger right", ...range(4).map((n) => prose(100, n))];
  await api("POST", "/api/departments", { id: "finance", name: "Finance", goals });
  await api("PATCH", "/api/company", { name: "Acme", mission: prose(300, 1), goals });
  await api("POST", "/api/peers", { user: "robot" });
  return addSingles(install, 2, [2]);
}

/** So many of each, an incident of as many alerts, and a tree of 101 runs. */
export async function addLargeRecords(install: Install, count: number): Promise<Ids> {
  const ids = await addSingles(install, count, [4, 4, 5]);
  const copy = (table: string, where: string, changes: Record<string, string>) =>
    copyRow(install, table, where, [2, count], changes);
  const id = "id || '-' || n";
  for (const kind of ["question", "proposal"])
    await copy("decisions", `kind = '${kind}' AND status = 'pending'`, { id, key: id });
  await copy("incidents", "true", { id });
  await copy("grants", "true", { id, personId: "'m' || n % 20 + 1" });
  await copy("departments", "true", { id, name: "name || ' ' || n" });
  await copy("peers", "true", { id, tokenHash: "md5(n::text)" });
  return ids;
}
