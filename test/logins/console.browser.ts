import { describe, expect, it } from "vitest";
import { button, field, shows, useBrowser } from "../support/console.ts";
import { ANN, BOSS } from "../support/deputy.ts";
import { openTracker } from "./tracker.ts";

const open = useBrowser();

describe("logins in the console", () => {
  it("lets a member finish a sign-in there", async () => {
    const { stage, provider } = await openTracker();
    const ann = await open(stage, "ann");
    await ann.goto("/#/me");
    await button(ann, "Connect").click();
    const link = await ann.getByRole("link", { name: "Sign in at" }).getAttribute("href");
    await ann.goto(provider.authorize(link ?? "", "ann.t"));
    await ann.getByRole("link", { name: "Finish in the console" }).click();
    await button(ann, "Finish").click();
    await shows(ann, "Connected to tracker as ann.t.");
  });

  it("lets a member paste a token, and asks once before it disconnects on a double click", async () => {
    const { stage, provider } = await openTracker();
    const bob = await open(stage, "bob");
    await bob.goto("/#/me");
    await button(bob, "Connect").click();
    for (const [token, answer] of [
      ["wrong", "does not accept that token"],
      [provider.tokenFor("bob.t"), "Connected to tracker."],
    ] as const) {
      await field(bob, "Address or token").fill(token);
      await bob.keyboard.press("Enter");
      await shows(bob, answer);
    }
    await button(bob, "Disconnect").dblclick();
    const answer = bob.getByRole("dialog").getByRole("button", { name: "Disconnect" });
    await answer.click({ trial: true });
    expect(await stage.db.login.count({ where: { personId: "bob" } })).toBe(1);
    await answer.dblclick();
    await shows(bob, "not connected");
    expect(await bob.getByRole("dialog").count()).toBe(0);
  });

  it("shows an owner who is connected, and keeps their logins through an edit", async () => {
    const { stage, use, signIn } = await openTracker();
    await signIn(ANN, "ann.t");
    const boss = await open(stage, "boss");
    await boss.goto("/#/connections/tracker");
    await shows(boss, "ann.t");
    await button(boss, "Edit").click();
    await field(boss, "Effects").fill("tracker_close=write");
    await button(boss, "Save").click();
    await shows(boss, "Saved.");
    expect(await use(BOSS, "close")).toContain("for boss.t");
    expect(await stage.db.login.count()).toBe(2);
  });
});
