// One card for many calls: what a call costs must not grow with their number, whatever they return.
import { randomBytes } from "node:crypto";
import { test } from "vitest";
import { until } from "../test/support/until.ts";
import { startInstall } from "./harness/install.ts";
import { newSessions, range, timed, warmUp } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { figure, printTable } from "./harness/table.ts";
import { connectGit } from "./harness/tools.ts";
import { telegramUser } from "./harness/users.ts";

const COUNTS = [25, 200];
const WITHIN_MS = 240_000;

test("card", async () => {
  const install = await startInstall();
  const { dialogue, sql } = install;
  let made = 0;
  await connectGit(install, { merge: ({ bytes }) => (made++, randomBytes(Number(bytes) / 2).toString("hex")) });
  await addMembers(install, 20);
  await warmUp(install);
  const { say, card } = telegramUser(install);

  /** From the tap until the last call arrives. */
  async function msEach(count: number, bytes: number): Promise<number> {
    await newSessions(install);
    const calls = range(count).map((n) => ({ name: "git_merge", args: { n, bytes } }));
    await say(dialogue.compose(({ number, answer }) => (number === 0 ? { calls } : answer)).text);
    const approve = await card?.();
    made = 0;
    const ms = await timed(() => Promise.all([approve?.(), until(() => made === count, WITHIN_MS, 2)]));
    await until(async () => (await sql(`SELECT FROM runs WHERE "endedAt" IS NULL`)).length === 0, WITHIN_MS);
    return ms / count;
  }

  await msEach(50, 10);
  const rows = [];
  for (const bytes of [10, 20_000]) {
    const row: (string | number)[] = [`${figure(bytes)} bytes`];
    for (const count of COUNTS) row.push(await msEach(count, bytes));
    rows.push(row);
  }
  printTable("Approve all: milliseconds a call", ["Each returns", ...COUNTS.map((count) => `${count} calls`)], rows);
});
