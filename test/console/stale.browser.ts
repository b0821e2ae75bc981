import type { Locator, Page } from "playwright-core";
import { beforeAll, describe, expect, it } from "vitest";
import { button, shows, signInAs, useConsole } from "../support/console.ts";
import { say, shareNote } from "../support/conversation.ts";
import { ANN, BOB, order, type Stage } from "../support/deputy.ts";
import { setUpShop } from "../support/shop.ts";

/** The page keeps what it last read of this path, as it does between two refreshes. */
async function freeze(page: Page, path: string) {
  await page.route(
    ({ pathname }) => pathname === path,
    () => {},
  );
}

const toastOf = (page: Page) => page.locator(".toasts .notice").first().innerText();

describe("a page that is out of date, in Chromium", () => {
  let stage: Stage;
  const { stage: started, open } = useConsole();
  beforeAll(async () => {
    ({ stage } = await setUpShop(started()));
  });

  it.each([
    ["notes", "knowledge", {}],
    ["skills", "skills", { skill: "To park." }],
  ])("does not deny under %s what another owner has approved", async (name, route, kind) => {
    await say(stage, ANN, order("knowledge_write", { title: name, body: "Ask.", ...kind }));
    const { id } = await stage.db.note.findFirstOrThrow({ where: { title: name } });
    const page = await open(name);
    await button(page, "Deny").waitFor();
    await freeze(page, `/api/${route}`);
    await stage.api("POST", `/api/${route}/${name === "notes" ? id : name}/review`, { approved: true });
    await button(page, "Deny").click();
    expect.soft(await toastOf(page)).toContain("Someone has changed");
    expect(await stage.db.note.findUnique({ where: { id } })).toMatchObject({ status: "approved" });
  });

  it("does not stop sharing a note by denying an edit that another owner has denied", async () => {
    const id = await shareNote(stage, { agent: "desk", title: "Returns", body: "30 days." });
    await stage.api("PATCH", `/api/knowledge/${id}`, { body: "Never." });
    const page = await open("notes");
    await button(page, "Deny").waitFor();
    await freeze(page, "/api/knowledge");
    await stage.api("POST", `/api/knowledge/${id}/review`, { approved: false });
    await button(page, "Deny").click();
    await toastOf(page);
    expect(await stage.db.note.findUnique({ where: { id } })).toMatchObject({ status: "approved" });
  });

  const lessonsOf = async (person: string): Promise<{ id: string; text: string }[]> =>
    (await (await (await signInAs(stage, person))("GET", "/api/memory")).json()).lessons;

  it.each([
    ["its button", (page: Page) => page.getByRole("button", { name: "Undo the last lesson" }).click()],
    ["a key", (page: Page) => page.keyboard.press("u")],
  ])("undoes with %s the last lesson that it shows, and not a later one", async (how, undo) => {
    await say(stage, ANN, `/remember Shown, for ${how}`);
    const page = await open("me", "ann");
    await shows(page, `Shown, for ${how}`);
    // Only the page's own refreshes are held, which are the reads that can be called off.
    await page.evaluate(() => {
      const { fetch } = globalThis;
      globalThis.fetch = (url, init) =>
        url === "api/memory" && init?.signal ? new Promise(() => {}) : fetch(url, init);
    });
    await say(stage, ANN, `/remember Unseen, for ${how}`);
    await undo(page);
    expect(await toastOf(page)).toBe(`Forgot “Shown, for ${how}”`);
  });

  it("says so when a lesson is forgotten or undone a second time, and brings none back", async () => {
    await say(stage, BOB, "/remember Be brief");
    const page = await open("me", "bob");
    await shows(page, "Be brief");
    await freeze(page, "/api/memory");
    const [lesson] = await lessonsOf("bob");
    await (await signInAs(stage, "bob"))("DELETE", `/api/memory/lessons/${lesson?.id}`);
    await button(page, "Forget").click();
    await shows(page, "That lesson is not in your memory.");
    await page.getByText("Recent changes").click();
    await button(page, "Undo").click();
    await shows(page, "nothing of that one to undo");
    expect(await lessonsOf("bob")).toEqual([]);
  });

  it("holds its buttons back when another tab's change moves the lessons", async () => {
    for (const text of ["First", "Second"]) await say(stage, BOB, `/remember ${text}`);
    const page = await open("me", "bob");
    await button(page, "Forget").nth(1).waitFor();
    const wasHeld = await page.getByRole("list", { name: "Lessons" }).evaluateHandle((list) => {
      const seen = { held: false };
      const watcher = new MutationObserver(() => (seen.held ||= list.querySelector("[aria-disabled=true]") !== null));
      watcher.observe(list, { subtree: true, attributes: true });
      return seen;
    });
    const [first] = await lessonsOf("bob");
    await (await signInAs(stage, "bob"))("DELETE", `/api/memory/lessons/${first?.id}`);
    await button(page, "Forget").nth(1).waitFor({ state: "detached" });
    expect(await wasHeld.jsonValue()).toEqual({ held: true });
  });

  /** A double click only asks, and a double click on the answer acts once. */
  async function doubleClickThrough(page: Page, name: string, target: Locator, count: () => Promise<number>) {
    const before = await count();
    await target.dblclick();
    const answer = page.getByRole("dialog", { name: "Are you sure?" }).getByRole("button", { name });
    await answer.click({ trial: true });
    expect(await count()).toBe(before);
    await answer.dblclick();
    await answer.waitFor({ state: "detached" });
    await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
    expect(await count()).toBe(before + 1);
  }
  const events = (type: string) => () => stage.db.auditEvent.count({ where: { type } });

  it("stops sharing one note on a double click", async () => {
    for (const title of ["Keys", "Lunch"]) await shareNote(stage, { agent: "desk", title, body: "Ask." });
    const page = await open("notes");
    await doubleClickThrough(page, "Stop sharing", button(page, "Stop sharing").first(), events("note_reviewed"));
  });

  it("makes one new secret on a double click, and shows it", async () => {
    await stage.api("POST", "/api/jobs", {
      id: "hook",
      agent: "desk",
      prompt: "Announce",
      webhook: { scheme: "bearer" },
    });
    const page = await open("jobs");
    await button(page, "Announce").click();
    await doubleClickThrough(page, "New secret", button(page, "New secret"), events("job_secret_issued"));
    await shows(page, /^whsec_/);
  });
});
