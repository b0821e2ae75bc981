// Heavy work side by side. It is meant for a cap on memory: name a control group's folder in CGROUP.
import { test } from "vitest";
import type { Steps } from "./harness/dialogue.ts";
import { startInstall } from "./harness/install.ts";
import { exchange, newSessions, onTelegram, range, withPeak } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { printTable } from "./harness/table.ts";

const PEOPLE = 10;
const ROWS = 200_000;
const COUNT = `return (await files.rows("sales.csv")).length`;
/** Takes nearly all that a script may, and keeps it until its time is up. */
const HOARD = "const kept = Array.from({ length: 23 }, () => new Uint8Array(1e7).fill(1)); for (;;);";

test("memory", async () => {
  const install = await startInstall();
  await addMembers(install, PEOPLE);
  const lines = range(ROWS).map((n) => `${n},Shop ${n % 500},2026-0${(n % 9) + 1}-1${n % 10},${(n * 7919) % 1e5}.5`);
  const document = { name: "sales.csv", data: Buffer.from(["id,shop,day,amount", ...lines].join("\n")) };
  const rows: (string | number)[][] = [];

  /** Whether this member's script got to the end of their file. */
  async function counts(user: number): Promise<boolean> {
    let result = "";
    const steps: Steps = ({ number, request, answer }) => {
      result = request.last.text;
      return number === 0 ? { calls: [{ name: "run_script", args: { code: COUNT } }] } : answer;
    };
    await exchange(install, (caption) => install.telegram.sends(user, { document }, { caption }), steps);
    return result === String(ROWS);
  }

  async function measure(name: string, users: number[]): Promise<void> {
    await newSessions(install);
    const startedAt = performance.now();
    const { right, peakMib } = await withPeak(
      install,
      async () => ({ right: (await Promise.all(users.map(counts))).filter(Boolean).length }),
      100,
    );
    rows.push([name, `${right} of ${users.length}`, (performance.now() - startedAt) / 1000, peakMib]);
  }

  await measure("Ten people at once", range(PEOPLE));

  const hoarding: Steps = ({ number, answer }) =>
    number === 0 ? { calls: [{ name: "run_script", args: { code: HOARD } }] } : answer;
  const spawning: Steps = ({ number, answer }) => {
    const spawn = () => ({ name: "spawn", args: { request: install.dialogue.compose(hoarding).text } });
    return number === 0 ? { calls: range(5).map(spawn) } : answer;
  };
  await exchange(install, onTelegram(install, PEOPLE), spawning);
  await measure("Three, while a fourth has five scripts hoard memory", range(3));

  printTable("Each sends 200,000 rows for a script", ["Case", "Right", "Last answer, s", "Peak, MiB"], rows);
});
