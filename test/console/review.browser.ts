import type { Page } from "playwright-core";
import { afterEach, beforeAll, describe, expect, it } from "vitest";
import { cancelled, endRuns } from "../../src/runs/end.ts";
import { button, field, shows, useConsole } from "../support/console.ts";
import { say } from "../support/conversation.ts";
import { ANN, BOB, order, type Stage } from "../support/deputy.ts";
import { setUpShop } from "../support/shop.ts";
import { until } from "../support/until.ts";

describe("Review, in Chromium", () => {
  let stage: Stage;
  let shop: Awaited<ReturnType<typeof setUpShop>>["shop"];
  const { stage: started, open } = useConsole();
  beforeAll(async () => {
    ({ stage, shop } = await setUpShop(started(), { label: "Front desk" }));
    await stage.talkTo(BOB, "desk");
  });
  afterEach(async () => {
    await stage.services.store.transact((tx) => endRuns(tx, stage.services, {}, cancelled("The test is over.")));
    await stage.settled();
    await stage.db.preapproval.deleteMany();
    shop.calls.length = 0;
  });

  const pay = (...payees: string[]) => payees.map((to) => order("shop_pay", { to })).join("\n");
  const paid = () => shop.calls.map(({ args }) => args.to);
  const pending = () => stage.db.approval.count({ where: { status: "pending" } });
  const agree = (page: Page, name: string) => page.getByRole("dialog").last().getByRole("button", { name }).click();

  it.each([2, 1])("makes one decision of two clicks, the second counted as number %i", async (clickCount) => {
    await say(stage, ANN, pay("first"));
    await say(stage, BOB, pay("other"));
    const page = await open("approvals");
    await button(page, "Approve").first().click();
    // The second click lands at the very moment that the next card has taken the place of the first.
    await page.evaluate(() => {
      const second = [...document.querySelectorAll("main section")].find((card) => card.textContent.includes("other"));
      return new Promise((resolve) => {
        const check = () => (document.querySelector("main section") === second ? resolve(0) : setTimeout(check));
        check();
      });
    });
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await page.waitForResponse("**/console/work");
    await stage.settled();
    expect([paid(), await pending()]).toEqual([["first"], 1]);
  });

  it("lists a batch in the order of its calls, and keeps each row in its place once decided", async () => {
    const payees = Array.from({ length: 12 }, (_, n) => `payee-${n + 1}`);
    await say(stage, ANN, pay(...payees));
    const page = await open("approvals");
    const batch = page.getByRole("region", { name: "12 calls" });
    expect((await batch.innerText()).match(/payee-\d+/g)).toEqual(payees);
    expect(await batch.innerText()).toMatch(/Ann → Front desk[^]*only the one who asked[^]*the team's shared one/);

    const third = batch.getByRole("row", { name: "payee-3" });
    await third.getByRole("button", { name: "Approve" }).click();
    await third.getByText("done").waitFor();
    await button(page, "Approve all").click();
    await until(() => paid().length === 12);
    expect(paid()).toEqual(["payee-3", ...payees.toSpliced(2, 1)]);
  });

  it("shows the code of a script, and approves the rest of its calls", async () => {
    const code = 'for (const to of ["a", "b", "c"]) await tools.shop_pay({ to });';
    await say(stage, ANN, order("run_script", { code }));
    const page = await open("approvals");
    await shows(page, code);
    await button(page, "Approve the rest").click();
    await until(() => paid().length === 3);
  });

  it("can be used by keyboard alone, where a key that is held down makes one decision", async () => {
    await say(stage, ANN, pay("first"));
    await say(stage, BOB, pay("other"));
    const page = await open("usage");
    await page.getByRole("link", { name: /Review\s*2/ }).waitFor();
    async function tabTo(name: string) {
      const target = button(page, name).first();
      await expect.poll(() => target.isEnabled(), { timeout: 10_000 }).toBe(true);
      while (!(await target.evaluate((node) => node === document.activeElement))) await page.keyboard.press("Tab");
    }
    await page.keyboard.press("r");
    await tabTo("Approve");
    for (let repeats = 0; repeats < 5; repeats++) await page.keyboard.down("Enter");
    await page.keyboard.up("Enter");
    await page.getByRole("region", { name: "shop_pay" }).getByText("first").waitFor({ state: "detached" });
    await tabTo("Deny");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").locator(":focus[dir]").waitFor();
    await page.keyboard.type("Not today\n");
    await stage.telegram.sees(BOB, "Not today");
    expect(paid()).toEqual(["first"]);
  });

  it("lets a member confirm their own call", async () => {
    await say(stage, ANN, order("message_send", { to: "bob", text: "Lunch at noon" }));
    const page = await open("approvals", "ann");
    await button(page, "Confirm").click();
    await stage.telegram.sees(BOB, "Lunch at noon");
  });

  it("leads from the badge to a question, and takes a typed answer", async () => {
    await say(stage, ANN, order("ask_owner", { question: "Which carrier?" }));
    const page = await open("usage");
    await page.getByRole("link", { name: /Review\s*1/ }).click();
    await button(page, "Type an answer").click();
    await field(page, "Your answer").fill("The post");
    await button(page, "Send").click();
    await stage.telegram.sees(ANN, "Boss answered: The post");
  });

  it("shows notes as they arrive, and leads from the badge to them", async () => {
    const page = await open("notes");
    await shows(page, "No notes are waiting");
    for (const title of ["Parking", "Keys"]) await say(stage, ANN, order("knowledge_write", { title, body: "Ask." }));
    await page.getByRole("heading", { name: "Keys" }).waitFor({ timeout: 5000 });

    await page.goto("/#/usage");
    await page.getByRole("link", { name: /Review\s*2/ }).click();
    await page.getByRole("heading", { name: "Parking" }).waitFor();
    for (const name of ["Parking", "Keys"])
      await page.getByRole("region", { name }).getByRole("button", { name: "Deny" }).click();
    await shows(page, "No notes are waiting");
  });

  it("asks before a new note replaces one with its title", async () => {
    const { body: note } = await stage.api("POST", "/api/knowledge", { title: "Wi-Fi", body: "Ask at the desk." });
    const stored = async () => (await stage.api("GET", `/api/knowledge/${note.id}`)).body.body;
    const page = await open("notes");
    await button(page, "New note").click();
    await field(page, "Title").fill("Wi-Fi ");
    await field(page, "Text").fill("It is on the wall.");
    await button(page, "Save").click();
    await shows(page, /already have a note|^Saved/);
    expect(await stored()).toBe("Ask at the desk.");
    await agree(page, "Replace");
    await expect.poll(stored, { timeout: 10_000 }).toBe("It is on the wall.");
    await stage.api("DELETE", `/api/knowledge/${note.id}`);
  });

  it("asks before it stops sharing a note", async () => {
    await say(stage, ANN, order("knowledge_write", { title: "Returns", body: "Within 30 days." }));
    const { id } = await stage.db.note.findFirstOrThrow({ where: { title: "Returns" } });
    await stage.api("POST", `/api/knowledge/${id}/review`, { approved: true });
    const status = async () => (await stage.db.note.findUniqueOrThrow({ where: { id } })).status;
    const page = await open("notes");
    await button(page, "Stop sharing").click();
    await shows(page, /Only .?Ann|^Not shared/);
    expect(await status()).toBe("approved");
    await agree(page, "Stop sharing");
    await expect.poll(status, { timeout: 10_000 }).toBe("denied");
  });

  it("gives a pre-approval by names, shows it to the member, and revokes it", async () => {
    const page = await open("approvals");
    await page.getByRole("link", { name: "Pre-approvals" }).click();
    await button(page, "New pre-approval").click();
    await field(page, "For").selectOption({ label: "Ann" });
    await field(page, "Tools").fill("shop_pay");
    await field(page, "Uses").fill("2");
    await button(page, "Give").click();
    await shows(page, /Ann.? may call shop_pay with no tap/);
    await say(stage, ANN, pay("ahead"));
    expect(paid()).toEqual(["ahead"]);

    const anns = await open("preapprovals", "ann");
    await anns.getByRole("row", { name: /Boss.*1 of 2/ }).waitFor();
    expect(await button(anns, "Revoke").count()).toBe(0);
    await button(page, "Revoke").click();
    await agree(page, "Revoke");
    await shows(page, "Nothing is approved ahead");
  });

  it("does not resume a pre-approval that was revoked meanwhile", async () => {
    await stage.api("POST", "/api/preapprovals", { id: "old", for: "person:ann", tools: ["shop_pay"] });
    await stage.db.preapproval.updateMany({ data: { suspended: true } });
    const page = await open("preapprovals");
    await button(page, "Resume").waitFor();
    await page.route("**/api/preapprovals?*", () => {});
    await stage.api("DELETE", "/api/preapprovals/old");
    await button(page, "Resume").click();
    await page.locator(".toasts .notice").waitFor();
    expect(await stage.db.preapproval.count()).toBe(0);
  });

  it("tells a member only that a call waits, while an owner with no messenger has Review open", async () => {
    await stage.api("PATCH", "/api/people/boss", { telegramId: null });
    // No test before this one counts as still watching.
    await stage.db.identity.deleteMany({ where: { personId: "boss" } });
    const page = await open("approvals");
    await shows(page, "Nothing is waiting");
    await page.waitForResponse("**/console/work");
    const before = stage.telegram.in(ANN).length;
    await say(stage, ANN, pay("watched"));
    const told = stage.telegram.in(ANN).slice(before);
    expect(told.map(({ text }) => text).join()).toContain("Waiting for an owner");
    expect(told.map(({ text }) => text).join()).not.toContain("could not be delivered");
    await shows(page, "watched");
  });
});
