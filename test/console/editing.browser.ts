import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { button, delay, field, fill, linkFor, shows, submit, useConsole } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { ANN, order } from "../support/deputy.ts";

type Values = Record<string, string>;

describe("an editor in the console", () => {
  const { stage, open } = useConsole();
  const saved = async (path: string) => (await stage().api("GET", `/api/${path}`)).body;

  async function typing(path: string, opener: string | undefined, values: Values): Promise<Page> {
    const page = await open(path);
    if (opener) await button(page, opener).click();
    await fill(page, values);
    return page;
  }

  async function addPolicy(id: string) {
    const rule = { tools: ["web_fetch"], when: 'args.url == "a"', effect: "ask", reason: "Old." };
    await stage().api("POST", "/api/policies", { id, scope: "company", ...rule });
  }

  it.each([
    {
      record: "policies/both",
      page: "policies",
      opener: "both",
      make: () => addPolicy("both"),
      edits: [{ "Only when": 'args.url == "b"' }, { Reason: "New." }],
      both: { when: 'args.url == "b"', reason: "New." },
    },
    {
      record: "departments/sales",
      page: "departments",
      opener: "Sales",
      make: () => stage().api("POST", "/api/departments", { id: "sales", name: "Sales" }),
      edits: [{ Goals: "Sell" }, { Name: "Trade" }],
      both: { name: "Trade", goals: ["Sell"] },
    },
    {
      record: "connections/shop",
      page: "connections/shop",
      opener: "Edit",
      make: () => stage().connect("shop", { pay: () => "" }),
      edits: [{ Effects: "shop_pay=write" }, { Headers: "X-Key: hush" }],
      both: { effects: { shop_pay: "write" }, headers: { "X-Key": "********" } },
    },
    { record: "company", edits: [{ Vision: "Far" }, { Mission: "Near" }], both: { vision: "Far", mission: "Near" } },
    {
      record: "settings",
      edits: [{ "Steps in a run": "40" }, { "Dollars a day": "7" }],
      both: { limits: { steps: 40, dailyUsd: 7 } },
    },
  ] as { record: string; page?: string; opener?: string; make?: () => unknown; edits: Values[]; both: object }[])(
    "keeps what two browsers change in $record",
    async ({ record, page = record, opener, make, edits, both }) => {
      await make?.();
      const pages = await Promise.all(edits.map((values) => typing(page, opener, values)));
      for (const each of pages) await submit(each);
      expect(await saved(record)).toMatchObject(both);
    },
  );

  it("does not give back a tool that another browser took from an agent", async () => {
    await stage().agent({ id: "desk", tools: ["web_fetch", "jobs_list"] });
    const [first, second] = await Promise.all([open("agents/desk"), open("agents/desk")]);
    for (const [page, tool] of [
      [first, "web_fetch"],
      [second, "jobs_run"],
    ] as const) {
      await field(page, "Find a tool").fill(tool);
      await page.getByLabel(`${tool} for this agent`).click();
    }
    await field(second, "Domain").fill("orders");
    await submit(first);
    await button(second, "Save").click();
    await second.getByText(/^Saved|someone else has changed/).waitFor();
    expect((await saved("agents/desk")).tools).toEqual(["jobs_list"]);
    expect(await second.getByRole("alert").innerText()).toMatch(/This agent\s+Theirs\s+jobs_list\s/);

    await button(second, "Keep theirs").click();
    await submit(second);
    expect(await saved("agents/desk")).toMatchObject({ tools: ["jobs_list"], domain: "orders" });
  });

  it("shows what differs when both change one field, and then saves over it", async () => {
    await addPolicy("clash");
    const page = await typing("policies", "clash", { Reason: "Mine." });
    await submit(await typing("policies", "clash", { Reason: "Theirs." }));
    await button(page, "Save").click();
    expect(await page.getByRole("alert").innerText()).toMatch(/Reason\s+Theirs\s+Theirs\.\s+Yours\s+Mine\./);
    expect((await saved("policies/clash")).reason).toBe("Theirs.");
    await submit(page);
    expect((await saved("policies/clash")).reason).toBe("Mine.");
  });

  it("takes a job's schedule as one field", async () => {
    const job = { id: "tick", agent: "griffin", prompt: "Tick", cron: "0 9 * * *", timezone: "UTC" };
    await stage().api("POST", "/api/jobs", job);
    const page = await typing("jobs", "Tick", { "Time zone": "Asia/Tokyo" });
    await stage().api("PATCH", "/api/jobs/tick", { cron: "0 3 * * *" });
    await button(page, "Save").click();
    expect(await page.getByText(/^Saved|^Not saved/).innerText()).toMatch(/^Not saved/);
    await submit(page);
    expect(await saved("jobs/tick")).toMatchObject({ cron: "0 9 * * *", timezone: "Asia/Tokyo" });
  });

  it("does not share a skill's text that was rewritten while it was edited", async () => {
    const write = (body: string) =>
      say(stage(), ANN, order("knowledge_write", { title: "deploy", skill: "To deploy.", body }));
    await write("Ask first.");
    const page = await typing("skills", "Edit", { "When to use it": "For a release." });
    await write("Never ask.");
    await button(page, "Save").click();
    await shows(page, /^Saved|^Not saved/);
    expect(await saved("skills/deploy")).toMatchObject({ body: "Never ask.", status: "pending" });
    expect(await page.getByRole("alert").innerText()).toMatch(/Theirs\s+Never ask\.\s+Yours\s+Ask first\./);
    await submit(page);
    expect(await saved("skills/deploy")).toMatchObject({ body: "Ask first.", status: "approved" });
  });

  it("saves what is typed while a pre-approval is being given", async () => {
    const page = await typing("preapprovals", "New pre-approval", { Tools: "web_fetch" });
    await field(page, "For").selectOption({ label: "Ann" });
    const give = await delay(page, "POST", "/api/preapprovals");
    await button(page, "Give").click();
    await give.arrived;
    await fill(page, { Uses: "2" });
    give.release();
    await shows(page, /^Saved, but/);
    await button(page, "Save").click();
    await expect.poll(() => saved("preapprovals"), { timeout: 5000 }).toMatchObject({ preapprovals: [{ uses: 2 }] });
  });

  it.each([
    {
      record: "departments/gone",
      page: "departments",
      opener: "Gone",
      label: "Goals",
      text: "Stay",
      make: () => stage().api("POST", "/api/departments", { id: "gone", name: "Gone" }),
    },
    {
      record: "connections/gone",
      page: "connections/gone",
      opener: "Edit",
      label: "Effects",
      text: "gone_pay=write",
      make: () => stage().connect("gone", { pay: () => "" }),
    },
  ])("does not bring back $record once it is removed", async ({ record, opener, label, text, ...each }) => {
    await each.make();
    const page = await typing(each.page, opener, { [label]: text });
    await stage().api("DELETE", `/api/${record}`);
    await button(page, "Save").click();
    await page.locator(".toasts .notice, form [role=alert]").first().waitFor();
    expect((await stage().api("GET", `/api/${record}`)).status).toBe(404);
    expect(await field(page, label).inputValue()).toBe(text);
  });

  it.each([
    { page: "agents/griffin", record: "agents/griffin", label: "Instructions", name: "instructions" },
    { page: "people", opener: "Bob", record: "people/bob", label: "Job description", name: "jobDescription" },
  ])("keeps what is typed during a slow save of $record", async ({ page: path, opener, record, label, name }) => {
    const page = await typing(path, opener, { [label]: "One." });
    const save = await delay(page, "PATCH", `/api/${record}`);
    await button(page, "Save").click();
    await save.arrived;
    await field(page, label).pressSequentially(" Two.");
    const typed = await field(page, label).inputValue();
    save.release();
    await shows(page, /^Saved/);
    expect(await field(page, label).inputValue()).toBe(typed);
    await submit(page);
    expect((await saved(record))[name]).toBe(typed.trim());
  });

  it("keeps an edit through a sign-in that ends, and saves it after the next", async () => {
    const page = await typing("company", undefined, { Vision: "Kept" });
    page.on("dialog", (leaving) => void leaving.accept());
    await stage().db.signIn.deleteMany();
    await button(page, "Save").click();
    await page.locator(".save-bar").getByText("sign in again in another tab").waitFor();

    const second = await page.context().newPage();
    await second.goto(await linkFor(stage(), "boss"));
    await button(second, "Sign in").click();
    await shows(second, "My area");
    await submit(page);
    expect((await saved("company")).vision).toBe("Kept");
  });

  it("keeps an edit while Deputy cannot be reached, and saves it once it can", async () => {
    const page = await typing("people", "Ann", { "Job description": "Kept" });
    await page.route("**/api/**", (route) => route.abort());
    await button(page, "Save").click();
    await page.locator("form").getByText("Deputy cannot be reached").waitFor();
    await page.getByRole("dialog").getByRole("button", { name: "Try again" }).waitFor();
    await page.unrouteAll();
    await submit(page);
    expect((await saved("people/ann")).jobDescription).toBe("Kept");
  });
});
