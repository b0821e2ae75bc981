import { expect, it } from "vitest";
import { GROUP, say, sayInGroup } from "../support/conversation.ts";
import { ANN, BOB, BOSS, order } from "../support/deputy.ts";
import { openShop } from "../support/shop.ts";

it("says on a card from a group that the group will see the answer", async () => {
  const { stage, cards } = await openShop();
  await say(stage, BOSS, "/agent desk", { chat: GROUP });
  for (const [kind, words, button] of [
    ["an approval", order("shop_pay"), "Approve"],
    ["a subagent's approval", order("spawn", { request: order("shop_pay", { to: "another" }) }), "Approve"],
    ["a question", order("ask_owner", { question: "What is the door code?" }), "Type an answer"],
  ]) {
    const before = cards(BOSS, button).length;
    await sayInGroup(stage, ANN, `\n${words}`);
    await say(stage, ANN, words);
    const says = cards(BOSS, button).map(({ text }) => text.includes("everyone in the telegram group"));
    expect(says.slice(before), kind).toEqual([true, false]);
  }
});

it("takes as the answer to a question in a group only what its person says to Deputy", async () => {
  const { stage, telegram, shown } = await openShop();
  await sayInGroup(stage, ANN, `\n${order("ask_requester", { question: "Shall I refund 900?" })}`);
  const card = await telegram.sees(GROUP, "Shall I refund 900?");
  const pizza = telegram.says(BOB, "pizza?", { chat: GROUP });
  await say(stage, ANN, "yes please", { chat: GROUP, replyTo: pizza });
  await say(stage, ANN, "yes, at noon", { chat: GROUP });
  await say(stage, BOB, "yes, do", { chat: GROUP, replyTo: card });
  expect(shown(GROUP)).not.toContain("answered");

  await say(stage, ANN, "no", { chat: GROUP, replyTo: card });
  expect(shown(GROUP)).toContain("Heard: Ann answered: no");
});

it("spells out characters that a reader cannot see, and leaves Persian and emoji as they are", async () => {
  const IGNORABLE = /\p{Default_Ignorable_Code_Point}/u;
  const hidden = "a\uFE0Fb\u{E0101}c\u200Dd\u3164e\u034Ff\u{E0041}g\u180Bh\u115Fi\uFFA0j\u00ADk\u17B4";
  const readable = "می\u200Cخواهم 👩\u200D👩\u200D👧 ❤\uFE0F";

  const { stage, telegram } = await openShop();
  for (const [where, tool, argsWith] of [
    ["an argument", "shop_pay", (text: string) => ({ to: text })],
    ["an argument's name", "shop_pay", (text: string) => ({ [text]: 1 })],
    ["a note", "knowledge_write", (text: string) => ({ title: "Refunds", body: text })],
    ["a question", "ask_owner", (text: string) => ({ question: text })],
  ] as const) {
    const before = telegram.in(BOSS).length;
    await say(stage, ANN, order(tool, argsWith(`${hidden} ${readable}`)));
    const card = telegram
      .in(BOSS)
      .slice(before)
      .map(({ text }) => text)
      .join("\n");
    expect(card, where).toContain(readable);
    expect(card.replace(readable, ""), where).not.toMatch(IGNORABLE);
    expect(card, where).toContain("c\\u200dd\\u3164e");
  }
});

it("gives one caller ten open cards of any kinds, and others their own", async () => {
  const { stage, cards, tap, shown } = await openShop();
  for (let to = 0; to < 5; to++) {
    await say(stage, ANN, order("shop_pay", { to }));
    await say(stage, ANN, order("spawn", { request: order("ask_owner", { question: `Question ${to}?` }) }));
  }
  await say(stage, ANN, order("shop_pay", { to: "eleventh" }));
  await say(stage, ANN, order("ask_owner", { question: "eleventh?" }));
  expect(shown(BOSS)).not.toContain("eleventh");
  expect(shown(ANN)).toContain("10 cards are waiting");

  await stage.talkTo(BOB, "desk");
  await tap(BOSS, "Deny");
  await say(stage, ANN, order("shop_pay", { to: "eleventh" }));
  await say(stage, BOB, order("shop_pay"));
  expect(cards(BOSS)).toHaveLength(6);
});
