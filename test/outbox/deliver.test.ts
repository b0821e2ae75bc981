import { expect, it } from "vitest";
import { notice } from "../../src/outbox/card.ts";
import { cardTo, post } from "../../src/outbox/post.ts";
import { ANN, BOB, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

const to = (chat) => ({ channel: "telegram", chat: String(chat) });
const say = (stage, chat, ...texts) =>
  stage.services.store.transact((tx) => post(tx, ...texts.map((text) => cardTo(to(chat), notice(text)))));
const shown = (stage, chat) => stage.telegram.in(chat).map(({ text }) => text);

it("waits out a 429 in order, without holding up another chat", async () => {
  const stage = await startStage();
  stage.telegram.fail({ method: "sendMessage", chat: ANN, status: 429, retryAfter: 2 });
  await say(stage, ANN, "one", "two");
  await until(() => stage.logs.some(({ failure }) => failure === "wait"));
  await say(stage, ANN, "three");
  await say(stage, BOB, "other");
  await stage.telegram.sees(BOB, "other");
  expect(shown(stage, ANN)).toEqual([]);
  await stage.settled();
  expect(shown(stage, ANN)).toEqual(["one", "two", "three"]);
});

it("carries on a long answer from the piece that failed, across a restart", async () => {
  const words = Array.from({ length: 3000 }, (_, index) => `w${index}`);
  const stage = await startStage({ script: () => words.join(" ") });
  const channel = stage.services.messengers.get("telegram");
  const send = channel.send.bind(channel);
  channel.send = async function* (...args) {
    for await (const piece of send(...args)) {
      stage.telegram.fail({ method: "sendMessage", chat: ANN, status: 429, retryAfter: 600 });
      yield piece;
    }
  };
  stage.telegram.says(ANN, "go");
  await until(() => stage.logs.some(({ failure }) => failure === "wait"));
  expect(shown(stage, ANN)).toHaveLength(1);
  await stage.restart();
  await stage.settled();
  expect(shown(stage, ANN).join(" ").split(/\s+/)).toEqual(words);
});

it("retries a 5xx, and moves past a message that will never be taken", async () => {
  const stage = await startStage();
  stage.telegram.fail({ method: "sendMessage", chat: ANN, status: 502, times: 2 });
  stage.telegram.fail({ method: "sendMessage", chat: BOB, status: 403 });
  await say(stage, ANN, "one", "two");
  await say(stage, BOB, "lost", "next");
  await stage.settled();
  expect(shown(stage, ANN)).toEqual(["one", "two"]);
  expect(shown(stage, BOB)).toEqual(["next"]);
});

it("sends each message once with two gateways, and the second takes over", async () => {
  const stage = await startStage();
  await until(() => stage.logs.some(({ event }) => event === "lead_taken"));
  const second = await stage.launch();
  await say({ services: second.services }, ANN, "one");
  await stage.telegram.sees(ANN, "one");
  await stage.stop();
  stage.telegram.says(ANN, "two");
  await stage.telegram.sees(ANN, "Echo: two");
  expect(shown(stage, ANN)).toEqual(["one", "Echo: two"]);
});
