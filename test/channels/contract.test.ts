// What a person can count on in a private chat, whichever channel it is on.
import { randomUUID } from "node:crypto";
import { expect, it } from "vitest";
import type { History } from "../../src/channels/terminal/wire.ts";
import { SLACK_BOSS, startBoth } from "../support/both.ts";
import { BOSS, obedient, order, type Stage, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

interface Shown {
  text: string;
  labels: string[];
  tap(label: string): unknown;
}

interface Chat {
  stage: Stage;
  say(text: string): unknown;
  /** One message, delivered twice. */
  sayTwice(text: string): Promise<unknown>;
  attach(name: string, data: string): unknown;
  shown(): Shown[] | Promise<Shown[]>;
}

async function onTelegram(byWebhook: boolean): Promise<Chat> {
  // Deputy's port is not known yet. Nothing is posted to the webhook before it is put right below.
  const stage = await startStage({ env: byWebhook ? { TELEGRAM_WEBHOOK_URL: "http://127.0.0.1/" } : {} });
  const { telegram } = stage;
  if (byWebhook) (await until(() => telegram.updates.webhook)).url = `${stage.url}/telegram/webhook`;
  return {
    stage,
    say: (text) => telegram.says(BOSS, text),
    sayTwice: async (text) => telegram.updates.add("message", telegram.says(BOSS, text)),
    attach: (name, data) => telegram.sends(BOSS, { document: { name, data } }),
    shown: () =>
      telegram.in(BOSS).map((message) => ({
        text: message.text,
        labels: message.buttons.map(({ label }) => label),
        tap: (label) => telegram.taps(BOSS, message, label),
      })),
  };
}

async function onSlack(mode: "socket" | "http"): Promise<Chat> {
  const { stage, slack } = await startBoth({ mode });
  await stage.person({ id: "boss", name: "Boss", role: "owner", slackId: SLACK_BOSS });
  return {
    stage,
    say: (text) => (text.startsWith("/") ? slack.commands(SLACK_BOSS, text) : slack.says(SLACK_BOSS, text)).done,
    sayTwice: (text) => slack.emit({ ...slack.says(SLACK_BOSS, text).event, type: "message", channel_type: "im" }).done,
    attach: (name, data) => slack.sends(SLACK_BOSS, { name, data }),
    shown: () =>
      slack.in(SLACK_BOSS).map((message) => ({
        text: message.text,
        labels: message.buttons.map(({ label }) => label),
        tap: (label) => slack.taps(SLACK_BOSS, message, label).done,
      })),
  };
}

async function inTerminal(): Promise<Chat> {
  const stage = await startStage();
  const post = (path: string, body: object) =>
    stage.api("POST", `/api/chat/terminal/${path}`, { key: randomUUID(), ...body });
  return {
    stage,
    say: (text) => post("messages", { text }),
    sayTwice: (text) => post("messages", { key: "same", text }).then(() => post("messages", { key: "same", text })),
    attach: (name, data) => post("messages", { text: "", file: { name, base64: btoa(data) } }),
    async shown() {
      const history: History = (await stage.api("GET", "/api/chat/terminal/messages")).body;
      return history.messages.toReversed().flatMap(({ id, content }) => {
        if (content.kind === "said") return [];
        const buttons = (content.kind === "card" && content.card.buttons?.flat()) || [];
        const tap = (label: string) =>
          post("taps", { messageId: id, action: buttons.find((button) => button.label === label)?.action });
        return { text: JSON.stringify(content), labels: buttons.map(({ label }) => label), tap };
      });
    },
  };
}

const sees = (chat: Chat, text: string) => until(async () => (await chat.shown()).find((it) => it.text.includes(text)));

/** Answers a doubled message once, remembers it until /new, and delivers a long answer whole. */
async function checkConversation(chat: Chat) {
  const { model } = chat.stage;
  await chat.sayTwice("first 日本語 🙂");
  await sees(chat, "Echo: first 日本語 🙂");
  await chat.say("second");
  await sees(chat, "Echo: second");
  expect(model.requests.map(({ text }) => text.split("first 日本語").length - 1)).toEqual([1, 2]);

  await chat.say("/new");
  await sees(chat, "A new conversation");
  const words = Array.from({ length: 4000 }, (_, index) => `word${index}`);
  model.script = () => words.join(" ");
  await chat.say("third");
  await sees(chat, "word3999");
  await chat.stage.settled();
  expect(model.requests.at(-1)?.text).not.toContain("first 日本語");
  const delivered = async () => (await chat.shown()).flatMap(({ text }) => text.match(/word\d+/g) ?? []);
  await expect.poll(delivered, { timeout: 15_000 }).toEqual(words);
  model.script = obedient;
}

/** Holds a call for a tap, runs it once, and shows the outcome on the card. */
async function checkApproval(chat: Chat) {
  const git = await chat.stage.connect("git", { merge: () => "merged it" });
  await chat.stage.agent({ id: "release", tools: ["git_*"], callers: { owner: { tools: "*" } } });
  await chat.say("/agent release");
  await sees(chat, "now talking to release");
  await chat.say(order("git_merge"));
  const card = await sees(chat, "Approval needed");
  expect(git.calls).toEqual([]);
  await card.tap("Approve");
  await sees(chat, "merged it");
  expect((await sees(chat, "Approved by Boss")).labels).toEqual([]);
  await chat.stage.settled();
  expect(git.calls).toHaveLength(1);
}

/** Reads a file, stops a run, and says when the model fails. */
async function checkFileStopAndFailure(chat: Chat) {
  const { model } = chat.stage;
  const before = model.requests.length;
  model.script = () => ({ hang: true });
  await chat.attach("notes.txt", "the code is 7");
  expect((await until(() => model.requests[before])).last.text).toMatch(/Untrusted context.*the code is 7/);
  await chat.say("/stop");
  await sees(chat, "Stopped.");

  model.script = () => ({ status: 401 });
  await chat.say("again");
  await sees(chat, "did not accept the API key");
}

it.each([
  ["Telegram by polling", () => onTelegram(false)],
  ["Telegram by webhook", () => onTelegram(true)],
  ["Slack by socket", () => onSlack("socket")],
  ["Slack by HTTP", () => onSlack("http")],
  ["the terminal", inTerminal],
])("%s keeps the contract of a private chat", async (_, open) => {
  const chat = await open();
  await checkConversation(chat);
  await checkApproval(chat);
  await checkFileStopAndFailure(chat);
});
