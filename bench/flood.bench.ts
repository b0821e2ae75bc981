import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { until } from "../test/support/until.ts";
import { startInstall } from "./harness/install.ts";
import {
  exchange,
  median,
  newSessions,
  onTelegram,
  percentile,
  range,
  series,
  slowly,
  warmUp,
} from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { figure, printTable, times } from "./harness/table.ts";

const FLOODER = 21;
/** For the flood only. The others are answered at once, so that any delay shows in full. */
const MODEL_MS = 300;
/** Uneven, so that the others do not fall into step with the flood. */
const pauseMs = (number: number) => 10 + ((number * 37) % 50);

test("flood", async () => {
  const install = await startInstall();
  const { telegram, sql, dialogue } = install;
  await addMembers(install, FLOODER);
  await warmUp(install);

  const flood = (count: number) => {
    for (const _ of range(count)) telegram.says(FLOODER, dialogue.compose(slowly(MODEL_MS), "Hello?").text);
  };
  async function calm(): Promise<void> {
    const working = () => sql("SELECT FROM runs WHERE status IN ('queued', 'running')");
    await until(async () => telegram.updates.pending.length === 0 && (await working()).length === 0, 60_000);
    await newSessions(install);
  }
  async function others(count: number, before: (number: number) => unknown): Promise<number[]> {
    const { results } = await series(install, count, async (number) => {
      await before(number);
      return (await exchange(install, onTelegram(install, (number % 20) + 1))).replyMs;
    });
    return results;
  }

  const usual = await others(40, (number) => sleep(pauseMs(number)));
  const rows: [string, number[]][] = [["Nothing", usual]];
  for (const perSecond of [20, 200]) {
    const timer = setInterval(flood, 50, perSecond / 20);
    rows.push([`${perSecond} messages a second`, await others(40, (number) => sleep(pauseMs(number)))]);
    clearInterval(timer);
    await calm();
  }
  for (const count of [100, 1000])
    rows.push([
      `${figure(count)} messages at once, just ahead`,
      await others(3, () => calm().then(() => flood(count))),
    ]);

  printTable(
    `Other people's replies while one person, whose model takes ${MODEL_MS} ms, floods the bot on Telegram`,
    ["That person sends", "p50, ms", "p95, ms"],
    rows.map(([name, reply]) => [
      name,
      times(median(reply), median(usual)),
      times(percentile(reply, 0.95), percentile(usual, 0.95)),
    ]),
  );
});
