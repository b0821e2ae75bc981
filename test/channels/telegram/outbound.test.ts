import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Card, code, field } from "../../../src/outbox/card.ts";
import type { Outgoing } from "../../../src/outbox/channel.ts";
import { hostileMarkdown, longMarkdown, numberedWords } from "../../support/markdown.ts";
import { all, chat, startAdapter } from "../../support/telegram-adapter.ts";

const SEED = 20270102;
const TABLE = "# Sales\n\n| Region | Total |\n|---|--:|\n| North | 5 |";
const BUTTONS = [[{ label: "Approve", action: "approve:1", style: "primary" as const }]];
const answer = (markdown: string): Outgoing => ({ kind: "answer", markdown });

describe.for([true, false])("answers, with rich messages %s", (rich) => {
  const config = { TELEGRAM_RICH_MESSAGES: rich };

  it.for([
    ["one character too many", "a".repeat(4097), "a".repeat(4097)],
    ["an emoji on the boundary", `${"a".repeat(4095)}😀b`, `${"a".repeat(4095)}😀b`],
    [
      "a code fence on the boundary",
      `${"a".repeat(4090)}\n\`\`\`\n${"😀".repeat(3000)}\n\`\`\``,
      "a".repeat(4090) + "😀".repeat(3000),
    ],
  ] as const)("delivers all of an answer with %s", async ([, markdown, text], test) => {
    const { telegram, adapter } = await startAdapter(test, config);
    await all(adapter.send(chat(7), answer(markdown)));
    expect(telegram.messages.map((message) => message.text).join("")).toBe(text);
  });

  it("shows an email address in bold", async (test) => {
    const { telegram, adapter } = await startAdapter(test, config);
    await all(adapter.send(chat(7), answer("- **Sales <a@example.com>** & co")));
    expect(telegram.messages).toMatchObject([{ text: "• Sales a@example.com & co", rich }]);
  });

  it("is never refused, and never pings, draws a button or previews a link", async (test) => {
    const { telegram, adapter } = await startAdapter(test, config);
    await fc.assert(
      fc.asyncProperty(hostileMarkdown, async (markdown) => {
        await all(adapter.send(chat(-5), answer(`${markdown}\n\nend`)));
        expect(telegram.calls.splice(0).filter(({ status }) => status !== 200)).toEqual([]);
        for (const message of telegram.messages.splice(0)) {
          expect(message).toMatchObject({ pings: [], buttons: [], linkPreview: false });
        }
      }),
      { seed: SEED, numRuns: 150 },
    );
  });

  it("delivers every word once and in order, resuming after each piece", async (test) => {
    const { telegram, adapter } = await startAdapter(test, config);
    await fc.assert(
      fc.asyncProperty(longMarkdown(700), async ({ markdown, words }) => {
        let resume: string | undefined;
        do {
          const first = await adapter.send(chat(7), answer(markdown), resume)[Symbol.asyncIterator]().next();
          resume = first.value.resume;
        } while (resume);
        expect(telegram.calls.splice(0).filter(({ status }) => status !== 200)).toEqual([]);
        expect(telegram.messages.splice(0).flatMap(({ text }) => numberedWords(text))).toEqual(words);
      }),
      { seed: SEED, numRuns: 5 },
    );
  });
});

describe("sending", () => {
  it("replies in a topic, with a table as a rich message", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    await all(adapter.send(chat(-5, "40"), { kind: "answer", markdown: TABLE, replyTo: "3" }));
    expect(telegram.messages).toMatchObject([
      { rich: true, thread: 40, replyTo: 3, text: "Sales\nRegion | Total\nNorth | 5" },
    ]);
  });

  it.for([
    [400, [false, true]],
    [404, [false, false]],
  ] as const)("falls back to text when a rich message gets %i", async ([status, rich], test) => {
    const { telegram, adapter } = await startAdapter(test);
    telegram.fail({ method: "sendRichMessage", status });
    for (const _ of rich) await all(adapter.send(chat(7), answer(TABLE)));
    expect(telegram.messages.map((message) => message.rich)).toEqual(rich);
    expect(telegram.messages[0]?.text).toBe("Sales\n\nRegion | Total\n-------+------\nNorth  |     5");
  });

  it.for(["can't parse entities", "message thread not found"])("still delivers after %j", async (description, test) => {
    const { telegram, adapter } = await startAdapter(test);
    telegram.fail({ status: 400, description });
    await all(adapter.send(chat(-5, "40"), answer("**hi** @someone and [@another](https://example.com)")));
    expect(telegram.messages).toMatchObject([{ text: "hi @someone and @another", pings: [] }]);
  });

  it("tells the outbox what kind of failure it met, without retrying or naming the token", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    telegram.fail({ chat: 1, status: 429, retryAfter: 3 });
    telegram.fail({ chat: 2, status: 502 });
    telegram.fail({ chat: 3, status: "lost" });
    telegram.blocks(4);
    telegram.upgrades(7, -5, -6);
    const errors = await Promise.all(
      [1, 2, 3, 4, -5].map((id) => all(adapter.send(chat(id), answer(TABLE))).catch((e) => e)),
    );
    expect(errors.map((error) => error.failure)).toEqual([
      { kind: "wait", ms: 3000 },
      { kind: "unavailable" },
      { kind: "unavailable" },
      { kind: "rejected" },
      { kind: "moved", chat: "-6" },
    ]);
    expect(errors.map((error) => error.stack).join()).not.toContain(telegram.env.TELEGRAM_BOT_TOKEN);
    expect(telegram.messages.map((message) => message.chat)).toEqual([3]);
  });

  it("sends an image as a photo if it can, and a long caption after its file", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const file = {
      kind: "file",
      name: 'ch"art\n.png',
      mediaType: "image/png",
      data: Buffer.from([0, 255, 13, 10]),
    } as const;
    await all(adapter.send(chat(7), { ...file, caption: "For @someone" }));
    telegram.fail({ method: "sendPhoto", status: 400, description: "PHOTO_INVALID_DIMENSIONS" });
    await all(adapter.send(chat(7), { ...file, caption: "c".repeat(1025) }));
    expect(telegram.messages).toMatchObject([
      { text: "For @someone", pings: [], file: { kind: "photo", name: "ch_art_.png", data: file.data } },
      { text: "", file: { kind: "document" } },
      { text: "c".repeat(1025) },
    ]);
  });
});

describe("cards", () => {
  it("shows text as it is, and answers a doubled tap after one commit", async (test) => {
    const { telegram, adapter, receive, accepted, drained } = await startAdapter(test);
    const card = { title: "Approve?", lines: [field("Tool", "**x** <b> @someone"), code('{"a":1}')], buttons: BUTTONS };
    const [sent] = await all(adapter.send(chat(7), { kind: "card", card }));
    const message = await telegram.sees(7);
    expect(message).toMatchObject({
      text: 'Approve?\nTool: **x** <b> @someone\n{"a":1}',
      pings: [],
      linkPreview: false,
    });

    receive();
    expect(await telegram.taps(7, message, "Approve", { twice: true })).toBe("Got approve:1");
    await drained();
    expect(accepted).toMatchObject([{ kind: "tap", action: "approve:1", messageId: sent?.messageId }]);
  });

  it("shows long arguments whole with the buttons last, and adds the outcome in place", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const args = JSON.stringify({ body: "x😀".repeat(4000) });
    const card: Card = { lines: [code(args)], buttons: BUTTONS };
    const ids = (await all(adapter.send(chat(7), { kind: "card", card }))).map(({ messageId }) => messageId);
    expect(
      telegram
        .in(7)
        .map(({ text }) => text)
        .join(""),
    ).toBe(args);
    expect(telegram.in(7).map(({ buttons }) => buttons.length)).toEqual([0, 0, 0, 1]);

    const outcome = "o".repeat(300);
    await adapter.edit(chat(7), ids, { lines: card.lines, outcome });
    await adapter.edit(chat(7), ids, { lines: card.lines, outcome });
    expect(
      telegram
        .in(7)
        .map(({ text }) => text)
        .join(""),
    ).toBe(`${args}\n\n${outcome}`);
    expect(telegram.in(7).flatMap(({ buttons }) => buttons)).toEqual([]);

    await adapter.edit(chat(7), ids, { lines: ["Gone"] });
    expect(telegram.in(7)).toMatchObject([{ text: "Gone" }]);
  });
});

describe("previews", () => {
  it("shows typing in private while there is no text, since a draft disables the send button", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const preview = adapter.preview(chat(7), "7");
    const working = { text: "", status: "Reading files" };
    for (const progress of [{ text: "" }, working, { text: "A note" }, working, working]) await preview.show(progress);
    expect(telegram.calls.map(({ params }) => params.action ?? params.text)).toEqual([
      "typing",
      "typing",
      "A note",
      "Reading files",
      "typing",
    ]);
  });

  it("streams drafts in private, whose stop button is the stop command", async (test) => {
    const { telegram, adapter, receive, accepted, drained } = await startAdapter(test);
    const preview = adapter.preview(chat(7), "7");
    for (const text of ["", "**Hel", "# Hello"]) await preview.show({ text });
    await preview.show({ text: "", status: "Reading files" });
    await preview.clear();
    expect(telegram.drafts.map(({ text }) => text)).toEqual(["**Hel", "Hello", "Reading files"]);
    expect(new Set(telegram.drafts.map(({ id }) => id)).size).toBe(1);
    expect(telegram.messages).toEqual([]);

    telegram.stops(7);
    receive();
    await drained();
    expect(accepted).toMatchObject([{ kind: "command", name: "stop", from: { userId: "7" }, at: { chat: "7" } }]);
  });

  it("edits one message in a group, which becomes the answer", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const preview = adapter.preview(chat(-5), "7");
    for (const text of ["", "Let me look", "Let me look", ""]) await preview.show({ text });
    await preview.show({ text: "", status: "Searching" });
    await all(preview.finish?.({ kind: "answer", markdown: "# Found" }));
    await preview.clear();
    expect(telegram.in(-5).map(({ versions }) => versions.map(({ text }) => text))).toEqual([
      ["Let me look", "…", "Searching", "Found"],
    ]);
  });

  it("removes a group's preview that did not become the answer", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const preview = adapter.preview(chat(-5), "7");
    await preview.show({ text: "word ".repeat(10_000), status: "Working" });
    telegram.fail({ method: "editMessageText", status: 400 });
    await all(preview.finish?.({ kind: "answer", markdown: "Done" }));
    await preview.clear();
    expect(telegram.in(-5)).toMatchObject([{ text: "Done" }]);
  });
});
