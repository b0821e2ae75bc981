import { describe, expect, it } from "vitest";
import { button, field, fill, shows, submit, useConsole } from "../support/console.ts";

const HOUR = 3_600_000;

describe("jobs in the console", () => {
  const { stage, open } = useConsole();
  const jobs = async () => (await stage().api("GET", "/api/jobs")).body.jobs;

  it("shows and changes a one-off job in its own zone's time", async () => {
    const job = { id: "once", agent: "griffin", prompt: "Ring", at: "2090-01-31T09:00", timezone: "America/New_York" };
    await stage().api("POST", "/api/jobs", job);
    const page = await open("jobs", "boss", { timezoneId: "Asia/Tokyo" });
    await button(page, "Ring").click();
    expect(await field(page, "At").inputValue()).toBe("2090-01-31T09:00");
    expect(await field(page, "At").getAttribute("type")).toBe("datetime-local");
    await fill(page, { At: "2090-01-31T10:00" });
    await submit(page);
    expect(await jobs()).toMatchObject([{ at: "2090-01-31T15:00:00.000Z" }]);
  });

  it("lets a member pick a schedule, and says it in words", async () => {
    const page = await open("jobs", "ann");
    await button(page, "New job").click();
    await field(page, "Days").selectOption({ label: "Every Friday" });
    await fill(page, { Prompt: "Sum up", Time: "16:30" });
    await shows(page, "At 16:30, only on Friday");
    await submit(page);
    await page.getByRole("row", { name: /Sum up.*At 16:30, only on Friday/ }).waitFor();
    expect(await jobs()).toContainEqual(expect.objectContaining({ cron: "30 16 * * 5" }));
  });

  it("makes a webhook, shows a secret that works, and changes its condition", async () => {
    const page = await open("jobs", "ann");
    await button(page, "New webhook").click();
    await field(page, "Sender").selectOption("bearer");
    await fill(page, { Prompt: "Announce it", "Only if": "event.ok" });
    await submit(page);
    const [url = "", secret] = await page.locator(".secret").allInnerTexts();
    await button(page, "Close").click();
    await button(page, "Announce it").click();
    await fill(page, { "Only if": "event.fine" });
    await submit(page);
    const answer = await fetch(url, {
      method: "POST",
      headers: { authorization: `Bearer ${secret}` },
      body: '{"ok":true}',
    });
    expect(await answer.json()).toEqual({ status: "ignored" });
  });

  it("says that a job failed when it was refused, and why", async () => {
    await stage().agent({ id: "desk", callers: { scheduler: { tools: [] } } });
    const at = new Date(Date.now() + HOUR).toISOString();
    await stage().api("POST", "/api/jobs", { agent: "desk", prompt: "Count", at });
    await stage().api("PATCH", "/api/agents/desk", { callers: { scheduler: null } });
    await stage().advance(2 * HOUR);
    await stage().settled();
    const row = (await open("jobs")).getByRole("row", { name: /Count/ });
    expect(await row.innerText()).toMatch(/Failed: .*no row/);
  });

  it("does not lead from a refusal to an older run that went well", async () => {
    await stage().agent({ id: "till", callers: { scheduler: { tools: [] } } });
    await stage().api("POST", "/api/jobs", { agent: "till", prompt: "Weigh", every: "1h" });
    await stage().advance(HOUR);
    await stage().settled();
    const page = await open("jobs");
    const row = page.getByRole("row", { name: /Weigh/ });
    await row.getByRole("link").waitFor();

    await stage().api("PATCH", "/api/agents/till", { callers: { scheduler: null } });
    await stage().advance(HOUR);
    await page.reload();
    await row.getByText(/failed/i).waitFor();
    expect(await row.getByRole("link").count()).toBe(0);
    expect(await row.innerText()).toMatch(/Failed: .*no row/);
  });
});
