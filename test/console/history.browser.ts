import { beforeAll, describe, expect, it } from "vitest";
import { button, field, shows, signInAs, useConsole } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOSS, obedient, order, type Stage } from "../support/deputy.ts";
import type { Script } from "../support/model.ts";
import { setUpShop } from "../support/shop.ts";

/** Each model call costs $1.25, and one that is told to stall never ends. */
const priced: Script = async (request) => {
  if (request.last.text.endsWith("Stall")) return { text: "Well", hang: true };
  if (request.last.text.includes("Count the beans")) return "Twelve.";
  const plan = await obedient(request);
  return { ...(typeof plan === "string" ? { text: plan } : plan), usage: { input: 1000, output: 1000 } };
};

describe("Runs, Usage and Audit, in Chromium", () => {
  let stage: Stage;
  let tap: Awaited<ReturnType<typeof setUpShop>>["tap"];
  const { stage: started, open } = useConsole({ script: priced, env: { DEPUTY_MODEL: "claude/own" } });
  beforeAll(async () => {
    ({ stage, tap } = await setUpShop(started(), { label: "Front desk" }));
    await stage.connect("bank", { wire: () => Promise.reject(new Error("No funds")) });
    await stage.api("PATCH", "/api/settings", { prices: { "claude/own": { input: 250, output: 1000 } } });
    await stage.person({ id: "colleague-2-a1b2c3", name: "سارا احمدی", role: "owner" });
  });

  const latestRun = async () => (await stage.db.run.findFirstOrThrow({ orderBy: { createdAt: "desc" } })).id;
  async function readLatestRun(personId?: string) {
    const page = await open(`runs/${await latestRun()}`, personId);
    await shows(page, "Model calls");
    return page.getByRole("main").innerText();
  }

  it("says who denied a call and why, and what the run cost", async () => {
    await say(stage, ANN, order("shop_pay", { to: "Acme" }));
    const { id } = await stage.db.approval.findFirstOrThrow({ where: { status: "pending" } });
    await stage.api("POST", `/api/approvals/${id}/decide`, { approved: false, reason: "Not on a Friday" });
    await stage.settled();
    for (const viewer of ["boss", "ann"]) {
      const text = await readLatestRun(viewer);
      expect(text).toMatch(/^denied$/m);
      expect(text).not.toContain("waiting");
      expect(text).toMatch(/Denied by .?Boss.?: Not on a Friday/);
      expect(text).toMatch(/Cost\s+\$2\.50/);
    }
  });

  it("says that an approved call failed, in its run and under Review", async () => {
    await say(stage, ANN, order("bank_wire"));
    await tap(BOSS, "Approve");
    const page = await open("approvals");
    expect(await page.getByRole("row", { name: "bank_wire" }).innerText()).toMatch(/failed[^]*Boss/);
    expect(await readLatestRun()).toMatch(/bank_wire[^]*Approved by .?Boss[^]*failed/);
  });

  it.each([
    ["Boss", async () => stage.api("POST", `/api/runs/${await latestRun()}/cancel`)],
    ["Ann", async () => stage.telegram.says(ANN, "/stop")],
  ])("says that %s stopped a run, and what it had cost", async (name, stop) => {
    const asked = stage.model.requests.length;
    stage.telegram.says(ANN, "Stall");
    await expect.poll(() => stage.model.requests.length, { timeout: 10_000 }).toBe(asked + 1);
    const page = await open(`runs/${await latestRun()}`);
    await button(page, "Stop").waitFor();
    await stop();
    await shows(page, "cancelled");
    expect(await page.getByRole("main").innerText()).toMatch(new RegExp(`Stopped by .?${name}`));
    await expect.poll(() => page.getByRole("main").innerText(), { timeout: 10_000 }).toMatch(/Cost\s+\$(?!0\.00)/);
  });

  it("keeps a script's code and calls in its run's tree, in the order in which they were made", async () => {
    const code =
      'await Promise.all([tools.shop_pay({ to: "x" }), tools.shop_orders({})]); await tools.shop_refund({});';
    await say(stage, ANN, order("run_script", { code }));
    await tap(BOSS, "Approve");
    const text = await readLatestRun("ann");
    expect(text.split(code)[1]?.match(/^shop_\w+$/gm)).toEqual(["shop_pay", "shop_orders", "shop_refund"]);
    expect(await readLatestRun("boss")).not.toContain(code);
  });

  it("shows how much of each limit is spent, and the company's only to owners", async () => {
    await say(stage, BOSS, "hello");
    const page = await open("usage");
    expect(await page.getByRole("region", { name: "Limits" }).innerText()).toMatch(/\$1\.25 of \$50\b[^]*of \$5,000/);
    const bobs = await open("usage", "bob");
    const limits = await bobs.getByRole("region", { name: "Limits" }).innerText();
    expect(limits).toMatch(/\$0(\.00)? of \$50\b/);
    expect(limits).not.toContain("5,000");
  });

  it("finds in the audit what someone approved", async () => {
    await say(stage, ANN, order("shop_pay", { to: "Bolt" }));
    const { id } = await stage.db.approval.findFirstOrThrow({ where: { status: "pending" } });
    await (await signInAs(stage, "colleague-2-a1b2c3"))("POST", `/api/approvals/${id}/decide`, { approved: true });
    await stage.settled();
    const page = await open("audit");
    await Promise.all([
      page.waitForResponse(/audit\?.*person=/),
      field(page, "Person").selectOption({ label: "سارا احمدی" }),
    ]);
    await expect
      .poll(() => page.getByRole("row", { name: "Approval decided" }).allInnerTexts(), { timeout: 10_000 })
      .toEqual([expect.stringMatching(/سارا احمدی[^]*Ann[^]*shop_pay/)]);
  });

  it("finds in the audit who made a tool a write, and that a secret changed but not to what", async () => {
    const { body } = await stage.api("GET", "/api/connections/bank");
    const sara = await signInAs(stage, "colleague-2-a1b2c3");
    const changes = { effects: { bank_wire: "write" }, headers: { "X-Key": "hush-hush" } };
    expect((await sara("POST", "/api/connections", { ...body, ...changes })).ok).toBe(true);
    const page = await open("audit");
    await field(page, "Tool or id").fill("bank_wire");
    await Promise.all([page.waitForResponse(/audit\?.*about=bank_wire/), page.keyboard.press("Enter")]);
    const row = page.getByRole("row", { name: "Connection updated" });
    expect(await row.innerText()).toMatch(/سارا احمدی[^]*bank_wire[^]*irreversible.? → .?write/);
    expect(await row.innerText()).toMatch(/headers.* changed/);
    expect(await row.innerText()).not.toContain("hush");
  });

  it("tells in the audit an empty row from none, and keeps a model's name whole", async () => {
    await stage.api("PATCH", "/api/agents/desk", { callers: { "team:bob": { tools: [] } } });
    await stage.api("PATCH", "/api/agents/desk", { callers: { "team:bob": null } });
    await stage.api("PATCH", "/api/settings", { prices: { "openai/gpt-4.1": { input: 2, output: 8 } } });
    const page = await open("audit");
    const textOf = (name: string) => page.getByRole("row", { name }).first().innerText();
    expect.soft(await textOf("Agent changed")).toMatch(/Bob.* .?none.? → .?not set/);
    expect.soft(await textOf("Settings changed")).toContain("openai/gpt-4.1");
  });

  it("shows in the audit what a deleted record held, and not as an edit", async () => {
    await stage.api("POST", "/api/jobs", { id: "gone", agent: "desk", prompt: "Dust", every: "2h" });
    await stage.api("DELETE", "/api/jobs/gone");
    const text = await (await open("audit")).getByRole("row", { name: "Job deleted" }).innerText();
    expect(text).toMatch(/every.* .?2h[^]*created by.* .?Boss/);
    expect(text).not.toMatch(/→|changed/);
  });

  it("calls people, agents and jobs by their names on every page", async () => {
    const job = await stage.api("POST", "/api/jobs", { agent: "desk", prompt: "Count the beans", every: "1h" });
    await stage.api("POST", "/api/preapprovals", { for: `job:${job.body.id}`, tools: ["shop_pay"], agent: "desk" });
    await stage.api("POST", "/api/preapprovals", { for: "person:colleague-2-a1b2c3", tools: ["shop_pay"] });
    await stage.api("POST", "/api/knowledge", { agent: "desk", title: "Beans", body: "Count them." });
    await stage.api("POST", `/api/jobs/${job.body.id}/run`);
    await stage.settled();
    const page = await open("runs");
    for (const path of ["runs", `runs/${await latestRun()}`, "approvals", "notes", "preapprovals", "usage", "audit"]) {
      await page.goto(`/#/${path}`);
      await page.locator("main :is(tbody tr, section)").first().waitFor();
      await expect
        .poll(
          async () =>
            (await page.locator("body").innerText()).match(/[\da-f]{20}|.*a1b2c3.*|(person|job):\S|(?<!Front )desk/g),
          {
            message: path,
            timeout: 10_000,
          },
        )
        .toBeNull();
    }
  });
});
