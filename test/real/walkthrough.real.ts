// Follows docs/walkthrough.md from its first command to its last. What is typed and tapped, and what must then appear, are
// read from the page. Gitea and the `deputy` command are real. Telegram is a stand-in, and the model is scripted below.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { expect, it, onTestFailed } from "vitest";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { launch } from "../cli/command.ts";
import { afterTest, tempFolder } from "../support/database.ts";
import { type Plan, type SeenRequest, startModel } from "../support/model.ts";
import { type BotMessage, startTelegram, type Telegram } from "../support/telegram.ts";
import { until } from "../support/until.ts";
import { startGitea } from "./support/gitea.ts";

const CHATS: Record<string, number> = { Olga: 1, Max: 2, group: -1 };
const WEBSITE = { owner: "acme", repo: "website" };
const CLOSING_ONLY = "args.owner == 'acme' && args.repo == 'website' && args.body == {'state': 'closed'}";
const DOWN = "\x1b[B";
const WITHIN_MS = 40_000;

const call = (name: string, args: object): Plan => ({ calls: [{ name, args }] });
const edit = (index: string | undefined, body: object) => call("gitea_issueEditIssue", { ...WEBSITE, index, body });

/** What a model would call for each request on the page, and for the results that lead to a further call. */
const MOVES: [RegExp, (found: (string | undefined)[]) => Plan][] = [
  [/Gitea at (\S+)/, ([, url]) => call("connection_save", { id: "gitea", url, login: "shared", read: ["team"] })],
  [/What is open/, () => call("ask_agent", { agent: "gitea", request: "List the open issues." })],
  [/List the open issues\./, () => call("gitea_issueListIssues", { ...WEBSITE, state: "open" })],
  [/Close issue (\d+)/, ([, index]) => edit(index, { state: "closed" })],
  [/Rename issue (\d+) to "(.*)"/, ([, index, title]) => edit(index, { title })],
  [/Let Max close/, () => call("team_list", { what: "people" })],
  [
    /"id":"(max-\w+)"/,
    ([, id]) =>
      call("preapproval_add", {
        preapproval: { for: `person:${id}`, tools: ["gitea_issueEditIssue"], when: CLOSING_ONLY, uses: 50 },
      }),
  ],
  [/Every weekday at 9/, () => call("jobs_create", { prompt: "List the open issues.", cron: "0 9 * * 1-5" })],
];

/** With no call to make, it names the issues in Gitea's answer, or else repeats what it was told. */
function scripted({ last: { text } }: SeenRequest): Plan | string {
  for (const [pattern, move] of MOVES) {
    const found = pattern.exec(text);
    if (found) return move(found);
  }
  const issues = [...text.matchAll(/"number":(\d+).*?"title":"(.*?)".*?"state":"(\w+)"/g)].map(
    ([, number, title, state]) => `#${number} ${state === "closed" ? "is now closed." : title}`,
  );
  return issues.join("\n\n") || text;
}

/** Runs a command on a terminal, and types each answer once its question shows. Gives all that it printed. */
async function onTerminal(command: string, env: NodeJS.ProcessEnv, answers: [question: string, keys: string][]) {
  const child = spawn("script", ["-qec", `stty cols 200 rows 50; ${command}`, "/dev/null"], { env, cwd: tempFolder() });
  afterTest(() => child.kill());
  const ended = once(child, "close");
  let screen = "";
  child.stdout.on("data", (text) => (screen += text));
  onTestFailed(() => console.error(screen));
  for (const [question, keys] of answers) {
    const from = screen.length;
    await until(() => screen.includes(question, from), WITHIN_MS);
    child.stdin.write(`${keys}\r`);
  }
  expect(await ended).toEqual([0, null]);
  return screen;
}

/** Plays the chats of the page. A step is who acts or sees, and then the text, which goes on over indented lines. */
function chatsOn(telegram: Telegram, fill: (typed: string) => string) {
  const read = new Map<number, BotMessage>();
  return async (block: string) => {
    for (const step of block.split(/\n(?=\S)/)) {
      const [heading = "", ...lines] = step.split(/\s{2,}/);
      const [who = "", how, where = who] = heading.split(" ");
      const userId = CHATS[who];
      const chat = CHATS[where] ?? 0;
      const text = lines.join("\n");
      const last = read.get(chat);
      if (!userId) {
        const fits = (message: BotMessage) =>
          message.id > (last?.id ?? 0) && lines.every((line) => message.text.includes(line));
        read.set(chat, await telegram.sees(chat, Object.assign(fits, { toString: () => text }), WITHIN_MS));
      } else if (how === "taps" && last) await telegram.taps(userId, last, text);
      else telegram.says(userId, fill(text), { chat, from: { id: userId, is_bot: false, first_name: who } });
    }
  };
}

it("takes a team from nothing to a digest, as docs/walkthrough.md says", async () => {
  const [gitea, telegram, model] = await Promise.all([startGitea(), startTelegram(), startModel(scripted)]);
  afterTest(() => Promise.all([telegram.close(), model.close()]));
  const chatLog = () => telegram.messages.map(({ chat, text }) => `To ${chat}: ${text}`).join("\n");
  onTestFailed(() => console.error(chatLog()));
  for (const title of ["Broken link on the pricing page", "Old logo", "Typo in the footer"])
    await gitea.api("POST", "/repos/acme/website/issues", { title });
  const { token } = await gitea.addUser("deputy", { scopes: ["write:issue", "read:repository", "read:user"] });
  await gitea.api("PUT", "/repos/acme/website/collaborators/deputy", { permission: "write" });

  const folder = tempFolder();
  chmodSync(folder, 0o711); // Under root, Postgres runs as another user.
  symlinkSync(join(PACKAGE_ROOT, "dist/cli/main.js"), join(folder, "deputy"));
  const env = {
    PATH: `${folder}:${process.env.PATH}`,
    DEPUTY_HOME: join(folder, "home"),
    DEPUTY_PORT: "0",
    TELEGRAM_API_ROOT: telegram.url,
    ANTHROPIC_BASE_URL: model.url,
  };
  let screen = "";
  async function run(command: string) {
    if (command === "deputy init")
      screen = await onTerminal(command, env, [
        ["Where will", ""],
        ["Bot token", telegram.env.TELEGRAM_BOT_TOKEN],
        ["Which model", DOWN],
        ["API key", model.env.ANTHROPIC_API_KEY],
        ["claude-", ""],
        ["search the web", ""],
        ["time zone", "Europe/Berlin"],
      ]);
    else if (command === "deputy start") await launch(["start"], env).logged("started");
    else execFileSync("sh", ["-c", command], { env, cwd: folder });
  }
  const newestCode = () => (screen + chatLog()).match(/(?<=\?start=)\w+/g)?.at(-1) ?? "";
  const chat = chatsOn(telegram, (typed) => typed.replace("<code>", newestCode).replace("<token>", token));

  const page = readFileSync(join(PACKAGE_ROOT, "docs/walkthrough.md"), "utf8")
    .replaceAll("https://git.example.com", gitea.url)
    .replaceAll("@acme_bot", `@${telegram.bot.username}`);
  for (const block of marked.lexer(page)) {
    if (block.type === "code") await (block.lang === "sh" ? run : chat)(block.text);
  }

  expect(await gitea.api("GET", "/repos/acme/website/issues?state=all")).toMatchObject([
    { number: 3, state: "open", title: "Typo in the footer" },
    { number: 2, state: "closed" },
    { number: 1, state: "closed" },
  ]);
  expect(model.requests.filter(({ text }) => text.includes(token))).toEqual([]);
  expect(telegram.erased).toHaveLength(1);
  expect(model.violations).toEqual([]);
});
