import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { button, field, fill, shows, submit, useConsole } from "../support/console.ts";

/** Saves, and returns what is then said beside this field. */
async function faultOf(page: Page, label: string) {
  await button(page, "Save").click();
  await page.locator(".toasts .notice, [role=alert]").first().waitFor();
  return (
    await page
      .locator(".field", { has: field(page, label) })
      .getByRole("alert")
      .allInnerTexts()
  ).join();
}

describe("policies and settings in the console", () => {
  const { stage, open } = useConsole();
  const refund = { run: () => "", schema: { properties: { amount: { type: "number" } } } };

  it.each([
    { label: "Tools", typed: "shop_refnud", named: "shop_refnud" },
    { label: "Only when", typed: "args.amout > 500", named: "amout" },
  ])("names the mistake in $typed", async ({ label, typed, named }) => {
    await stage().connect("shop", { refund });
    const page = await open("policies");
    await button(page, "New policy").click();
    await fill(page, { Id: named.replace("_", "-"), Tools: "shop_refund", Reason: "Money.", [label]: typed });
    expect(await faultOf(page, label)).toContain(named);
  });

  it("names the mistake in a member's own restriction", async () => {
    await stage().connect("shop", { refund });
    const page = await open("me", "ann");
    await button(page, "Add a restriction").click();
    await fill(page, { Tools: "shop_refnud", Reason: "Money." });
    expect(await faultOf(page, "Tools")).toContain("shop_refnud");
  });

  it.each([" ", "200.000", "1,5"])("names the mistake in a limit of '%s'", async (typed) => {
    const page = await open("policies");
    await button(page, "New policy").click();
    await field(page, "Effect").selectOption("limits");
    await fill(page, { Id: `low-${typed.length}`, "Tokens a day": typed });
    expect(await faultOf(page, "Tokens a day")).toContain("digits");
    await page.goto("/#/settings");
    await fill(page, { "Tokens a day": typed });
    expect(await faultOf(page, "Tokens a day")).toContain("digits");
  });

  it("keeps the form open with a warning when a tool is not there yet", async () => {
    const page = await open("policies");
    await button(page, "New policy").click();
    await fill(page, { Id: "early", Tools: "bank_pay", Reason: "Money." });
    await button(page, "Save").click();
    await page.getByRole("dialog").getByText('No tool matches "bank_pay"').waitFor();
    await fill(page, { Tools: "web_fetch" });
    await submit(page);
    expect((await stage().api("GET", "/api/policies/early")).body.tools).toEqual(["web_fetch"]);
  });

  it("lists the exemptions that an edit would end", async () => {
    const rule = { scope: "company", tools: ["web_fetch"], effect: "deny", reason: "No." };
    await stage().api("POST", "/api/policies", { id: "offline", ...rule });
    await stage().db.grant.create({ data: { id: "g", personId: "ann", policyId: "offline" } });
    const page = await open("policies");
    await button(page, "offline").click();
    await fill(page, { Reason: "Not now." });
    await button(page, "Save").click();
    await shows(page, /Ann may act without the policy offline/);
    expect(await stage().db.grant.count()).toBe(1);
  });

  it("refuses an alerts agent with no row for alerts", async () => {
    await stage().agent({ id: "desk" });
    const page = await open("settings");
    await field(page, "Agent").selectOption("desk");
    expect(await faultOf(page, "Agent")).toContain("no row");
  });

  it("refuses a Slack channel where there is no Slack", async () => {
    const page = await open("settings");
    await field(page, "Report to").selectOption("slack");
    await fill(page, { "Chat id": "C1" });
    expect(await faultOf(page, "Report to")).toContain("not set up");
  });
});
