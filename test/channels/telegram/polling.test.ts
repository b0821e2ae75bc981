import { describe, expect, it } from "vitest";
import { all, chat, startAdapter } from "../../support/telegram-adapter.ts";
import { until } from "../../support/until.ts";

const never = new Promise(() => {});

describe.concurrent("long polling", () => {
  it("delivers again a message that was served but not committed before a restart", async (test) => {
    const { telegram, receive, texts, drained } = await startAdapter(test);
    telegram.says(7, "first");
    let reached = false;
    const stop = receive(() => {
      reached = true;
      return never;
    });
    await until(() => reached);
    await stop();
    expect(telegram.updates.pending).toHaveLength(1);

    receive();
    await drained();
    expect(texts()).toEqual(["first"]);
  });

  it("passes a whole batch at once, in order", async (test) => {
    const { telegram, receive, drained } = await startAdapter(test);
    const sent = Array.from({ length: 30 }, (_, n) => String(telegram.says(7, `m${n}`).message_id));
    const begun: string[] = [];
    receive((inbound) => {
      if (inbound.kind === "message") begun.push(inbound.said.messageId);
      return until(() => begun.length === sent.length);
    });
    await drained();
    expect(begun).toEqual(sent);
  });

  it("gives up nothing, however long an outage lasts", async (test) => {
    const { telegram, adapter, receive, texts, drained } = await startAdapter(test);
    telegram.says(7, "one");
    telegram.says(8, "chatter", { chat: -5 });
    let refusals = 0;
    receive((inbound) => {
      if (inbound.at.chat === "7" && ++refusals <= 7) throw new Error("the database is down");
    });
    await until(() => adapter.fault()?.includes("cannot be saved"));
    await drained();
    expect(texts()).toEqual(["chatter", "one"]);
    await until(() => !adapter.fault());
  });

  it("gets past an update that can never be committed, and tells its sender", async (test) => {
    const { telegram, receive, texts, drained } = await startAdapter(test);
    telegram.says(7, "poison");
    for (let n = 0; n < 120; n++) telegram.says(8, `m${n}`);
    receive((inbound) => {
      if (inbound.from.userId === "7") throw new Error("always");
    });
    await drained();
    expect(texts()).toHaveLength(120);
    await telegram.sees(7, "could not be saved");
  });

  it("skips malformed updates without logging what they hold", async (test) => {
    const { telegram, receive, texts, drained, logs } = await startAdapter(test);
    for (const junk of [null, "private words", { text: "private words" }]) telegram.updates.add("message", junk);
    telegram.says(7, "private words", { entities: 4 });
    telegram.says(7, "fine");
    receive();
    await drained();
    expect(texts()).toEqual(["fine"]);
    expect(logs.join()).toContain("telegram_update_unreadable");
    expect(logs.join()).not.toContain("private words");
  });

  it.for([401, 409, 429, 502, "lost", "hang"] as const)("recovers from %s", async (status, test) => {
    const { telegram, adapter, receive, texts, drained, logs } = await startAdapter(test);
    telegram.fail({ method: "getMe", status: 500 });
    telegram.fail({ method: "getUpdates", status });
    telegram.says(7, "hello");
    receive();
    await drained();
    expect(texts()).toEqual(["hello"]);
    expect(adapter.fault()).toBeUndefined();
    expect(logs.join()).toContain("telegram_receiving_failed");
    expect(logs.join()).not.toContain(telegram.env.TELEGRAM_BOT_TOKEN);
  });

  it("removes a webhook that is in the way, keeping its updates", async (test) => {
    const { telegram, receive, texts, drained } = await startAdapter(test);
    telegram.says(7, "waiting");
    telegram.updates.webhook = { url: `${telegram.url}/elsewhere` };
    receive();
    await drained();
    expect(texts()).toEqual(["waiting"]);
  });

  it("takes an update whose id is lower than the last, as after a quiet week", async (test) => {
    const { telegram, receive, texts, drained } = await startAdapter(test);
    telegram.says(7, "before");
    receive();
    await drained();
    await until(() => telegram.calls.filter(({ method }) => method === "getUpdates").length > 2);
    telegram.updates.nextId = 12;
    telegram.says(7, "after");
    await drained();
    expect(texts()).toEqual(["before", "after"]);
  });

  it("registers the commands that everyone may use, and tries again after a fault", async (test) => {
    const { telegram, receive } = await startAdapter(test);
    telegram.fail({ method: "setMyCommands", status: 500 });
    receive();
    await until(() => telegram.menu().length);
    expect(telegram.menu()).toEqual([{ command: "help", description: "What I can do" }]);
  });

  it("makes one call for a reply", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    await all(adapter.send(chat(7), { kind: "answer", markdown: "Hello" }));
    expect(telegram.calls.map(({ method }) => method)).toEqual(["sendMessage"]);
  });
});
