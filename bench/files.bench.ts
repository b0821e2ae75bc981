import { expect, test } from "vitest";
import type { Steps } from "./harness/dialogue.ts";
import { sales } from "./harness/heavy.ts";
import { startInstall } from "./harness/install.ts";
import { exchange, newSessions, onTelegram, range, withPeak } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const PEOPLE = 10;
const SAMPLE_MS = 50;
const MAX_PEAK_MIB = 500;

/** A model that makes the call, if there is one, and answers once it has seen what it expects. */
const expecting =
  (seen: string, name?: string, args?: object): Steps =>
  ({ number, request, answer }) => {
    if (name && number === 0) return { calls: [{ name, args }] };
    expect(request.last.text).toContain(seen);
    return answer;
  };

test("large files", async () => {
  const install = await startInstall();
  await addMembers(install, PEOPLE + 1);
  const document = { name: "sales.csv", data: sales(20) };
  const rows: (string | number)[][] = [];

  /** Ten people at once, and meanwhile one more who only talks. */
  async function together(name: string, steps: Steps, sayAs = (user: number) => onTelegram(install, user)) {
    await newSessions(install);
    const { peakMib, ...took } = await withPeak(
      install,
      async () => {
        const all = Promise.all(range(PEOPLE).map((user) => exchange(install, sayAs(user), steps)));
        const bystander = await exchange(install, onTelegram(install, PEOPLE + 1));
        return { lastMs: Math.max(...(await all).map(({ replyMs }) => replyMs)), bystanderMs: bystander.replyMs };
      },
      SAMPLE_MS,
    );
    rows.push([name, peakMib, took.lastMs / 1000, took.bystanderMs]);
  }

  const sendAs = (user: number) => (caption: string) => install.telegram.sends(user, { document }, { caption });
  await together("Send it", expecting("rows and 4 columns"), sendAs);
  await together("Have it read again", expecting("rows and 4 columns", "files_read", { path: "sales.csv" }));
  await together("Have it sent back", expecting("Sent sales.csv", "show_media", { path: "sales.csv" }));
  const head = ["All ten at once", "Peak, MiB", "Last answer, s", "Another person's reply, ms"];
  printTable("Ten people, each with a CSV file of 20 MiB", head, rows);
  for (const [name, peakMib] of rows) expect(peakMib, String(name)).toBeLessThan(MAX_PEAK_MIB);
});
