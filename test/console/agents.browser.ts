import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { button, fill, shows, submit, useConsole } from "../support/console.ts";

const profile = (id: string, label?: string) => JSON.stringify({ id, label });

async function importing(page: Page, ...texts: string[]) {
  await button(page, "Import").click();
  const files = texts.map((text, at) => ({
    name: `${at}.json`,
    mimeType: "application/json",
    buffer: Buffer.from(text, "latin1"),
  }));
  await page.locator("dialog input[type=file]").setInputFiles(files);
  await page.locator("dialog button[type=submit]").click();
}

describe("agents in the console", () => {
  const { stage, open } = useConsole();
  const agent = (id: string) => stage().api("GET", `/api/agents/${id}`);

  it("asks before it turns Every tool into a list of names", async () => {
    await stage().agent({ id: "all", allTools: true });
    const page = await open("agents/all");
    const every = page.getByLabel("Every tool for this agent");
    await every.click();
    await shows(page, "Tools that come later will not be included");
    await button(page, "Cancel").click();
    expect(await every.isChecked()).toBe(true);
    await every.click();
    await button(page, "Replace").click();
    await submit(page);
    expect((await agent("all")).body).toMatchObject({ allTools: false, tools: expect.arrayContaining(["web_fetch"]) });
  });

  it("shows a fault in the tools, which have no field to show it beside", async () => {
    await stage().agent({ id: "odd" });
    const page = await open("agents/odd");
    await button(page, "Edit This agent").click();
    await fill(page, { "Names, globs and effects": "not a name" });
    await button(page, "Apply").click();
    await button(page, "Save").click();
    expect(await page.getByRole("alert").innerText()).toContain("tools");
  });

  it.each([
    { fault: "a faulty file", first: "one", second: profile("bad") },
    { fault: "an id twice", first: "two", second: profile("two", "Again") },
  ])("imports nothing of files with $fault", async ({ first, second }) => {
    const page = await open("agents");
    await importing(page, profile(first, "First"), second, profile(`${first}-last`, "Last"));
    await page.locator(".toasts .notice, [role=alert]").first().waitFor();
    expect((await agent(first)).status).toBe(404);
    expect(await page.getByRole("alert").innerText()).toContain("1.json");
  });

  it("imports a file in Windows-1252, and exports what it can import again", async () => {
    const page = await open("agents");
    await importing(page, profile("cafe", "Café"));
    await shows(page, /^Imported/);
    expect((await agent("cafe")).body.label).toBe("Café");

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: "Export" }).click(),
    ]);
    await stage().api("PATCH", "/api/agents/cafe", { label: "Bar" });
    await importing(page, Buffer.concat(await (await download.createReadStream()).toArray()).toString("latin1"));
    await button(page, "Replace").click();
    await page.locator("dialog form").waitFor({ state: "detached" });
    expect((await agent("cafe")).body.label).toBe("Café");
  });

  it("lists what goes with an agent, and deletes it only after that", async () => {
    await stage().agent({ id: "desk" });
    await stage().api("POST", "/api/policies", { id: "short-runs", scope: "agent:desk", limits: { steps: 9 } });
    const page = await open("agents/desk");
    await page.getByRole("button", { name: /^(Remove|Delete)$/ }).dblclick();
    const question = page.getByRole("dialog", { name: "Are you sure?" });
    expect(await question.innerText()).toContain("short-runs");
    expect((await agent("desk")).status).toBe(200);
    await question.getByRole("button", { name: "Remove" }).click();
    await page.waitForURL(/agents$/);
    expect((await agent("desk")).status).toBe(404);
  });
});
