import { beforeAll, describe, expect, it } from "vitest";
import { button, field, linkFor, shows, signInAs, useConsole } from "../support/console.ts";
import { latch, obedient, type Stage } from "../support/deputy.ts";
import type { Script } from "../support/model.ts";
import { until } from "../support/until.ts";

describe("Chat, in Chromium", () => {
  let stage: Stage;
  let script: Script = obedient;
  const deputy = useConsole({ script: (request) => script(request) });
  beforeAll(() => void (stage = deputy.stage()));

  let people = 0;
  /** The chat of a new member, so that no test sees another's. */
  async function newChat(answers: Script = obedient) {
    const id = `member-${++people}`;
    script = answers;
    await stage.person({ id, name: `Member ${people}`, role: "member" });
    const page = await deputy.open("chat", id);
    await shows(page, "Talk to");
    return { id, page, box: field(page, "Message") };
  }
  const textFile = (name: string, text: string) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

  it("puts what is typed into the box, though nobody clicked it", async () => {
    const { id, page, box } = await newChat();
    const send = await signInAs(stage, id);
    await send("POST", "/api/chat/console/messages", { key: "1", text: "/remember Be brief" });
    await button(page, "Undo").waitFor();
    await page.keyboard.type("up ");
    expect(await box.inputValue()).toBe("up ");
    await page.getByRole("log").getByText("/remember").click();
    await page.keyboard.type("our sum?");
    expect(await box.inputValue()).toBe("up our sum?");
    expect((await (await send("GET", "/api/memory")).json()).lessons).toHaveLength(1);
  });

  it("sends every attached file in one message", async () => {
    const { page, box } = await newChat();
    await page.locator("input[type=file]").setInputFiles(textFile("first.txt", "code 4711"));
    await page.locator("input[type=file]").setInputFiles(textFile("second.txt", "code 0815"));
    await box.fill("Compare these");
    await box.press("Enter");
    const asked = await until(() => stage.model.requests.find(({ text }) => text.includes("Compare these")));
    expect(asked.last.text).toMatch(/4711[^]*0815/);
    for (const name of ["first.txt", "second.txt"]) await page.getByRole("log").getByRole("link", { name }).waitFor();
  });

  it("keeps an unsent message and its files through a reload, and not once they are sent", async () => {
    const { page, box } = await newChat();
    const attached = page.locator("form").getByText("draft.txt");
    await page.locator("input[type=file]").setInputFiles(textFile("draft.txt", "code 2024"));
    await box.fill("Half a thought");
    await attached.waitFor();
    await page.reload();
    expect(await box.inputValue()).toBe("Half a thought");
    await attached.waitFor();

    await box.press("Enter");
    await shows(page, /Echo:[^]*2024/);
    await page.reload();
    await shows(page, /Echo:[^]*2024/);
    expect([await box.inputValue(), await attached.count()]).toEqual(["", 0]);
  });

  it("shows the whole answer so far to someone who leaves and comes back", async () => {
    const rest = latch();
    const { page, box } = await newChat(() => ({ chunks: ["The first ", "words"], hang: rest.opened }));
    await box.fill("Tell me");
    await box.press("Enter");
    await shows(page, "The first words");
    await page.getByRole("link", { name: "Usage" }).click();
    await page.getByRole("link", { name: "Chat", exact: true }).click();
    await expect
      .poll(() => page.locator("article[aria-busy]").allInnerTexts(), { timeout: 10_000 })
      .toEqual(["The first words"]);
    rest.open();
  });

  it("offers Stop at once while a model is silent", async () => {
    const { page, box } = await newChat(() => new Promise(() => {}));
    await box.fill("Think hard");
    await box.press("Enter");
    await until(() => stage.model.requests.at(-1)?.text.includes("Think hard"));
    // Without being told, an idle chat looks for work only every 3 s.
    await button(page, "Stop").waitFor({ timeout: 2000 });
    await button(page, "Stop").click();
    await shows(page, "Stopped.");
    await button(page, "Stop").waitFor({ state: "detached" });
  });

  it("sends nothing as someone who signed in in another tab, and reloads without the unsent message", async () => {
    const { page, box } = await newChat();
    await box.fill("Only mine");
    // Held back, so that the message leaves before the tab can notice.
    await page.route("**/api/console/**", () => {});
    const second = await page.context().newPage();
    await second.goto(await linkFor(stage, "bob"));
    await button(second, "Sign in").click();
    await shows(second, "Talk to Bob's agent");

    const [answer] = await Promise.all([
      page.waitForResponse("**/chat/console/messages"),
      page.waitForEvent("load"),
      box.press("Enter"),
    ]);
    expect(answer.ok()).toBe(false);
    await page.unrouteAll();
    await page.reload();
    await shows(page, "Talk to Bob's agent");
    expect([await box.inputValue(), await stage.db.outbound.count({ where: { chat: "bob" } })]).toEqual(["", 0]);
  });
});
