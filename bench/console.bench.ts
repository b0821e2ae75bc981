// The console's pages in Chromium, and import and export through each interface that has them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page, Request } from "playwright-core";
import { expect, test } from "vitest";
import { button, launchBrowser } from "../test/support/console.ts";
import { afterTest, tempFolder } from "../test/support/database.ts";
import { until } from "../test/support/until.ts";
import { type Install, OWNER, startInstall } from "./harness/install.ts";
import { median, range, series, timed, turns, warmUp } from "./harness/measure.ts";
import { addLargeRecords, addRecords, type Ids, SHOWN } from "./harness/records.ts";
import { addMembers, copyRow, grow, prose, skillOf } from "./harness/seed.ts";
import { figure, printTable } from "./harness/table.ts";
import { connectGit, manyTools } from "./harness/tools.ts";
import { ownChatUser } from "./harness/users.ts";

const PAGES = `chat approvals questions proposals notes skills preapprovals agents agents/griffin jobs incidents
  incidents/:id people departments company policies what-if grants connections connections/:id peers usage audit
  audit?about=j settings runs runs/:id me`.split(/\s+/);
const PEOPLE = 3000;
const RECORDS = 1000;

// These two run in the page, whose clock starts with the navigation.
const AFTER_FRAME = "new Promise((drawn) => requestAnimationFrame(() => setTimeout(() => drawn(performance.now()))))";
const WHEN_SHOWN = `(async () => {
  while (!document.querySelector("main :is(h1, textarea)") || document.querySelector("main .loading"))
    await new Promise(requestAnimationFrame);
  return ${AFTER_FRAME};
})()`;

async function signIn(install: Install): Promise<Page> {
  const browser = await launchBrowser();
  afterTest(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(30_000);
  await page.goto((await install.command("console")).trim());
  await button(page, "Sign in").click();
  await page.getByRole("navigation").waitFor();
  return page;
}

/** Loads the console afresh at this page, with its script in the browser's cache. Lists in menus may come later. */
async function load(install: Install, page: Page, path: string) {
  await page.goto("about:blank");
  const open = new Set<Request>();
  page.on("request", (request) => request.url().includes("/events") || open.add(request));
  page.on("requestfinished", (request) => open.delete(request)).on("requestfailed", (request) => open.delete(request));
  await page.goto(`${install.url()}/#/${path}`, { waitUntil: "commit" });
  const showsMs = await page.evaluate<number>(WHEN_SHOWN);
  let wholeMs = showsMs;
  while (open.size > 0) {
    await until(() => open.size === 0, 60_000, 2);
    wholeMs = await page.evaluate<number>(AFTER_FRAME);
  }
  for (const event of ["request", "requestfinished", "requestfailed"]) page.removeAllListeners(event);
  expect(await page.getByRole("alert").allTextContents()).toEqual([]);
  return { showsMs, wholeMs };
}

async function timePages(install: Install, page: Page, ids: Ids): Promise<string[]> {
  const cells: string[] = [];
  for (const name of PAGES) {
    const path = name.replace(":id", ids[name] ?? "");
    const { results } = await series(install, 3, () => load(install, page, path));
    const words = SHOWN[name];
    if (words) expect(await page.locator("main").textContent(), name).toContain(words);
    const medians = [results.map(({ showsMs }) => showsMs), results.map(({ wholeMs }) => wholeMs)].map(median);
    cells.push(medians.map(figure).join(" / "));
  }
  return cells;
}

async function addOneOfEach(install: Install): Promise<void> {
  const { api, telegram } = install;
  await connectGit(install, { merge: () => "Merged." });
  await api("POST", "/api/jobs", { id: "j", agent: "griffin", prompt: prose(300, 1), every: "1d" });
  await api("POST", "/api/policies", { id: "p", scope: "company", tools: ["dns_*"], effect: "deny", reason: "No." });
  await api("POST", "/api/preapprovals", { id: "a", for: "person:m1", tools: ["git_merge"] });
  const note = await api("POST", "/api/knowledge", { agent: "griffin", title: "Ledger", body: prose(2000, 1) });
  await api("POST", `/api/knowledge/${note.id}/review`, { approved: true });
  await api("POST", "/api/skills", skillOf(0, 3));
  const calls = range(10).map((number) => ({ name: "git_merge", args: { number } }));
  telegram.says(OWNER, install.dialogue.compose(() => ({ calls })).text);
  await telegram.sees(OWNER, ({ buttons }) => buttons.length > 0);
}

async function fill(install: Install): Promise<void> {
  await grow(install, 0, PEOPLE);
  const more: [number, number] = [2, RECORDS];
  for (const table of ["jobs", "preapprovals"]) await copyRow(install, table, "true", more, { id: "'copy-' || n" });
  await copyRow(install, "policies", "true", more, { id: "'copy-' || n", revision: "gen_random_uuid()" });
  await copyRow(install, "notes", "title = 'Ledger'", more, { id: "'copy-' || n", title: "'Note ' || n" });
  await connectGit(install, manyTools(RECORDS), { id: "wide" });
  await turns(install, 100, { say: (await ownChatUser(install, "console")).say });
  await install.sql("VACUUM ANALYZE");
}

/** Each interface imports records of its own, so that all of them create. Each exports all that there is by then. */
async function timeTransfers(install: Install, page: Page, count: number): Promise<(string | number)[][]> {
  function file() {
    const numbers = range(count).map(() => install.dialogue.compose().id);
    const agents = numbers.map((n) => ({
      id: `imported-${n}`,
      label: `Agent ${n}`,
      instructions: prose(4000, n),
      tools: ["files_*"],
    }));
    const text = JSON.stringify({ agents, skills: numbers.map((n) => skillOf(n, 3)) });
    const path = join(tempFolder(), "agents.json");
    writeFileSync(path, text);
    const form = new FormData();
    form.append("file", new File([text], "agents.json"));
    return { path, form };
  }
  const [overHttp, inConsole, byCommand] = [file(), file(), file()];
  await load(install, page, "agents");
  await button(page, "Import").click();
  await page.locator("input[type=file]").setInputFiles(inConsole.path);
  const submit = () => page.locator("button[type=submit]").click();
  const outcome = page.locator(".notice.good, .notice.bad");
  const consoleMs = await timed(() => Promise.all([outcome.waitFor(), submit()]));
  expect(await outcome.textContent()).toMatch(/^Imported /);
  const downloaded = () => page.waitForEvent("download").then((download) => download.path());
  const thrice = async (work: () => Promise<unknown>) => median((await series(install, 3, () => timed(work))).results);
  const downloadMs = await thrice(() =>
    Promise.all([downloaded(), page.getByRole("link", { name: "Export" }).click()]),
  );
  await page.goto("about:blank");
  const httpMs = await timed(() => install.api("POST", "/api/import", overHttp.form));
  const commandMs = await timed(() => install.command("import", byCommand.path));
  const [{ agents }] = await install.sql("SELECT count(*)::int AS agents FROM agents");
  return [
    [`Import ${count} agents and ${count} skills`, httpMs, consoleMs, commandMs],
    [
      `Export ${figure(Number(agents))} agents`,
      await thrice(() => install.api("GET", "/api/export")),
      downloadMs,
      await thrice(() => install.command("export")),
    ],
  ];
}

test("console", async () => {
  const install = await startInstall();
  await addMembers(install, 20);
  await warmUp(install);
  await addOneOfEach(install);
  const ids = await addRecords(install);
  const page = await signIn(install);

  const little = await timePages(install, page, { ...ids, "connections/:id": "git" });
  const transfers = await timeTransfers(install, page, 2);
  const largeIds = await addLargeRecords(install, RECORDS);
  await fill(install);
  transfers.push(...(await timeTransfers(install, page, 100)));
  const much = await timePages(install, page, { ...largeIds, "connections/:id": "wide" });

  const stored = `${figure(PEOPLE)} people, ${figure(PEOPLE * 100)} audit events, ${figure(RECORDS)} of most other records`;
  printTable(
    "The console's pages: until the content shows / until all has loaded, median in ms",
    ["Page", "20 people", stored],
    PAGES.map((path, index) => [`\`${path}\``, little[index] ?? "", much[index] ?? ""]),
  );
  printTable("Import (one sample) and export (median), in ms", ["Case", "HTTP", "Console", "Command"], transfers);
});
