import { describe, expect, it } from "vitest";
import { button, field, linkFor, shows, useBrowser } from "../support/console.ts";
import { ANN, BOSS, latch, order, startStage } from "../support/deputy.ts";

const open = useBrowser();

async function say(page, text) {
  await field(page, "Message").fill(text);
  await page.keyboard.press("Enter");
  await expect.poll(() => field(page, "Message").inputValue(), { timeout: 20_000 }).toBe("");
}

describe("in Chromium", () => {
  it("spends a link only on a click, keeps the cookie from scripts, and signs out", async () => {
    const stage = await startStage();
    const page = await open(stage);
    const link = await linkFor(stage, "ann");
    await page.goto(link);
    await button(page, "Sign in").waitFor();
    expect(await stage.db.signIn.findMany({ select: { kind: true } })).toEqual([{ kind: "link" }]);

    await button(page, "Sign in").click();
    await shows(page, "Talk to Ann's agent");
    expect([page.url(), await page.evaluate("document.cookie")]).toEqual([`${stage.url}/`, ""]);
    expect(await page.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual([
      "Chat",
      "Review",
      "Jobs",
      "Usage",
    ]);

    await button(page, "Keys, theme and sign-out").click();
    await button(page, "Sign out").click();
    await shows(page, "There is no password");
    await page.goto(link);
    await button(page, "Sign in").click();
    await shows(page, "already used");
  });

  it("streams an answer, in which markup stays text and an image is not fetched", async () => {
    const rest = latch();
    const chunks = [
      "**First** words\n\n",
      "<img src=x onerror=alert(1)> ![chart](http://127.0.0.1:9/a.png) [go](javascript:alert(1))\n\nשלום עולם",
    ];
    const stage = await startStage({ script: () => ({ chunks, hang: rest.opened }) });
    const page = await open(stage, "ann");
    await page.goto("/");
    await say(page, "<b>hello</b>");
    await page.locator("article[aria-busy] strong").getByText("First").waitFor();
    rest.open();

    const answer = page.locator(".is-answer:not([aria-busy])");
    expect(await answer.innerText()).toContain("<img src=x onerror=alert(1)>");
    expect(await page.locator("main img, main b, a[href^=javascript]").count()).toBe(0);
    expect(await answer.getByText("שלום").evaluate((node) => getComputedStyle(node).direction)).toBe("rtl");
    await page.getByRole("complementary").getByText("<b>hello</b>").waitFor();
  });

  it("sends a file, and hands a page back only as a download", async () => {
    const stage = await startStage();
    const page = await open(stage, "ann");
    await page.goto("/");
    const buffer = Buffer.from("<p>The code is 4711.</p><script>alert(1)</script>");
    await page.locator("input[type=file]").setInputFiles({ name: "note.html", mimeType: "text/html", buffer });
    await say(page, "Read this");
    await shows(page, /Echo:.*|4711/);
    expect(stage.model.requests.at(-1)?.text).toContain("4711");

    const href = await page.getByRole("link", { name: "note.html" }).getAttribute("href");
    const headers = (await page.request.get(`/${href}`)).headers();
    expect(headers).toMatchObject({ "content-type": "application/octet-stream", "content-disposition": "attachment" });
  });

  it("approves from a card in the chat, denies from the review page, and stops a run from its tree", async () => {
    const stage = await startStage();
    const git = await stage.connect("git", { merge: ({ id }) => `merged ${String(id)}` });
    await stage.agent({ id: "release", tools: ["git_*"], callers: { team: { tools: "*" } } });
    const page = await open(stage, "boss");
    await page.goto("/");
    await field(page, "Agent").selectOption("release");
    await shows(page, "You are now talking to release");
    await say(page, order("git_merge", { id: 1 }));
    await button(page, "Approve").click();
    await shows(page, "merged 1");
    await shows(page, "Approved by Boss");

    await stage.talkTo(ANN, "release");
    stage.telegram.says(ANN, order("git_merge", { id: 2 }));
    await page.goto("/#/approvals");
    await shows(page, /^id\s*2$/);
    await button(page, "Deny").click();
    await field(page, "Reason").fill("Not on a Friday");
    await page.keyboard.press("Enter");
    await stage.telegram.sees(ANN, "Not on a Friday");

    await stage.settled();
    stage.telegram.says(ANN, order("git_merge", { id: 3 }));
    const card = await stage.telegram.sees(BOSS, "id: 3");
    await page
      .getByRole("region", { name: "Now" })
      .getByRole("link", { name: /Ann.*waiting/ })
      .click();
    expect(await page.getByRole("region", { name: "Run of release" }).innerText()).toMatch(
      /git_merge[\s\S]*Held[\s\S]*identity/,
    );
    await button(page, "Stop").click();
    await shows(page, "Stopped.");
    await stage.settled();
    expect([card.buttons, git.calls.length]).toEqual([[], 1]);
  });

  it("opens my area and undoes one lesson at a time with a key, but not while typing", async () => {
    const stage = await startStage();
    const page = await open(stage, "ann");
    await page.goto("/");
    for (const lesson of ["Use metric units", "Be brief", "No emoji"]) await say(page, `/remember ${lesson}`);
    await page.keyboard.type("um");
    await page.keyboard.press("Escape");
    await page.keyboard.press("m");
    const lessons = page.getByRole("list", { name: "Lessons" }).locator("bdi");
    await lessons.getByText("No emoji").waitFor();

    for (const lesson of ["No emoji", "Be brief"]) {
      await page.keyboard.press("u");
      await lessons.getByText(lesson).waitFor({ state: "detached" });
    }
    expect(await lessons.allInnerTexts()).toEqual(["Use metric units"]);
    await page.keyboard.press("c");
    expect(await field(page, "Message").inputValue()).toBe("um");
  });
});
