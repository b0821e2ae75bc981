import fc from "fast-check";
import { expect, it, onTestFinished, vi } from "vitest";
import type { Address, Sent } from "../../../src/outbox/channel.ts";
import { until } from "../../support/until.ts";
import { ANN, all, answer, connected, DM, THREAD } from "./adapter.ts";

const RICH = `# Plan

Some **bold words** and \`code\`, see https://example.com/a or [docs](https://example.com/b)! <!channel> too.

| a | b |
|---|---|
| 1 | 2 |

- one
- two

\`\`\`js
const a = b * 2;
\`\`\`

完成了。`;

async function previewing(to: Address = THREAD) {
  const { slack, messenger } = await connected();
  const preview = messenger.preview(to, ANN);
  const finish = async (text: string) => {
    const sent = await all(preview.finish?.(answer(text)));
    await preview.clear();
    return sent;
  };
  const texts = () => slack.in(to.chat).map(({ text }) => text);
  const made = (method: string) => slack.calls.filter((call) => call.method === method).length;
  return { slack, messenger, preview, finish, texts, made };
}

it.each([
  ["a stream", THREAD],
  ["edits", DM],
])("ends %s in one message that looks like a post", async (_, to) => {
  const { slack, messenger, preview, finish } = await previewing(to);
  for (const end of [12, 30, 120]) await preview.show({ text: RICH.slice(0, end) });
  const sent = await finish(RICH);
  await all(messenger.send(to, answer(RICH)));
  const [grown, posted] = slack.messages;
  expect(grown?.versions).toHaveLength(4);
  expect(grown?.markdown).toBe(posted?.markdown);
  expect(sent).toEqual([{ messageId: grown?.id }]);
});

it("streams by appending alone, and pings nobody, wherever the chunks are cut", async () => {
  const cuts = fc.uniqueArray(fc.integer({ min: 1, max: RICH.length }), { minLength: 8, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(cuts, async (ends) => {
      const { slack, preview, finish, made } = await previewing();
      for (const end of [...ends, RICH.indexOf("nel>")].sort((a, b) => a - b)) {
        await preview.show({ text: RICH.slice(0, end) });
        expect(slack.messages.flatMap(({ pings }) => pings)).toEqual([]);
      }
      await finish(RICH);
      expect(slack.messages).toMatchObject([{ stream: "closed", pings: [] }]);
      expect(made("chat.update")).toBe(0);
    }),
    { seed: 3, numRuns: 20 },
  );
});

it("rewrites a stream whose text turned out to mean something else", async () => {
  const { slack, preview, finish } = await previewing();
  await preview.show({ text: "Title\n" });
  await finish("Title\n===\nBody");
  expect(slack.messages).toMatchObject([{ markdown: "# Title\n\nBody", deleted: false }]);
});

it("carries on in a new message when Slack has ended the stream", async () => {
  const { slack, preview, finish, texts } = await previewing();
  await preview.show({ text: "A long ans" });
  slack.expireStreams();
  await preview.show({ text: "A long answer goes" });
  expect(slack.in("C1")).toMatchObject([{ text: "A long answer goes", stream: "open" }]);
  slack.expireStreams();
  await finish("A long answer goes on.");
  expect(texts()).toEqual(["A long answer goes on."]);
});

it("rolls over at four minutes, before Slack would end the stream", async () => {
  const { slack, preview } = await previewing();
  await preview.show({ text: "One" });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 4 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  await preview.show({ text: "One two" });
  expect(slack.messages).toMatchObject([{ deleted: true }, { text: "One two", stream: "open" }]);
});

it("posts plainly when the budget for streams is spent, and stops asking", async () => {
  const { slack, preview, finish, texts, made } = await previewing();
  slack.fail({ method: "chat.startStream", retryAfter: 60 });
  await preview.show({ text: "One" });
  await preview.show({ text: "One two" });
  await finish("One two three");
  expect(texts()).toEqual(["One two three"]);
  expect(made("chat.startStream")).toBe(1);
});

const TROUBLES = [{ error: "unknown_method" }, { status: 503 }, { status: 503, applied: true }, { retryAfter: 9 }];
const METHODS = ["chat.appendStream", "chat.stopStream", "chat.update", "agents.sessions.setStatus"];

it.each(
  [
    ...METHODS.flatMap((method) => TROUBLES.map((trouble) => [{ method, ...trouble }])),
    [
      { method: "chat.startStream", error: "unknown_method" },
      { method: "chat.update", status: 200 },
    ],
    [{ method: "chat.startStream", status: 200 }],
  ].map((failures) => ({ failures })),
)("leaves the answer exactly once despite $failures", async ({ failures }) => {
  for (const to of [THREAD, DM]) {
    const { slack, preview, finish, texts } = await previewing(to);
    for (const failure of failures) slack.fail({ ...failure, times: Infinity });
    for (const text of ["One", "One two", "One two three"]) await preview.show({ text }).catch(() => {});
    await finish("One two three four");
    expect(texts()).toEqual(["One two three four"]);
  }
});

it("loses and doubles nothing when finishing a long answer fails midway", async () => {
  const { slack, messenger, preview, texts } = await previewing();
  const words = Array.from({ length: 6000 }, (_, index) => `w${index}`);
  const text = words.join(" ");
  for (const end of [5000, 11_900, 14_000, 20_000]) await preview.show({ text: text.slice(0, end) });
  slack.fail({ method: "chat.stopStream", status: 503 });
  slack.fail({ method: "chat.postMessage", status: 503 });
  const sent: Sent[] = [];
  await expect(all(preview.finish?.(answer(text)), sent)).rejects.toMatchObject({ failure: { kind: "unavailable" } });
  await preview.clear();
  expect(sent).toHaveLength(1);
  await all(messenger.send(THREAD, answer(text), sent[0]?.resume));
  expect(texts().join(" ").split(" ")).toEqual(words);
});

it.each([THREAD, DM])("swaps working notes for one status line, and leaves only the answer in $chat", async (to) => {
  const { preview, finish, texts } = await previewing(to);
  await preview.show({ text: "Let me look." });
  expect(texts()).toEqual(["Let me look."]);
  await preview.show({ text: "", status: "Reading files" });
  await preview.show({ text: "", status: "Checking DNS" });
  expect(texts()).toEqual(["Checking DNS"]);
  await finish("All good.");
  expect(texts()).toEqual(["All good."]);
});

it("shows the agent status while it works, and cleans up after a run that is stopped", async () => {
  const { slack, preview, texts } = await previewing();
  await preview.show({ text: "Half an" });
  await until(() => slack.statuses.get(THREAD.thread) === "processing");
  await preview.clear();
  expect(slack.statuses.get(THREAD.thread)).toBe("active");
  expect(texts()).toEqual([]);
});

it.each([THREAD, DM])("removes a draft from $chat although Slack fails the first time", async (to) => {
  const { slack, preview, texts, made } = await previewing(to);
  await preview.show({ text: "Half an answer." });
  slack.fail({ method: "chat.delete", status: 503 });
  await preview.clear();
  await until(() => texts().length === 0);
  expect(made("chat.delete")).toBe(2);
});
