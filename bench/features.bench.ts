import { test } from "vitest";
import { until } from "../test/support/until.ts";
import type { Steps } from "./harness/dialogue.ts";
import { type Install, startInstall } from "./harness/install.ts";
import { idleCpu, newSessions, onTelegram, range, turns, warmUp, withPeak } from "./harness/measure.ts";
import { addMembers, copyRow } from "./harness/seed.ts";
import { figure, printTable } from "./harness/table.ts";

type Row = [name: string, ms: number, cpuMs: number, also?: string];

async function measure(install: Install, name: string, ...given: [number, Parameters<typeof turns>[2]]): Promise<Row> {
  await newSessions(install);
  const { replyMs, cpuMs } = await turns(install, ...given);
  return [name, replyMs, cpuMs, ""];
}

/** Every policy names the tool and has a condition of its own, which the call does not meet. */
async function* policies(install: Install): AsyncGenerator<Row> {
  const steps: Steps = ({ number, answer }) =>
    number === 0 ? { calls: [{ name: "files_write", args: { path: "a.txt", content: "A line." } }] } : answer;
  yield measure(install, "A turn with one call, no policy", 30, { steps });
  const policy = { scope: "company", tools: ["files_*"], effect: "deny", reason: "Closed." };
  await install.api("POST", "/api/policies", { ...policy, id: "p1", when: `args.path == "closed1"` });
  for (const [from, to] of [
    [2, 10],
    [11, 1000],
  ] as const) {
    const rule = "replace(rule::text, 'closed1', 'closed' || n)::jsonb";
    await copyRow(install, "policies", "id = 'p1'", [from, to], {
      id: "'p' || n",
      rule,
      revision: "gen_random_uuid()",
    });
    yield measure(install, `A turn with one call, ${figure(to)} policies`, 30, { steps });
  }
  await install.sql("DELETE FROM policies");
}

/** The request has words that every note has, and one that a single note has. */
async function* notes(install: Install): AsyncGenerator<Row> {
  const { id } = await install.api("POST", "/api/knowledge", { agent: "m1-agent", title: "Zebra", body: "NOTE-FOUND" });
  await install.api("POST", `/api/knowledge/${id}/review`, { approved: true });
  const body = "'office team report w' || n % 1000 || ' ticket' || n";
  for (const [from, to] of [
    [2, 100],
    [101, 100_000],
  ] as const) {
    const search = `to_tsvector('russian', ${body})`;
    await copyRow(install, "notes", `id = '${id}'`, [from, to], { id: "n", title: "'Note ' || n", body, search });
    await install.sql("VACUUM ANALYZE notes");
    const given = { say: onTelegram(install, 1), words: "What does the office report say about the zebra?" };
    yield measure(install, `A turn that searches ${figure(to)} notes`, 30, given);
    if (!install.model.requests.at(-1)?.text.includes("NOTE-FOUND")) throw new Error("The note was not found.");
  }
}

async function* documents(install: Install): AsyncGenerator<Row> {
  for (const megabytes of [1, 10]) {
    const lines = range(megabytes * 20_000).map((n) => `${n},Café Müller,2027-01-02,open,`.padEnd(47, "0"));
    const document = { name: `${megabytes}.csv`, data: Buffer.from(lines.join("\n")), mediaType: "text/csv" };
    const say = (caption: string) => install.telegram.sends(2, { document }, { caption });
    const { replyMs, cpuMs, peakMib } = await withPeak(install, () => turns(install, 3, { say }));
    yield [`A turn with a CSV file of ${megabytes} MB`, replyMs, cpuMs, `Peak ${figure(peakMib)} MiB`];
  }
}

async function* jobs(install: Install): AsyncGenerator<Row> {
  const { api, sql, model } = install;
  const idleBefore = await idleCpu(install, 2);
  await api("POST", "/api/jobs", { id: "j", agent: "griffin", prompt: "Check the backups.", every: "1d" });
  await copyRow(install, "jobs", "id = 'j'", [2, 10_000], { id: "'j' || n" });
  const idle = `Idle CPU ${figure(await idleCpu(install, 2))} ms a second, and ${figure(idleBefore)} with none`;
  const [name, ms, cpu] = await measure(install, "A plain turn beside 10,000 scheduled jobs", 30, {});
  yield [name, ms, cpu, idle];

  for (const due of [100, 1000]) {
    const [began, cpuBefore, asked] = [performance.now(), install.cpuMs(), model.requests.length];
    await sql(`UPDATE jobs SET "nextAt" = now() WHERE id IN (SELECT id FROM jobs WHERE "runId" IS NULL LIMIT ${due})`);
    await until(() => model.requests.length >= asked + due / 2, 200_000);
    const { replyMs } = await turns(install, 3);
    await until(() => model.requests.length >= asked + due + 3, 200_000);
    const [tookMs, cpuMs] = [performance.now() - began, (install.cpuMs() - cpuBefore) / due];
    yield [`${figure(due)} jobs due at once (CPU: a job)`, tookMs, cpuMs, `A reply meanwhile ${figure(replyMs)} ms`];
  }
}

test("features", async () => {
  const install = await startInstall();
  await addMembers(install, 20);
  await warmUp(install);
  const rows: Row[] = [];
  for (const part of [policies, documents, jobs, notes]) for await (const row of part(install)) rows.push(row);
  printTable(
    "Policies, documents, jobs and notes",
    ["Case", "Time, ms", "CPU, ms", ""],
    rows.map(([name, ms, cpuMs, also = ""]) => [name, ms, cpuMs, also]),
  );
});
