import { describe, expect, it } from "vitest";
import { button, field, fill, shows, signInAs, submit, useConsole } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { BOB, order } from "../support/deputy.ts";

describe("the team in the console", () => {
  const { stage, open } = useConsole();
  const person = async (id: string) => (await stage().api("GET", `/api/people/${id}`)).body;

  it("shows an owner what is left to set up, on the first page", async () => {
    const page = await open("", "boss", { viewport: { width: 360, height: 640 } });
    await shows(page, "3 of 6 steps are done");
    await shows(page, "Talk to Griffin");
    expect((await page.getByText("Left to set up").boundingBox())?.y, "in view on a phone").toBeGreaterThan(100);
    await page.getByRole("link", { name: "Tell the agents about the company" }).click();
    await fill(page, { Name: "Acme" });
    await submit(page);
    await page.goBack();
    await shows(page, "4 of 6 steps are done");
  });

  it("discards a role that was chosen in a form that was closed", async () => {
    const page = await open("people");
    await button(page, "Ann").click();
    await field(page, "Role").selectOption("owner");
    await button(page, "Close").click();
    await button(page, "Ann").click();
    await fill(page, { "Time zone": "Asia/Tokyo" });
    await submit(page);
    expect(await person("ann")).toMatchObject({ role: "member", timezone: "Asia/Tokyo" });
  });

  it("asks before a change of role, and takes no answer from the same gesture", async () => {
    const page = await open("people");
    await button(page, "Bob").click();
    await field(page, "Role").selectOption("owner");
    await button(page, "Save").dblclick();
    const question = page.getByRole("dialog", { name: "Are you sure?" });
    expect(await question.innerText()).toMatch(/owner.*Bob/);
    await page.keyboard.press("Escape");
    expect((await person("bob")).role).toBe("member");

    await button(page, "Save").click();
    await question.getByRole("button", { name: "Save" }).click();
    await shows(page, "Saved.");
    expect((await person("bob")).role).toBe("owner");
  });

  it("lists someone who joins while the page is open", async () => {
    const page = await open("people");
    await button(page, "Ann").waitFor();
    await stage().person({ id: "cy", name: "Cy", role: "member" });
    await button(page, "Cy").waitFor();
  });

  it("adds a person whose name has no Latin letter, by keyboard alone", async () => {
    const page = await open("people");
    await button(page, "Add by id").press("Enter");
    await page.locator("dialog input:focus").waitFor();
    await page.keyboard.type("سارا احمدی");
    await page.keyboard.press("Enter");
    await button(page, "سارا احمدی").waitFor();
    expect(await page.locator(":focus").innerText()).toBe("Add by id");
  });

  it("names people, and not their ids", async () => {
    const id = "colleague-2-a1b2c3";
    await stage().person({ id, name: "Dina", role: "member" });
    await stage().agent({ id: "desk", label: "Desk", callers: { [`team:${id}`]: { tools: [] } } });
    await stage().api("POST", "/api/policies", { id: "low", scope: `person:${id}`, limits: { steps: 9 } });
    await (await signInAs(stage(), id))("POST", "/api/me/restrictions", {
      tools: ["web_fetch"],
      effect: "deny",
      reason: "No.",
    });
    const page = await open("people");
    for (const [path, sign] of [
      ["people", "Dina"],
      ["agents", "Desk"],
      ["agents/desk", "Every tool"],
      ["policies", "low"],
    ] as const) {
      await page.goto(`/#/${path}`);
      await shows(page, sign);
      await expect.poll(() => page.locator("main").innerText(), { message: path, timeout: 10_000 }).not.toContain(id);
      await shows(page, "Dina");
    }
  });

  it("tells two people of one name apart in a list of choices", async () => {
    for (const id of ["lee-1", "lee-2"]) await stage().person({ id, name: "Lee", role: "member" });
    const page = await open("policies");
    await button(page, "New policy").click();
    const lees = field(page, "Approver").getByRole("option", { name: "Lee" });
    await expect.poll(() => lees.allInnerTexts(), { timeout: 10_000 }).toEqual(["Lee (lee-1)", "Lee (lee-2)"]);
  });

  it("says beside a field what is wrong with it", async () => {
    const page = await open("people");
    await button(page, "Ann").click();
    await fill(page, { "Telegram id": "@ann" });
    await button(page, "Save").click();
    expect(await page.getByRole("alert").innerText()).not.toMatch(/telegramId|received|Invalid input/);
    expect(await field(page, "Telegram id").getAttribute("aria-invalid")).toBe("true");
  });

  it("lists what goes with an approver: their place in a policy, and the cards that wait for them", async () => {
    const rule = { scope: "company", tools: ["jobs_list"], effect: "ask", reason: "Look.", approver: "ann" };
    await stage().api("POST", "/api/policies", { id: "listing", ...rule });
    await say(stage(), BOB, order("jobs_list"));
    const page = await open("people");
    await button(page, "Ann").click();
    await button(page, "Remove").click();
    const question = await page.getByRole("dialog", { name: "Are you sure?" }).innerText();
    expect(question).toMatch(/card.*jobs_list/i);
    expect(question).toContain("listing");
  });
});
