// Many previews at once under each messenger's rate limits, on a clock that the test moves.
import { afterEach, beforeEach, describe, expect, it, type TestContext, vi } from "vitest";
import { notice } from "../../src/outbox/card.ts";
import type { Address, Channel } from "../../src/outbox/channel.ts";
import { createPreviews } from "../../src/outbox/previews.ts";
import { all, chat, startAdapter } from "../support/telegram-adapter.ts";
import { ANN, answer, connected, DM, THREAD } from "./slack/adapter.ts";

const STEP_MS = 250;

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date", "setTimeout", "clearTimeout"] }));
afterEach(() => void vi.useRealTimers());

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));

/** One run for each address. The clock stands still while a call is in flight. */
function crowd(channel: Channel, addresses: Address[]) {
  const inFlight: Promise<unknown>[] = [];
  const preview: Channel["preview"] = (to, userId) => {
    const opened = channel.preview(to, userId);
    const show = opened.show.bind(opened);
    opened.show = (progress) => {
      const call = show(progress);
      inFlight.push(call);
      return call;
    };
    return opened;
  };
  const channels = new Map([[channel.name, { ...channel, preview }]]);
  const previews = createPreviews(channels, { isBusy: () => false, mayShow: async () => true });
  const running = new Map(addresses.map((to, index) => [`run${index}`, to]));

  return {
    stream: async (seconds: number): Promise<void> => {
      for (let ms = 0; ms < seconds * 1000; ms += STEP_MS) {
        for (const [runId, to] of running)
          previews.hear({ topic: "progress", runId, to, userId: ANN, step: { kind: "text", delta: `${runId}. ` } });
        await vi.advanceTimersByTimeAsync(STEP_MS);
        await Promise.allSettled(inFlight.splice(0));
      }
    },
    /** Sends the answers of the first runs, as the outbox would. Throws if one meets a limit. */
    answer: async (count = running.size): Promise<void> => {
      for (const [runId, to] of [...running].slice(0, count)) {
        running.delete(runId);
        const handover = await previews.handOver(runId);
        await all(handover?.finish?.(answer("Done.")) ?? channel.send(to, answer("Done.")));
      }
    },
  };
}

describe("on Telegram", () => {
  async function limited(test: TestContext, addresses: Address[]) {
    const { telegram, adapter } = await startAdapter(test);
    telegram.limits.asUsual();
    const refused = () => telegram.calls.filter(({ status }) => status === 429).length;
    return { telegram, adapter, refused, ...crowd(adapter, addresses) };
  }

  it("gives each of 200 people a turn, and leaves room for answers", async (test) => {
    const people = times(200, (index) => chat(index + 1));
    const { telegram, stream, answer, refused } = await limited(test, people);
    await stream(15);
    expect(new Set(telegram.drafts.map((draft) => draft.chat)).size).toBe(200);
    await answer(15);
    expect(refused()).toBe(0);
  });

  it("gives way altogether while answers come thick and fast", async (test) => {
    const people = times(200, (index) => chat(index + 1));
    const { stream, answer, refused } = await limited(test, people);
    for (let step = 0; step < 20; step++) {
      await answer(5);
      await stream(STEP_MS / 1000);
    }
    expect(refused()).toBe(0);
  });

  it("shares a group's limit between four people, and answers them all", async (test) => {
    const { telegram, stream, answer, refused } = await limited(test, Array(4).fill(chat(-5)));
    await stream(70);
    expect(telegram.in(-5).map(({ versions }) => versions.length > 1)).toEqual([true, true, true, true]);
    await answer();
    expect(telegram.in(-5).map(({ text }) => text)).toEqual(Array(4).fill("Done."));
    expect(refused()).toBe(0);
  });

  it.for([1, 3])("keeps %i drafts in one chat going under its limit", async (count, test) => {
    const topics = times(count, (index) => chat(7, String(index + 1)));
    const { telegram, stream, refused } = await limited(test, topics);
    await stream(40);
    expect(refused()).toBe(0);
    expect(telegram.drafts.length).toBeGreaterThan(40);
  });

  it("shows nothing in a chat for as long as Telegram has asked", async (test) => {
    const { telegram, adapter, stream } = await limited(test, [chat(7), chat(8)]);
    telegram.fail({ status: 429, retryAfter: 10 });
    await expect(all(adapter.send(chat(7), answer("Hello")))).rejects.toMatchObject({ failure: { kind: "wait" } });
    const drafted = () => new Set(telegram.drafts.map((draft) => draft.chat));
    await stream(9);
    expect(drafted()).toEqual(new Set([8]));
    await stream(2);
    expect(drafted()).toEqual(new Set([7, 8]));
  });
});

describe("on Slack", () => {
  it("leaves edits for cards when many previews become answers at once", async () => {
    const { slack, messenger } = await connected();
    const [card] = await all(messenger.send(DM, { kind: "card", card: notice("Approve?") }));
    const people = times(40, (index) => ({ channel: "slack", chat: `T0TEAM:U${index}` }));
    const { stream, answer } = crowd(messenger, people);
    await stream(65);
    await answer();
    await messenger.edit(DM, [card?.messageId ?? ""], notice("Approved"));
    expect(slack.calls.filter(({ error }) => error)).toEqual([]);
  });

  it("leaves a channel's messages for answers when many threads show their status", async () => {
    const { slack, messenger } = await connected();
    slack.limitPosts();
    const threads = times(12, (index) => ({ ...THREAD, thread: `1700000000.0000${index + 10}` }));
    for (const to of threads) await messenger.preview(to, ANN).show({ text: "", status: "Searching" });
    for (const to of threads.slice(0, 4)) await all(messenger.send(to, answer("Done.")));
    expect(slack.calls.filter(({ error }) => error)).toEqual([]);
  });
});
