import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, it, onTestFinished } from "vitest";
import { createDialogue } from "../../src/cli/init/dialogue.ts";
import { setUp } from "../../src/cli/init/set-up.ts";
import { chooseZone } from "../../src/cli/init/zone.ts";
import { readCompany, saveCompany } from "../../src/company/company.ts";
import { loadConfig } from "../../src/config/load.ts";
import { tempFolder, testStore } from "../support/database.ts";
import { startModel } from "../support/model.ts";
import { startSearch } from "../support/search.ts";
import { startSlack } from "../support/slack.ts";
import { startTelegram } from "../support/telegram.ts";
import { until } from "../support/until.ts";

const UP = "\x1b[A";
const DOWN = "\x1b[B";

/** Types each answer once its question is on the screen. */
async function answer(env: Record<string, string | undefined>, answers: [question: string, keys: string][]) {
  const folder = tempFolder();
  const readConfig = () => loadConfig({ ...env, DEPUTY_HOME: join(folder, "home") }, folder);
  const [input, output] = [new PassThrough(), new PassThrough()];
  let screen = "";
  output.on("data", (text) => (screen += text));
  const done = setUp(createDialogue({ input, output }), readConfig);
  let from = 0;
  for (const [question, keys] of answers) {
    await until(() => screen.includes(question, from));
    from = screen.length;
    input.write(`${keys}\r`);
  }
  await done;
  return { screen, config: readConfig() };
}

it("asks again for a wrong token, saves what works, and shows no secret", async () => {
  const [telegram, model] = await Promise.all([startTelegram(), startModel()]);
  for (const server of [telegram, model]) onTestFinished(() => server.close());
  const search = await startSearch();
  const { TELEGRAM_BOT_TOKEN } = telegram.env;
  const { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: url } = model.env;
  const { screen, config } = await answer({ TELEGRAM_API_ROOT: telegram.url }, [
    ["Where will", ""],
    ["Bot token", "1:cut…"],
    ["Copy it again", "1:wrong"],
    ["What now?", ""],
    ["Bot token", TELEGRAM_BOT_TOKEN],
    ["Which model", UP],
    ["Its address", `${url}/v1`],
    ["Its key", key],
    ["call tools", "local"],
    ["search the web", DOWN],
    ["SearXNG's address", search.url],
  ]);
  expect(config).toMatchObject({ TELEGRAM_BOT_TOKEN, OPENAI_API_KEY: key, DEPUTY_MODEL: "openai/local" });
  expect(screen).toMatch(/does not accept.*knows the bot.*openai\/local answers.*SearXNG searches/s);
  expect(config.SEARXNG_URL).toBe(search.url);
  for (const secret of ["1:wrong", TELEGRAM_BOT_TOKEN, key]) expect(screen).not.toContain(secret);
});

it("asks for the company's time zone until it is one, and suggests the machine's unless that is UTC", async () => {
  const store = await testStore();
  async function zoneAfter(machineZone: string, ...typed: string[]) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const dialogue = createDialogue({ input, output });
    const text: typeof dialogue.text = (...question) => {
      const answered = dialogue.text(...question);
      input.write(`${typed.shift() ?? ""}\r`);
      return answered;
    };
    await chooseZone({ ...dialogue, text }, store, machineZone);
    return (await readCompany(store.db)).timezone;
  }
  expect(await zoneAfter("UTC")).toBeNull();
  expect(await zoneAfter("Asia/Tokyo")).toBe("Asia/Tokyo");
  await store.transact((tx) => saveCompany(tx, { name: "Acme" }));
  expect(await zoneAfter("Europe/Oslo")).toBe("Asia/Tokyo");
  await store.transact((tx) => saveCompany(tx, { timezone: null }));
  expect(await zoneAfter("UTC", "Mars", "Europe/Berlin")).toBe("Europe/Berlin");
});

it("shows Slack's manifest and checks both tokens", async () => {
  const slack = await startSlack();
  onTestFinished(() => slack.close());
  const { SLACK_API_URL, SLACK_APP_TOKEN = "", SLACK_BOT_TOKEN } = slack.env;
  const { screen, config } = await answer({ SLACK_API_URL, ANTHROPIC_API_KEY: "kept" }, [
    ["Where will", DOWN],
    ["xapp-", SLACK_APP_TOKEN],
    ["xoxb-", SLACK_BOT_TOKEN],
    ["Which model", ""],
    ["search the web", ""],
  ]);
  expect(screen).toMatch(/"oauth_config".*Slack knows the bot/s);
  expect(config).toMatchObject({ SLACK_APP_TOKEN, SLACK_BOT_TOKEN });
});

it("offers providers by name, and asks for a workspace only once the key turns out to need one", async () => {
  const model = Object.assign(await startModel(), { workspace: "wrkspc_1" });
  onTestFinished(() => model.close());
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = model.env;
  const { screen, config } = await answer({ ANTHROPIC_BASE_URL }, [
    ["Where will", UP],
    ["Which model", DOWN],
    ["Anthropic API key", ANTHROPIC_API_KEY],
    ["Model", ""],
    ["Workspace id", ""],
    ["What now?", DOWN],
    ["Workspace id", "wrkspc_2"],
    ["Workspace id", "wrkspc_1"],
    ["search the web", ""],
  ]);
  expect(config).toMatchObject({ ANTHROPIC_API_KEY, ANTHROPIC_WORKSPACE_ID: "wrkspc_1" });
  expect(screen).toMatch(/OpenRouter.*Gemini.*DeepSeek.*Mistral.*Ollama.*The provider said.*context window/s);
});
