import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { afterTest } from "../test/support/database.ts";
import { serve } from "../test/support/serve.ts";
import type { Steps } from "./harness/dialogue.ts";
import { type Install, OWNER, startInstall } from "./harness/install.ts";
import { median, newSessions, onTelegram, range, turns, warmUp } from "./harness/measure.ts";
import { addMembers } from "./harness/seed.ts";
import { calling, scripting } from "./harness/steps.ts";
import { figure, printTable, times } from "./harness/table.ts";

type Row = [name: string, result: string];

async function trivial(install: Install): Promise<Row> {
  const steps = scripting("return 1 + 1", "2");
  const first = await turns(install, 1, { steps });
  await turns(install, 40, { steps });
  await newSessions(install);
  const usual = await turns(install, 40, { steps: calling("files_list", {}, "There are no files.") });
  await newSessions(install);
  const { replyMs } = await turns(install, 40, { steps });
  const added = `${figure(replyMs - usual.replyMs)} ms more than one with another call (${figure(usual.replyMs)} ms)`;
  return ["A turn with a trivial script", `${added}. The first: ${figure(first.replyMs)} ms`];
}

async function total(install: Install): Promise<Row> {
  const cents = range(200_000).map((n) => (n * 7919) % 100_000);
  const lines = cents.map((amount, n) => `${n},Shop ${n % 500},2026-0${(n % 9) + 1}-1${n % 10},${amount / 100}`);
  const document = { name: "sales.csv", data: Buffer.from(["id,shop,day,amount", ...lines].join("\n")) };
  const code = `return (await files.rows("sales.csv")).reduce((sum, row) => sum + Math.round(row.amount * 100), 0)`;
  const steps = scripting(code, String(cents.reduce((sum, amount) => sum + amount)));
  const took: number[] = [];
  for (const user of range(3)) {
    install.model.requests.length = 0;
    const say = (caption: string) => install.telegram.sends(user, { document }, { caption });
    await newSessions(install);
    took.push((await turns(install, 1, { say, steps })).replyMs);
  }
  const sizes = install.model.requests.map(({ raw }) => raw.length);
  const kilobytes = sizes.reduce((sum, size) => sum + size) / 1000;
  return [
    "An exact total over 200,000 rows of CSV, from upload to reply",
    `${figure(median(took))} ms, ${sizes.length} model calls, ${figure(kilobytes)} kB of requests`,
  ];
}

async function reads(install: Install): Promise<Row> {
  const id = { name: "id", in: "path", required: true, schema: { type: "integer" } };
  const paths = { "/issues/{id}": { get: { operationId: "issue", parameters: [id], responses: {} } } };
  const document = { openapi: "3.0.0", info: { title: "Issues", version: "1" }, paths };
  const serverMs: number[] = [];
  const server = await serve((req, res) => {
    const askedAt = performance.now();
    res.end(JSON.stringify(req.url === "/api" ? document : { open: 1 }), () =>
      serverMs.push(performance.now() - askedAt),
    );
  });
  afterTest(() => server.close());
  await install.api("POST", "/api/connections", { id: "git", openapi: `${server.url}/api`, baseUrl: server.url });
  await install.api("PATCH", "/api/agents/griffin", { allTools: true });
  async function replyMs(count: number): Promise<number> {
    const code = `let n = 0; for (let id = 0; id < ${count}; id++) n += (await tools.git_issue({ id })).open; return n`;
    await newSessions(install);
    return (await turns(install, 7, { say: onTelegram(install, OWNER), steps: scripting(code, `${count}`) })).replyMs;
  }
  const eachMs = async () => figure(((await replyMs(100)) - (await replyMs(0))) / 100 - median(serverMs));
  // V8 goes on compiling this path for the first thousand calls or so.
  const [first, , warm] = [await eachMs(), await eachMs(), await eachMs()];
  return [
    "100 REST reads from a script, one after another",
    `${warm} ms each beyond the server's time, and ${first} for the first 700`,
  ];
}

/** Ten people each start one, and the replies of another are timed meanwhile. */
async function endless(install: Install): Promise<Row> {
  const say = onTelegram(install, 20);
  const sample = () => newSessions(install).then(() => turns(install, 100, { say }));
  const usual = await sample();
  const steps: Steps = ({ number, answer }) =>
    number === 0 ? { calls: [{ name: "run_script", args: { code: "for (;;);" } }] } : answer;
  for (const user of range(10)) install.telegram.says(user, install.dialogue.compose(steps).text);
  await sleep(1000);
  const early = await sample();
  await sleep(3000);
  const later = await sample();
  expect(await install.sql("SELECT FROM calls WHERE status = 'asking'")).toHaveLength(10);
  const script = await turns(install, 1, { say, steps: scripting("return 1 + 1", "2") });
  for (const user of range(10)) install.telegram.says(user, "/stop");
  const [first, then] = [early, later].map(({ replyMs }) => times(replyMs, usual.replyMs));
  const result = `${first} a second after they begin, then ${then}. With a trivial script: ${figure(script.replyMs)}`;
  return ["Another person's reply beside ten endless scripts, ms", result];
}

test("scripts", async () => {
  const install = await startInstall();
  await addMembers(install, 20);
  await warmUp(install);
  const rows: Row[] = [];
  for (const part of [trivial, total, reads, endless]) rows.push(await part(install));
  printTable("Scripts", ["Case", "Median"], rows);
});
