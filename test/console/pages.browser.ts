import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { describe, expect, it } from "vitest";
import { button, field, fill, shows, submit, useBrowser } from "../support/console.ts";
import { tempFolder } from "../support/database.ts";
import { ANN, order, startStage } from "../support/deputy.ts";
import { PAGES } from "./pages.ts";

const open = useBrowser();

describe("in Chromium", () => {
  it("takes the browser's time zone for someone who has none", async () => {
    const stage = await startStage();
    await stage.api("PATCH", "/api/people/bob", { timezone: "Europe/Oslo" });
    const zoneOf = async (id: string) => (await stage.api("GET", `/api/people/${id}`)).body.timezone;
    for (const id of ["bob", "ann"]) {
      const page = await open(stage, id, { timezoneId: "Asia/Tokyo" });
      await page.goto("/#/me");
      await field(page, "Time zone").waitFor();
    }
    await expect.poll(() => zoneOf("ann"), { timeout: 20_000 }).toBe("Asia/Tokyo");
    expect(await zoneOf("bob")).toBe("Europe/Oslo");
  });

  it("draws every page on a phone, with no error, no sideways scroll and no unnamed control", async () => {
    const stage = await startStage();
    await stage.person({ id: "eve", name: `<script>${"W".repeat(150)}`, role: "member" });
    stage.telegram.says(ANN, "hello");
    await stage.telegram.sees(ANN, "Echo");
    const page = await open(stage, "boss", { viewport: { width: 360, height: 740 } });
    for (const path of [...PAGES, `runs/${(await stage.db.run.findFirstOrThrow()).id}`]) {
      await page.goto(`/#/${path}`);
      await page.locator("body:has(main h1):not(:has(.loading))").waitFor({ state: "attached" });
      expect(await page.getByRole("alert").allInnerTexts(), path).toEqual([]);
      expect(await page.locator("main").evaluate((main) => main.scrollWidth - main.clientWidth), path).toBe(0);
      expect(await page.locator("main").ariaSnapshot(), path).not.toMatch(
        /- (button|link|textbox|combobox|checkbox)(:|$)/m,
      );
    }
    await button(page, "Menu").click();
    await page.getByRole("link", { name: "Usage" }).click();
    await shows(page, "Tokens by day");
  });

  it("fits every dialog on a phone in the dark, with its last button in reach", async () => {
    const stage = await startStage();
    const name = `سارا احمدی ${"W".repeat(60)}`;
    await stage.person({ id: "eve", name, role: "member" });
    await stage.api("POST", "/api/skills", { name: "report", description: name, body: name, agents: [] });
    const page = await open(stage, "boss", { viewport: { width: 360, height: 740 }, colorScheme: "dark" });
    for (const [path, ...presses] of [
      ["notes", "New note"],
      ["skills", "Import skills"],
      ["skills", "report"],
      ["preapprovals", "New pre-approval"],
      ["agents", "New agent"],
      ["jobs", "New job"],
      ["jobs", "New webhook"],
      ["people", name],
      ["people", name, "Remove"],
      ["departments", "New department"],
      ["policies", "New policy"],
      ["connections", "Connect"],
      ["peers", "New peer"],
      ["me", "Add a restriction"],
    ]) {
      await page.goto(`/#/${path}`);
      for (const press of presses) await page.getByRole("button", { name: press }).first().click();
      const dialog = page.getByRole("dialog").nth(presses.length - 1);
      await dialog.locator("footer button").last().click({ trial: true });
      expect(await dialog.evaluate((shown) => shown.scrollWidth - shown.clientWidth), presses.join()).toBe(0);
      for (const _ of presses) await page.keyboard.press("Escape");
    }
  });

  it("edits a skill, and stops sharing it, by keyboard alone", async () => {
    const stage = await startStage();
    await stage.api("POST", "/api/skills", { name: "report", description: "Fridays", body: "Run it.", agents: [] });
    const page = await open(stage, "boss");
    await page.goto("/#/skills");
    async function press(control: Locator, key = "Enter") {
      await control.click({ trial: true });
      for (let tabs = 0; tabs < 60 && (await control.and(page.locator(":focus")).count()) === 0; tabs++)
        await page.keyboard.press("Tab");
      await page.keyboard.press(key);
    }
    await press(button(page, "report"));
    await press(field(page, "Every agent"), "Space");
    await press(button(page, "Save"));
    await page.getByRole("row", { name: /every agent/ }).waitFor();
    await press(button(page, "Stop sharing"));
    await press(page.getByRole("dialog").getByRole("button", { name: "Stop sharing" }));
    await shows(page, "not shared");
  });

  it("sets a limit and a price, shows what was spent, and ticks a connection's reads", async () => {
    const stage = await startStage({
      env: { DEPUTY_MODEL: "claude/own" },
      script: () => ({ text: "fine", usage: { input: 1000, output: 1000 } }),
    });
    await stage.connect("git", { log: { readOnly: true, run: () => "" }, merge: () => "" });
    await stage.api("PATCH", "/api/settings", { prices: { "claude/old": { input: 1, output: 1 } } });
    const page = await open(stage, "boss");
    await page.goto("/#/settings");
    await field(page, "Dollars a day").fill("$1,000");
    await field(page, "Prices").fill('{"claude/own": {"input": 250, "output": 1000}}');
    await submit(page);
    const { limits, prices } = (await stage.api("GET", "/api/settings")).body;
    expect([limits.dailyUsd, Object.keys(prices)]).toEqual([1000, ["claude/own"]]);
    stage.telegram.says(ANN, "hello");
    await stage.settled();
    await page.goto("/#/usage");
    await page.getByRole("row", { name: /Ann's agent.*\$1\.25/ }).waitFor();

    await page.goto("/#/agents/griffin");
    await field(page, "git:read for Any member").click();
    await submit(page);
    expect((await stage.api("GET", "/api/agents/griffin")).body.callers.team.tools).toContain("git:read");
  });

  it("edits a grid of 500 tools, keeping globs, unsaved edits and someone else's change", async () => {
    const stage = await startStage();
    await stage.connect("git", { log: { readOnly: true, run: () => "" }, merge: () => "", tag: () => "" });
    await stage.connect("crm", Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`op${n}`, () => ""])));
    const callers = { team: { tools: ["git_l*", "later_*"] }, ops: { tools: "*" }, scheduler: { tools: ["git_*"] } };
    await stage.agent({ id: "release", tools: ["git_*", "crm_*"], callers });
    const page = await open(stage, "boss");
    await page.goto("/#/agents/release");

    await field(page, "Instructions").fill("Ship on Tuesdays.");
    await field(page, "Every tool for Any member").click();
    await field(page, "Every tool for Any member").click();
    await field(page, "git_merge for Any member").click();
    await field(page, "git_merge for Scheduled jobs").click();
    await button(page, "Replace").click();
    await field(page, "Find a tool").fill("op499");
    await field(page, "crm_op499 for Any member").click();

    await stage.api("PATCH", "/api/agents/release", {
      domain: "releases",
      callers: { griffin: { tools: ["git_log"] } },
    });
    await page.goto("/#/usage");
    await page.goBack();
    expect(await field(page, "Instructions").inputValue()).toBe("Ship on Tuesdays.");
    await submit(page);
    expect((await stage.api("GET", "/api/agents/release")).body).toMatchObject({
      domain: "releases",
      instructions: "Ship on Tuesdays.",
      tools: ["git_*", "crm_*"],
      callers: {
        team: { tools: ["git_l*", "later_*", "git_merge", "crm_op499"] },
        ops: { tools: "*" },
        scheduler: { tools: ["git_log", "git_tag"] },
        griffin: { tools: ["git_log"] },
      },
    });
    await field(page, "Preview as").selectOption("team");
    await page.locator(".verdict", { hasText: "Waits for approval" }).getByText("git_merge").waitFor();
  });

  it("creates and imports agents, and replaces none by accident", async () => {
    const stage = await startStage();
    const page = await open(stage, "boss");
    await page.goto("/#/agents");
    await button(page, "New agent").click();
    await fill(page, { Name: "Release manager", Id: "griffin" });
    await button(page, "Create").click();
    await shows(page, /taken|already/);
    await fill(page, { Id: "" });
    await submit(page, "Create");
    await page.waitForURL(/agents\/release-manager$/);

    await page.goto("/#/agents");
    await button(page, "Import").click();
    await fill(page, { "Or paste a profile": '{"id": "helper"}' });
    await page.locator("button[type=submit]").click();
    await shows(page, "label: is required");
    await fill(page, { "Or paste a profile": '[{"id": "helper", "label": "Helper"}]' });
    await submit(page, "Import");
    await page.getByRole("link", { name: "Helper" }).waitFor();
  });

  it("classes a tool, writes a policy, and says what would happen", async () => {
    const stage = await startStage();
    const pay = await stage.connect("first", { refund: () => "" });
    await stage.agent({ id: "billing", tools: ["pay_*"], callers: { team: { tools: "*" } } });
    const page = await open(stage, "boss");
    await page.goto("/#/connections");
    await button(page, "Connect").click();
    await fill(page, { Id: "pay", URL: pay.url, Headers: "X-Key: hush-hush" });
    await submit(page, "Connect");
    await field(page, "Effect of pay_refund").selectOption("write");
    await submit(page);

    await page.goto("/#/policies");
    await button(page, "New policy").click();
    await fill(page, { Id: "big", Tools: "pay_*", "Only when": "args.amount >", Reason: "Large refunds need a look." });
    await button(page, "Save").click();
    await page.getByRole("alert").waitFor();
    await fill(page, { "Only when": "args.amount > 500" });
    await submit(page);

    await page.goto("/#/what-if?agent=billing");
    await fill(page, { Tool: "pay_refund", Arguments: '{"amount": 800}' });
    await shows(page, "Waits for approval");
    await fill(page, { Arguments: '{"amount": 8}' });
    await shows(page, "Runs at once");
  });

  it("saves departments, people, the company, settings, jobs and peers", async () => {
    const stage = await startStage();
    const page = await open(stage, "boss");
    const saved = async (path: string) => (await stage.api("GET", `/api/${path}`)).body;
    async function edit(path: string, opener: string | undefined, values: Record<string, string>, verb?: string) {
      await page.goto(`/#/${path}`);
      if (opener) await button(page, opener).click();
      await fill(page, values);
      await submit(page, verb);
    }

    await edit("departments", "New department", { Name: "Café crew", Goals: "Open early\n\nClose late" });
    expect(await saved("departments/cafe-crew")).toMatchObject({ goals: ["Open early", "Close late"] });
    await edit("people", "Add by id", { Name: "Cy", "Telegram id": "44" });
    await edit("people", "Cy", { "Time zone": "Asia/Tokyo" });
    expect(await saved("people/cy")).toMatchObject({ role: "member", telegramId: 44, timezone: "Asia/Tokyo" });
    await edit("company", undefined, { Vision: "Coffee for all" });
    expect(await saved("company")).toMatchObject({ vision: "Coffee for all" });
    await edit("settings", undefined, { "Private hosts": "wiki.corp" });
    expect(await saved("settings")).toMatchObject({ network: { privateHosts: ["wiki.corp"] } });
    await edit("me", undefined, { Instructions: "Be kind." });
    expect(await saved("agents/griffin")).toMatchObject({ instructions: "Be kind." });
    await edit("jobs", "New job", { Prompt: "Count the beans", Cron: "0 9 * * 1-5" });
    await edit("jobs", "Count the beans", { Cron: "0 8 * * *" });
    expect((await saved("jobs")).jobs).toMatchObject([{ agent: "griffin", cron: "0 8 * * *" }]);
    await button(page, "Run now").click();
    await page.getByRole("region", { name: "Run of Griffin" }).getByText("Count the beans").waitFor();
    await edit("peers", "New peer", { Name: "ci" }, "Create");
    await shows(page, /^dpy_peer_/);
  });

  it("imports a folder of skills, and gives one to every agent", async () => {
    const stage = await startStage();
    const folder = tempFolder();
    writeFileSync(join(folder, "SKILL.md"), "---\nname: report\ndescription: On Fridays\n---\nRun it.");
    writeFileSync(join(folder, "report.sh"), "ls");
    const page = await open(stage, "boss");
    await page.goto("/#/skills");
    await button(page, "Import skills").click();
    await field(page, "A folder").setInputFiles(folder);
    await submit(page, "Import");
    await shows(page, "It needs a shell to run report.sh");
    await page.getByText("report", { exact: true }).click();
    await field(page, "Every agent").check();
    await submit(page);
    await shows(page, "every agent");
  });

  it("reviews a note and a proposal, and pages, filters and exports the audit", async () => {
    const stage = await startStage();
    await stage.api("POST", "/api/knowledge", { title: "Wi-Fi", body: "Ask at the desk." });
    await stage.talkTo(ANN, "griffin");
    stage.telegram.says(ANN, order("jobs_list"));
    await stage.telegram.taps(ANN, await stage.telegram.sees(ANN, "does not include jobs_list"), "Propose a change");
    await stage.settled();
    stage.telegram.says(ANN, "I plan the rota");
    const page = await open(stage, "boss");
    await page.goto("/#/proposals");
    await button(page, "For a day").click();
    await page.goto("/#/grants");
    await shows(page, "jobs_list on griffin");
    await page.goto("/#/notes");
    await button(page, "Approve").click();
    await button(page, "Stop sharing").waitFor();

    const data = Array.from({ length: 60 }, () => ({ type: "drill", detail: {}, createdAt: stage.now() }));
    await stage.db.auditEvent.createMany({ data });
    await page.goto("/#/audit");
    await field(page, "Event").selectOption("drill");
    await button(page, "Show more").click();
    await expect.poll(() => page.locator("tbody tr").count(), { timeout: 20_000 }).toBe(60);
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export" }).click(),
    ]);
    const lines = (await (await download.createReadStream()).toArray()).join("").trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).type)).toEqual(data.map(({ type }) => type));
  });
});
