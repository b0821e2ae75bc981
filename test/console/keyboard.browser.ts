import type { Page } from "playwright-core";
import { describe, expect, it } from "vitest";
import { button, field, useConsole } from "../support/console.ts";

/** Presses a key many times, and names each control that got the focus while it was out of sight. */
async function coveredStops(page: Page, key: string, times: number) {
  const covered: string[] = [];
  for (let pressed = 0; pressed < times; pressed++) {
    await page.keyboard.press(key);
    const stop = await page.evaluate(() => {
      const control = document.querySelector(":focus:not(main)");
      if (!control) return [];
      const { x, y, width, height } = control.getBoundingClientRect();
      const shown = [1, width / 2, width - 1].map((along) => document.elementFromPoint(x + along, y + height / 2));
      return shown.some((top) => control.contains(top)) ? [] : [control.ariaLabel ?? control.textContent];
    });
    covered.push(...stop);
  }
  return covered;
}

describe("the console by keyboard", () => {
  const { stage, open } = useConsole();

  it.each([360, 1100])("keeps the focus in sight in a grid that scrolls, at a width of %i", async (width) => {
    const rows = ["team", "ops", "scheduler", "team:ann", "team:bob"].map((caller) => [caller, { tools: [] }]);
    await stage().agent({ id: "desk", callers: Object.fromEntries(rows) });
    const page = await open("agents/desk", "boss", { viewport: { width, height: 600 } });
    await field(page, "Domain").fill("Something to save");
    await field(page, "Find a tool").fill("_");
    expect(await coveredStops(page, "Tab", 90)).toEqual([]);
    expect(await coveredStops(page, "Shift+Tab", 90)).toEqual([]);
  });

  it("keeps the focus in the menu while it covers the page, and gives it to the page on Escape", async () => {
    const page = await open("jobs", "ann", { viewport: { width: 360, height: 740 } });
    await button(page, "Menu").press("Enter");
    expect(await coveredStops(page, "Tab", 15)).toEqual([]);
    await page.getByRole("link", { name: "Usage" }).press("Escape");
    await page.keyboard.press("Tab");
    expect(await page.locator(":focus").innerText()).toBe("New webhook");
  });

  it("closes only the dialog on Escape, when the menu is open under it", async () => {
    const page = await open("jobs", "ann", { viewport: { width: 360, height: 740 } });
    await button(page, "Menu").press("Enter");
    await button(page, "Keys, theme and sign-out").press("Enter");
    await field(page, "Theme").press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    expect(await page.evaluate(() => document.activeElement?.ariaLabel)).toBe("Keys, theme and sign-out");
  });
});
