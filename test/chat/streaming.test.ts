import { describe, expect, it } from "vitest";
import { SLACK_ANN, startBoth } from "../support/both.ts";
import { ANN, latch, startStage } from "../support/deputy.ts";
import { until } from "../support/until.ts";

describe("on Telegram", () => {
  it("drafts the answer, and the draft's stop button stops the run", async () => {
    const stage = await startStage({ script: () => ({ text: "Once upon", hang: true }) });
    const { telegram } = stage;
    telegram.says(ANN, "a story");
    await until(() => telegram.drafts.some(({ text }) => text === "Once upon"));
    telegram.stops(ANN);
    await telegram.sees(ANN, "Stopped.");
    expect(await stage.db.run.findMany({ select: { status: true } })).toEqual([{ status: "cancelled" }]);
  });

  it("turns a group's one edited message into the answer, though the chat is at its rate limit", async () => {
    const written = latch();
    const stage = await startStage({ script: () => ({ text: "Once upon", hang: written.opened }) });
    const { telegram } = stage;
    telegram.limits.inChat(-1, 1);
    const asked = telegram.says(ANN, `@${telegram.bot.username} a story`, { chat: -1 });
    await telegram.sees(-1, "Once upon");
    written.open();
    await stage.settled();
    await expect.poll(() => telegram.in(-1).map(({ text }) => text), { timeout: 15_000 }).toEqual(["Once upon"]);
    expect(telegram.messages.map(({ replyTo }) => replyTo)).toEqual(telegram.messages.map(() => asked.message_id));
  });

  it("shows no draft ahead of a message that waits out a 429", async () => {
    const { telegram } = await startStage({ script: () => ({ text: "Once upon", hang: true }) });
    telegram.fail({ method: "sendMessage", chat: ANN, status: 429, retryAfter: 1 });
    telegram.says(ANN, "/new");
    await until(() => telegram.calls.some(({ status }) => status === 429));
    telegram.says(ANN, "a story");
    await until(() => telegram.drafts.length);
    const sends = telegram.calls.filter(({ method }) => method.startsWith("send"));
    expect(sends.slice(0, 2).map(({ method, status }) => `${method} ${status}`)).toEqual([
      "sendMessage 429",
      "sendMessage 200",
    ]);
  });
});

describe("on Slack", () => {
  const THREAD = { chat: "C1", mention: true };

  it("leaves only the answer of a run that wrote a note and showed a status line", async () => {
    const [noted, looked] = [latch(), latch()];
    const { stage, slack } = await startBoth({
      script: ({ last }) =>
        last.role === "tool"
          ? "Three commits."
          : { text: "Let me look. ", calls: [{ name: "git_log" }], hang: noted.opened },
    });
    await stage.connect("git", { log: { readOnly: true, run: () => looked.opened.then(() => "3") } });
    await stage.agent({ id: "release", tools: ["git_*"], callers: { team: { tools: "*" } } });
    await stage.db.binding.create({ data: { channel: "slack", chat: "C1", agentId: "release" } });
    const { id } = slack.says(SLACK_ANN, "what is new?", THREAD);
    await slack.sees("C1", ({ text, stream }) => stream === "open" && text.includes("Let me look"));
    noted.open();
    await slack.sees("C1", "Using git_log");
    looked.open();
    await slack.sees("C1", "Three commits.");
    await expect.poll(() => slack.in("C1").map(({ text }) => text), { timeout: 15_000 }).toEqual(["Three commits."]);
    await expect.poll(() => slack.statuses.get(id), { timeout: 15_000 }).toBe("active");
  });

  it("does not run a note into the answer when its call is refused", async () => {
    const { slack } = await startBoth({
      script: ({ last }) =>
        last.role === "tool" ? { text: "I cannot. ", hang: true } : { text: "A note. ", calls: [{ name: "nothing" }] },
    });
    slack.says(SLACK_ANN, "do it", THREAD);
    expect((await slack.sees("C1", "I cannot")).text).not.toContain("A note");
  });

  it("removes the stream when the stop button is pressed", async () => {
    const { slack } = await startBoth({ script: () => ({ text: "Once upon a time. ", hang: true }) });
    const { id } = slack.says(SLACK_ANN, "a story", THREAD);
    await slack.sees("C1", "Once upon");
    slack.stops(SLACK_ANN, { chat: "C1", thread: id });
    await slack.sees("C1", "Stopped.");
    await expect.poll(() => slack.in("C1").map(({ text }) => text), { timeout: 15_000 }).toEqual(["Stopped."]);
  });

  it("posts the answer while a call to its stream still hangs", async () => {
    const written = latch();
    const { slack } = await startBoth({ script: () => ({ text: "Once upon a time. ", hang: written.opened }) });
    slack.says(SLACK_ANN, "a story", THREAD);
    const stream = await slack.sees("C1", "Once upon");
    slack.fail({ method: "chat.stopStream", hang: true });
    written.open();
    await slack.sees("C1", ({ id, text }) => id !== stream.id && text === "Once upon a time.");
    await until(() => stream.deleted);
  });
});
