import { expect, test } from "vitest";
import { SILENCE } from "../src/jobs/silence.ts";
import { until } from "../test/support/until.ts";
import { OWNER, startInstall } from "./harness/install.ts";
import { onTelegram, turns, warmUp } from "./harness/measure.ts";
import { addMembers, copyRow } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const JOBS = 10_000;
/** A run uses 110 tokens, so this is spent by about a tenth of the jobs. */
const DAILY_TOKENS = 110_000;
const WITHIN_MS = 500_000;

test("budget", async () => {
  const install = await startInstall();
  const { api, sql, model, telegram, dialogue } = install;
  await addMembers(install, 20);
  await warmUp(install);
  const check = dialogue.compose(() => ({ text: SILENCE }), "Check the backups.");
  await api("POST", "/api/jobs", { id: "j1", agent: "griffin", prompt: check.text, every: "1d" });
  await copyRow(install, "jobs", "id = 'j1'", [2, JOBS], { id: "'j' || n" });
  await api("POST", "/api/policies", { id: "thrift", scope: "person:boss", limits: { dailyTokens: DAILY_TOKENS } });

  const reminder = dialogue.compose(undefined, "Water the plants.");
  const create = { calls: [{ name: "jobs_create", args: { prompt: reminder.text, every: "1d" } }] };
  await turns(install, 1, { say: onTelegram(install, 1), steps: ({ number, answer }) => (number ? answer : create) });

  const [began, askedBefore, toldBefore] = [performance.now(), model.requests.length, telegram.in(OWNER).length];
  await sql(`UPDATE jobs SET "nextAt" = now() WHERE root = 'person:boss'`);
  await until(() => model.requests.length > askedBefore + 100);
  const [dueAt, reminded] = [performance.now(), dialogue.when(`answer-${reminder.id}`)];
  await sql(`UPDATE jobs SET "nextAt" = now() WHERE root = 'person:m1'`);
  const { replyMs } = await turns(install, 10, { say: onTelegram(install, 2) });
  const reminderMs = (await reminded) - dueAt;

  const unfinished = `SELECT FROM jobs WHERE "nextAt" <= now() UNION ALL SELECT FROM runs WHERE "endedAt" IS NULL
    UNION ALL SELECT FROM outbox WHERE status = 'pending' LIMIT 1`;
  await until(async () => (await sql(unfinished)).length === 0, WITHIN_MS, 500);
  const seconds = (performance.now() - began) / 1000;
  const [{ ran, skipped }] = await sql(`
    SELECT count(*) FILTER (WHERE status = 'done')::int AS ran, count(*) FILTER (WHERE status <> 'done')::int AS skipped
    FROM runs WHERE kind = 'job' AND root = 'person:boss'`);
  const told = telegram
    .in(OWNER)
    .slice(toldBefore)
    .map(({ text }) => text);
  const atLimit = told.filter((text) => text.includes("has been reached"));

  printTable(
    "10,000 due jobs outrun their owner's budget",
    ["Measure", "Figure"],
    [
      ["Jobs that ran", Number(ran)],
      ["Jobs that were skipped", Number(skipped)],
      ["Seconds until the last", seconds],
      ["Messages to the owner before the limit", told.length - atLimit.length],
      ["Messages to the owner at the limit", atLimit.length],
      ["Another person's reply meanwhile, ms", replyMs],
      ["Another person's reminder, from due to delivered, ms", reminderMs],
    ],
  );
  expect(told).toHaveLength(2);
});
