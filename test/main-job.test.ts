// The main job on parts that were not written here: telegram-test-api, aimock and the official filesystem server.
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import TelegramServer from "telegram-test-api";
import { expect, it, onTestFinished } from "vitest";
import { freePort } from "../src/db/postgres/port.ts";
import { tempFolder } from "./support/database.ts";
import { spawnDeputy } from "./support/process.ts";
import { until } from "./support/until.ts";

const filesystemServer = createRequire(import.meta.url).resolve(
  "@modelcontextprotocol/server-filesystem/dist/index.js",
);

it("lets a member read a real file and, once the owner approves, move it", async () => {
  const folder = realpathSync(tempFolder());
  const [source, destination] = [join(folder, "draft.txt"), join(folder, "final.txt")];
  writeFileSync(source, "The launch is on Tuesday.");

  const model = new LLMock({ port: 0 });
  const lastSays = (role, words) => ({
    predicate: ({ messages }) =>
      messages.at(-1).role === role && JSON.stringify(messages.at(-1).content).includes(words),
  });
  model.on(lastSays("user", "Read the draft"), {
    toolCalls: [{ name: "fs_read_text_file", arguments: { path: source } }],
  });
  model.on(lastSays("tool", "launch is on Tuesday"), { content: "It says Tuesday." });
  model.on(lastSays("user", "Make it final"), {
    toolCalls: [{ name: "fs_move_file", arguments: { source, destination } }],
  });
  model.on(lastSays("tool", "Successfully moved"), { content: "It is final now." });
  await model.start();
  onTestFinished(() => model.stop());

  const telegram = new TelegramServer({ host: "127.0.0.1", port: await freePort() });
  await telegram.start();
  onTestFinished(async () => {
    await telegram.stop();
  });
  const [owner, member] = [1, 2].map((id) => telegram.getClient("1:a", { userId: id, chatId: id }));
  const sees = (chat, words) =>
    until(
      () =>
        telegram.storage.botMessages.find(
          ({ message }) => Number(message.chat_id) === chat && message.text.includes(words),
        )?.message,
    );

  const port = await freePort();
  const token = "main-job-token-0123456789";
  const deputy = spawnDeputy({
    DEPUTY_HOME: tempFolder(),
    DEPUTY_PORT: String(port),
    DEPUTY_API_TOKEN: token,
    TELEGRAM_BOT_TOKEN: "1:a",
    TELEGRAM_API_ROOT: telegram.config.apiURL,
    ANTHROPIC_API_KEY: "any",
    ANTHROPIC_BASE_URL: model.url,
  });
  const url = `http://127.0.0.1:${port}`;
  await until(
    () =>
      fetch(`${url}/healthz`).then(
        ({ ok }) => ok,
        () => false,
      ),
    40_000,
  );
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  for (const [path, body] of [
    ["people", { id: "boss", name: "Boss", role: "owner", telegramId: 1 }],
    ["people", { id: "ann", name: "Ann", role: "member", telegramId: 2 }],
    [
      "connections",
      { id: "fs", command: process.execPath, args: [filesystemServer, folder], effects: { "fs_read_*": "read" } },
    ],
    [
      "agents",
      {
        id: "clerk",
        label: "Clerk",
        tools: ["fs_*"],
        callers: { team: { tools: ["fs_read_text_file", "fs_move_file"] } },
      },
    ],
  ] as const) {
    expect((await fetch(`${url}/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) })).status).toBe(
      201,
    );
  }

  await member.sendCommand(member.makeCommand("/agent clerk"));
  await sees(2, "talking to Clerk");
  await member.sendMessage(member.makeMessage("Read the draft"));
  await sees(2, "It says Tuesday.");
  await member.sendMessage(member.makeMessage("Make it final"));
  const card = await sees(1, "Approval needed");
  expect(card.text).toContain(destination);
  expect(existsSync(destination)).toBe(false);

  await owner.sendCallback(owner.makeCallbackQuery(card.reply_markup.inline_keyboard[0][0].callback_data));
  await sees(2, "It is final now.");
  expect(readFileSync(destination, "utf8")).toBe("The launch is on Tuesday.");
  expect(existsSync(source)).toBe(false);
  await deputy.end("SIGTERM");
}, 90_000);
