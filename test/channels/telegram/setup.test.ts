import TelegramServer from "telegram-test-api";
import { describe, expect, it } from "vitest";
import { checkTelegram } from "../../../src/channels/telegram/check.ts";
import { serve } from "../../support/serve.ts";
import { all, BASE_CONFIG, chat, startAdapter } from "../../support/telegram-adapter.ts";
import { until } from "../../support/until.ts";

describe("the webhook", () => {
  it("is set with a secret, and answers 200 only after the commit", async (test) => {
    const statuses: number[] = [];
    let failures = 1;
    const gateway = await serve(async (req, res, body) => {
      const request = new Request(gateway.url + req.url, { method: "POST", headers: req.headers as never, body });
      const response = await adapter.webhook?.handle(
        request,
        intake(() => failures-- > 0 && Promise.reject(new Error())),
      );
      statuses.push(response?.status ?? 404);
      res.writeHead(response?.status ?? 404).end();
    });
    test.onTestFinished(gateway.close);
    const { telegram, adapter, intake, receive, texts, drained } = await startAdapter(test, {
      TELEGRAM_WEBHOOK_URL: gateway.url,
    });
    telegram.fail({ method: "setWebhook", status: 500 });
    telegram.says(7, "hello");
    receive();
    await drained();

    expect(telegram.updates.webhook?.url).toBe(`${gateway.url}/telegram/webhook`);
    expect(statuses).toEqual([503, 200]);
    expect(texts()).toEqual(["hello"]);
    expect(adapter.exclusive).toBe(false);
  });

  it("refuses a wrong secret, and a body that is too large or not JSON", async (test) => {
    const config = { TELEGRAM_WEBHOOK_URL: "https://deputy.example", TELEGRAM_WEBHOOK_SECRET: "right" };
    const { telegram, adapter, intake, accepted } = await startAdapter(test, config);
    const update = JSON.stringify({ update_id: 1, message: telegram.says(7, "hi") });
    const post = async (secret: string, body: string) => {
      const headers = { "x-telegram-bot-api-secret-token": secret };
      const request = new Request(config.TELEGRAM_WEBHOOK_URL, { method: "POST", headers, body });
      return (await adapter.webhook?.handle(request, intake()))?.status;
    };
    const statuses = [post("", update), post("wrong", update), post("right", "{"), post("right", " ".repeat(2 ** 21))];
    expect(await Promise.all(statuses)).toEqual([401, 401, 400, 413]);
    expect(accepted).toEqual([]);
  });
});

describe("checking the setup", () => {
  it("names the bot, whose invitations are deep links", async (test) => {
    const { telegram, adapter } = await startAdapter(test);
    const { username } = telegram.bot;
    expect(await checkTelegram({ ...BASE_CONFIG, ...telegram.env })).toEqual({
      bot: `@${username}`,
      faults: [],
      warnings: [],
    });
    expect(await adapter.invitation("abc")).toBe(`https://t.me/${username}?start=abc`);
  });

  it("gives each fault with its fix", async (test) => {
    const { telegram } = await startAdapter(test);
    const check = async (config = {}) =>
      JSON.stringify(await checkTelegram({ ...BASE_CONFIG, ...telegram.env, ...config }));
    expect(await check({ TELEGRAM_BOT_TOKEN: "1:wrong" })).toMatch(/does not accept.*@BotFather/);
    expect(await check({ TELEGRAM_WEBHOOK_URL: "http://deputy.example" })).toContain("only over HTTPS");
    telegram.settings.can_read_all_group_messages = false;
    telegram.updates.webhook = { url: "https://other.example/its-secret" };
    expect(await check()).toMatch(/webhook at other\.example,.*\/setprivacy/);
    await telegram.close();
    expect(await check()).toContain("could not be reached");
  });
});

describe("telegram-test-api, which has no offsets, drafts, rich messages or held polls", () => {
  it("carries a message, an answer, a card and a tap", async (test) => {
    const spare = await serve(() => {});
    await spare.close();
    const server = new TelegramServer({ host: "127.0.0.1", port: Number(new URL(spare.url).port) });
    await server.start();
    test.onTestFinished(async () => {
      await server.stop();
    });
    const { adapter, receive, accepted } = await startAdapter(test, {
      TELEGRAM_API_ROOT: spare.url,
      TELEGRAM_BOT_TOKEN: "1:a",
    });
    const user = server.getClient("1:a", { userId: 7, chatId: 7 });
    let failures = 1;
    receive(() => failures-- > 0 && Promise.reject(new Error()));

    await user.sendMessage(user.makeMessage("hello"));
    await until(() => accepted.length === 1);
    await adapter.preview(chat(7), "7").show({ text: "Hi" });
    await all(adapter.send(chat(7), { kind: "answer", markdown: "# Hi\n\n- one" }));
    const card = { lines: ["Sure?"], buttons: [[{ label: "Approve", action: "approve:1" }]] };
    const sent = await all(adapter.send(chat(7), { kind: "card", card }));
    await user.sendCallback(user.makeCallbackQuery("approve:1"));
    await until(() => accepted.length === 2);
    await adapter.edit(
      chat(7),
      sent.map(({ messageId }) => messageId),
      { lines: card.lines, outcome: "Approved" },
    );

    expect(accepted).toMatchObject([{ said: { text: "hello" } }, { kind: "tap", action: "approve:1" }]);
    expect(server.storage.botMessages.map(({ message }) => message.text)).toEqual(["Hi\n\n• one", "Sure?\n\nApproved"]);
  });
});
