// Heavy work side by side, on a fresh install each time, while one more person only talks.
// It is meant for a cap on memory: name a control group's folder in CGROUP.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, expect, test } from "vitest";
import type { Steps } from "./harness/dialogue.ts";
import * as heavy from "./harness/heavy.ts";
import { type Install, startInstall } from "./harness/install.ts";
import { exchange, onTelegram, range, withPeak } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const PEOPLE = 10;
const BYSTANDER = PEOPLE + 1;
const TALK_EVERY_MS = 300;
const SAMPLE_MS = 100;
/** Takes nearly all that a script may, and keeps it until its time is up. */
const HOARD = "const kept = Array.from({ length: 23 }, () => new Uint8Array(1e7).fill(1)); for (;;);";

const rows: (string | number)[][] = [];
afterAll(() => {
  const head = ["Case", "Right", "Last answer, s", "Another person's slowest reply, ms", "Peak, MiB", "Killed"];
  printTable("Ten people at once, unless the case says otherwise", head, rows);
});

/** How many processes Linux has ended in the group for lack of memory. */
function countKills(): number {
  const { CGROUP } = process.env;
  const file = CGROUP && ["memory.events", "memory.oom_control"].map((name) => join(CGROUP, name)).find(existsSync);
  return file ? Number(/^oom_kill (\d+)/m.exec(readFileSync(file, "utf8"))?.[1]) : Number.NaN;
}

async function slowestReplyUntil(install: Install, over: Promise<unknown>): Promise<number> {
  const replies: number[] = [];
  do replies.push((await exchange(install, onTelegram(install, BYSTANDER))).replyMs);
  while (!(await Promise.race([over, sleep(TALK_EVERY_MS)])));
  return Math.max(...replies);
}

/** The kinds of work are dealt out to the people in turn. */
function measure(name: string, kinds: heavy.Heavy[], people = PEOPLE): void {
  test(name, { timeout: heavy.MAX_CASE_MS }, async () => {
    const install = await startInstall(await heavy.transcriber());
    await addMembers(install, BYSTANDER);
    const network = { privateHosts: ["127.0.0.1"], trustedHosts: ["127.0.0.1"] };
    await install.api("PATCH", "/api/settings", { network });
    const works: (() => Promise<boolean>)[] = [];
    for (const [index, prepare] of kinds.entries()) {
      const users = range(people).filter((user) => (user - 1) % kinds.length === index);
      const work = await prepare(install, users);
      works.push(...users.map((user) => () => work(user)));
    }
    await install.sql(`UPDATE agents SET "allTools" = true`);
    await exchange(install, onTelegram(install, BYSTANDER));

    const [began, killsBefore] = [performance.now(), countKills()];
    const all = Promise.all(works.map((work) => work())).then((outcomes) => ({
      right: outcomes.filter(Boolean).length,
      lastMs: performance.now() - began,
    }));
    const watch = async () => ({ slowestMs: await slowestReplyUntil(install, all) });
    const [{ slowestMs, peakMib }, { right, lastMs }] = await Promise.all([withPeak(install, watch, SAMPLE_MS), all]);
    rows.push([name, `${right} of ${people}`, lastMs / 1000, slowestMs, peakMib, countKills() - killsBefore]);
    expect(right).toBe(people);
  });
}

/** The same work, just after one more person has set five scripts going that hoard memory. */
const besideHoarder =
  (prepare: heavy.Heavy): heavy.Heavy =>
  async (install, users) => {
    const work = await prepare(install, users);
    const hoarding: Steps = ({ number, answer }) =>
      number === 0 ? { calls: [{ name: "run_script", args: { code: HOARD } }] } : answer;
    await heavy.spawnFive(install, PEOPLE, hoarding);
    return work;
  };

const ordinaryTable = heavy.countRows("rows", 20, 200_000);
const LARGEST = {
  "A script reads 20 MiB of CSV as text": heavy.countRows("text", 20),
  "A script reads 20 MiB of CSV as rows": heavy.countRows("rows", 20),
  "A script reads 20 REST answers of 1 MiB": heavy.scriptPages,
  "Three REST answers of 5 MiB": heavy.restAnswers,
  "Three MCP answers of 5 MiB": heavy.mcpAnswers,
  "Three web pages of 15 MiB": heavy.fetchPages,
  "Three downloads of 15 MiB are sent to the chat": heavy.showDownloads(3),
  "A voice note of 15 MiB": heavy.sendVoice,
  "An upload of 10 MiB in the console": heavy.consoleUpload,
  "A download of 20 MiB in the console": heavy.consoleDownload,
};

for (const [name, kind] of Object.entries(LARGEST)) measure(name, [kind]);
measure("Each does a different one of those", Object.values(LARGEST));
measure("A script keeps 220 MiB across three slow calls", [heavy.scriptKeeping]);
measure("An album of ten photos", [heavy.sendAlbum]);
measure("A script reads 200,000 rows", [ordinaryTable]);
measure("Three do so, while a fourth has five scripts hoard memory", [besideHoarder(ordinaryTable)], 3);
measure("One script asks for 300 answers of 1 MiB, and is stopped", [heavy.scriptFlood], 1);
measure("One person's subagents get 50 REST answers of 9 MiB", [heavy.restFlood], 1);
