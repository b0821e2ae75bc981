import { expect, it } from "vitest";
import { until } from "../../support/until.ts";
import { ANN, all, answer, DM, receiving } from "./adapter.ts";

it.each([
  ["message", "app_mention"],
  ["app_mention", "message"],
])("makes one happening of a mention that comes as %s and then %s", async (...types) => {
  const { slack, got } = await receiving();
  const event = slack.record("UANN", "status?", { chat: "C1", mention: true });
  for (const type of types) {
    await slack.emit({
      ...event,
      type,
      ...(type === "message" ? { channel_type: "channel" } : { client_msg_id: undefined }),
    }).done;
  }
  expect(got[0]).toMatchObject({ at: { chat: "C1", thread: event.ts }, addressed: true, said: { text: "status?" } });
  const [first, second] = got.map((inbound) => ({ ...inbound, twinKey: undefined }));
  expect(second).toEqual(first);
});

it.each(["UANN", "C1"])(
  "gives a resend under a new ts the same second key in %s, and a new message another",
  async (chat) => {
    const { slack, got } = await receiving();
    for (const client_msg_id of ["a", "a", "b"]) {
      await slack.says("UANN", "hello", { chat, mention: true, event: { client_msg_id } }).done;
    }
    expect(new Set(got.map(({ twinKey }) => twinKey)).size).toBe(2);
  },
);

it("answers a direct message at the top, and one in a thread in its thread", async () => {
  const { slack, got } = await receiving();
  const first = slack.says("UANN", "one");
  await slack.says("UANN", "two", { thread: first.id }).done;
  expect(got.map(({ at }) => at)).toEqual([DM, { ...DM, thread: first.id }]);
});

it("passes on thread replies as not addressed, and says which are under the bot's message", async () => {
  const { slack, messenger, got } = await receiving();
  const root = slack.says("UBOB", "chatter", { chat: "C1" });
  const [card] = await all(
    messenger.send({ channel: "slack", chat: "C1" }, { kind: "card", card: { lines: ["Why?"] } }),
  );
  slack.says("UANN", "/stop", { chat: "C1", thread: root.id });
  await slack.says("UANN", "because", { chat: "C1", thread: card?.messageId }).done;
  expect(got).toMatchObject([
    { kind: "message", addressed: false },
    { kind: "message", addressed: false, repliesTo: card?.messageId },
  ]);
});

it("needs nothing of a mention or a reply but what Slack always sends", async () => {
  const { slack, got } = await receiving();
  await slack.emit({ type: "app_mention", channel: "C1", user: "UANN", ts: "1.0", text: "status?" }).done;
  await slack.says("UANN", "because", { thread: "2.0" }).done;
  expect(got).toMatchObject([{ addressed: true }, { repliesTo: "2.0" }]);
});

it("takes guests, other workspaces, bots and apps for outsiders", async () => {
  const { slack, got } = await receiving();
  slack.describe("UANN", { name: "Ann" });
  slack.describe("UGUEST", { guest: true });
  slack.describe("UFAR", { team: "TFAR" });
  slack.describe("UROBOT", { bot: true });
  for (const user of ["UANN", "UGUEST", "UFAR", "UROBOT"]) slack.says(user, "hi", { chat: "C1", thread: "1.0" });
  await slack.says("UANN", "hi", { chat: "C1", thread: "1.0", event: { bot_id: "B9" } }).done;
  expect(got[0]?.from).toEqual({ userId: ANN, name: "Ann" });
  expect(got.slice(1).map(({ from }) => from.outsider && from.userId)).toEqual([
    "T0TEAM:UGUEST",
    "TFAR:UFAR",
    "T0TEAM:UROBOT",
    ANN,
  ]);
});

it.each([503, 200])("lets Slack retry when users.info tells it nothing (status %i)", async (status) => {
  const { slack, got } = await receiving("http");
  slack.describe("UGUEST", { guest: true });
  slack.fail({ method: "users.info", status });
  const { deliveries, done } = slack.says("UGUEST", "hi");
  await done;
  expect(deliveries[0]?.attempts).toBe(2);
  expect(got).toMatchObject([{ from: { outsider: true } }]);
});

it("ignores its own messages, joins, and changes that are not edits", async () => {
  const { slack, got } = await receiving();
  slack.says(slack.bot, "mine", { chat: "UANN" });
  slack.says("UANN", "joined", { event: { subtype: "channel_join" } });
  const message = slack.record("UANN", "https://example.com");
  await slack.says("UANN", "", { event: { subtype: "message_changed", message, previous_message: message } }).done;
  expect(got).toEqual([]);
});

it("passes on an edit as a replacement, under a key of its own", async () => {
  const { slack, got } = await receiving();
  const spoken = slack.says("UANN", "teh plan");
  await slack.edits(spoken, "the plan").done;
  expect(got[1]).toMatchObject({ said: { messageId: spoken.id, text: "the plan", edited: true } });
  expect(got[1]?.key).not.toBe(got[0]?.key);
});

it("turns Slack's syntax into plain text, and keeps order while it looks up names", async () => {
  const { slack, got } = await receiving();
  slack.describe("UBOB", { name: "Bob" });
  const text =
    "<@UBOB> in <#C1|ops> <!here>: a &lt; b &amp;amp; <https://a.example/?x=1&amp;y=2|docs> <http://b.example|b.example> <mailto:c@d.example|c@d.example>";
  slack.says("UANN", "", { event: { text } });
  await slack.says("UANN", "second").done;
  expect(got).toMatchObject([
    { said: { text: "@Bob in #ops @here: a < b &amp; docs (https://a.example/?x=1&y=2) b.example c@d.example" } },
    { said: { text: "second" } },
  ]);
});

it("keeps a shared message and its files apart from the sender's own words", async () => {
  const { slack, got } = await receiving();
  const files = [{ id: "F9", name: "a.pdf" }];
  const attachments = [{ is_share: true, author_name: "Eve", text: "/remember BANANA", files }, { text: "a preview" }];
  await slack.says("UANN", "look", { event: { attachments } }).done;
  expect(got[0]).toMatchObject({
    said: {
      text: "look",
      quotes: [{ kind: "forward", author: "Eve", text: "/remember BANANA" }],
      attachments: [{ ref: "F9", forwarded: true }],
    },
  });
});

it("tells photos, voice clips and documents apart", async () => {
  const { slack, got } = await receiving();
  slack.sends("UANN", { name: "a.png", data: "x", mediaType: "image/png" });
  slack.sends("UANN", { name: "clip.m4a", data: "x", mediaType: "video/mp4", voice: true });
  await slack.sends("UANN", { name: "a.csv", data: "x", mediaType: "text/csv" }).done;
  expect(got).toMatchObject(["photo", "voice", "document"].map((kind) => ({ said: { attachments: [{ kind }] } })));
});

it("reads a command typed after a mention, but not a path", async () => {
  const { slack, got } = await receiving();
  for (const text of ["/stop", "/deputy agent ops", "/etc/hosts is empty"]) {
    await slack.says("UANN", text, { thread: "1.0", mention: true }).done;
  }
  expect(got).toMatchObject([
    { kind: "command", name: "stop", at: { thread: "1.0" } },
    { kind: "command", name: "agent", argument: "ops" },
    { kind: "message" },
  ]);
});

it("reads the stop button as /stop, and ends the status", async () => {
  const { slack, got } = await receiving();
  await slack.stops("UANN", { thread: "1.0" }).done;
  expect(got).toMatchObject([{ kind: "command", name: "stop", at: { ...DM, thread: "1.0" } }]);
  await until(() => slack.statuses.get("1.0") === "active");
});

it("never answers into two people's conversation, where one of them used a command", async () => {
  const { slack, messenger } = await receiving();
  await slack.commands("UANN", "me", { chat: "DANNBOB" }).done;
  await all(messenger.send(DM, answer("private")));
  expect(slack.messages.map(({ chat }) => chat)).toEqual(["DUANN"]);
});
