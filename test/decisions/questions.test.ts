import { expect, it } from "vitest";
import { say } from "../support/conversation.ts";
import { ANN, BOB, BOSS, order, startStage } from "../support/deputy.ts";

const colour = { question: "Which colour?", options: ["Red", "Blue"] };

it("takes the requester's tap, and nobody else's", async () => {
  const { telegram } = await startStage();
  telegram.says(ANN, order("ask_requester", colour));
  const card = await telegram.sees(ANN, "Which colour?");
  expect(await telegram.taps(BOSS, card, "Red")).toMatch(/not yours/);
  await telegram.taps(ANN, card, "Blue");
  await telegram.sees(ANN, "Heard: Ann answered: Blue");
  expect(await telegram.taps(ANN, card, "Red")).toMatch(/already answered/);
  telegram.says(ANN, "thanks");
  await telegram.sees(ANN, "Echo: thanks");
});

it("takes the requester's next message in the same thread as the answer", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  for (const where of [{}, { thread: 9 }]) await say(stage, ANN, order("ask_requester", colour), where);
  await say(stage, ANN, "Teal");
  await say(stage, ANN, "Pink", { thread: 9 });
  expect(telegram.in(ANN).slice(-2)).toMatchObject([
    { text: "Heard: Ann answered: Teal" },
    { text: "Heard: Ann answered: Pink", thread: 9 },
  ]);
});

it("passes on an owner's reply to the card, and none of their other messages", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  telegram.says(ANN, order("ask_owner", colour));
  const card = await telegram.sees(BOSS, /Which colour\?.*Ann/s);
  expect(await telegram.taps(BOB, card, "Red")).toMatch(/not yours/);
  telegram.says(BOSS, "my private matter");
  await telegram.sees(BOSS, "Echo: my private matter");
  telegram.says(BOSS, "Green", { replyTo: card });
  await telegram.sees(ANN, "Boss answered: Green");
  expect(stage.model.requests.at(-1).text).not.toContain("private matter");
});

it("never takes an answer for an approval", async () => {
  const stage = await startStage();
  const { telegram } = stage;
  const git = await stage.connect("git", { merge: () => "merged" });
  await stage.agent({ id: "release", allTools: true, callers: { team: { tools: "*" } } });
  await stage.talkTo(ANN, "release");
  telegram.says(
    ANN,
    `${order("ask_owner", { question: "May I merge?", options: ["Approve"] })}\n${order("git_merge")}`,
  );
  await telegram.sees(BOSS, "Approval needed");
  await telegram.taps(BOSS, await telegram.sees(BOSS, "May I merge?"), "Approve");
  await telegram.sees(ANN, "Boss answered: Approve");
  await stage.settled();
  expect(git.calls).toEqual([]);
});

it("goes unanswered after 24 hours", async () => {
  const stage = await startStage();
  stage.telegram.says(ANN, order("ask_owner", colour));
  const card = await stage.telegram.sees(BOSS, "Which colour?");
  await stage.settled();
  await stage.advance(24 * 3_600_000);
  await stage.telegram.sees(ANN, "Heard: Unanswered");
  await stage.settled();
  expect(card.buttons).toEqual([]);
});
