import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadConfig, saveConfig } from "../../src/config/load.ts";
import { runScript } from "../db/processes.ts";
import { tempFolder } from "../support/database.ts";
import { until } from "../support/until.ts";

function place(dotenv = ""): { cwd: string; home: string } {
  const cwd = tempFolder();
  writeFileSync(join(cwd, ".env"), `\uFEFFDEPUTY_HOME=data\r\n${dotenv}`);
  return { cwd, home: join(cwd, "data") };
}

it("prefers the environment to .env, and .env to what was saved, passing over empty values", () => {
  const { cwd, home } = place('DEPUTY_PORT=2\nDEPUTY_HOST="dotenv" # a comment\nOPENAI_API_KEY=\n');
  saveConfig(home, { DEPUTY_PORT: "3", DEPUTY_HOST: "saved", OPENAI_API_KEY: "saved" });
  expect(loadConfig({ DEPUTY_PORT: "1", DEPUTY_HOST: "", REDIS_URL: " " }, cwd)).toMatchObject({
    DEPUTY_HOME: home,
    DEPUTY_PORT: 1,
    DEPUTY_HOST: "dotenv",
    OPENAI_API_KEY: "saved",
  });
});

it.each([
  ["after a line of spaces", "A=1\n  \n\t\nDEPUTY_HOST=host", "host"],
  ["indented, exported and spaced", "  export DEPUTY_HOST = host  # a comment", "host"],
  ["with old Mac line ends", "A=1\rDEPUTY_HOST=host\rB=2", "host"],
  ["with a # and a $ in it", "DEPUTY_HOST=pa#ss$HOME==", "pa#ss$HOME=="],
  ["with backslashes", 'DEPUTY_HOST="C:\\new # folder"', "C:\\new # folder"],
  ["among another program's lines", "[section]\nDEPUTY_HOST=host\nKEY='a\nDEPUTY_HOST=b\n'\n# DEPUTY_HOST=c", "host"],
  ["after another program's open quote", 'A="open\nDEPUTY_HOST="host"', "host"],
])("reads a setting %s as it is written", (_, dotenv, host) => {
  expect(loadConfig({}, place(dotenv).cwd).DEPUTY_HOST).toBe(host);
});

it.each([
  ["UTF-16", "\uFEFF", "utf16le"],
  ["Windows-1252", "", "latin1"],
] as const)("reads a .env that PowerShell saved as %s", (_, start, encoding) => {
  const { cwd } = place();
  writeFileSync(join(cwd, ".env"), `${start}DATABASE_URL=postgres://db/café\r\nDEPUTY_HOME=data\r\n`, encoding);
  expect(loadConfig({}, cwd).DATABASE_URL).toBe("postgres://db/café");
});

it("names a line that PowerShell appended as UTF-16, rather than start without it", () => {
  const { cwd } = place();
  writeFileSync(join(cwd, ".env"), "DATABASE_URL=postgres://db/a\r\n", { encoding: "utf16le", flag: "a" });
  expect(() => loadConfig({}, cwd)).toThrow(/^Line 2 of \.env .*UTF-8/);
});

it.each(["DATABASE_URL: hunter2", "set DATABASE_URL=hunter2", 'DATABASE_URL="hunter2', "DATABASE_URL=“hunter2”"])(
  "names the line %s, rather than start without it",
  (line) => {
    expect(() => loadConfig({}, place(line).cwd)).toThrow(/^(?!.*hunter2)Line 2 of \.env .*DATABASE_URL=value/);
  },
);

it("drops the line end that a secrets file leaves on the API token, which no header could carry", () => {
  const token = "t".repeat(16);
  expect(loadConfig({ DEPUTY_API_TOKEN: `${token}\n` }, place().cwd).DEPUTY_API_TOKEN).toBe(token);
});

it("takes a proxy in either spelling, with or without its scheme", () => {
  const config = loadConfig({ HTTPS_PROXY: "proxy:3128" }, place("https_proxy=weaker\nno_proxy=corp").cwd);
  expect(config).toMatchObject({ HTTPS_PROXY: "http://proxy:3128", NO_PROXY: "corp" });
});

it("adds to what was saved, removes empty names, and saves nothing of a bad change", () => {
  const { cwd, home } = place();
  saveConfig(home, { OPENAI_API_KEY: "one", TELEGRAM_BOT_TOKEN: "two" });
  saveConfig(home, { OPENAI_API_KEY: "", DEPUTY_PORT: "4" });
  expect(() => saveConfig(home, { DEPUTY_PORT: "5", DEPUTY_MODEL: "gpt" })).toThrow(/^DEPUTY_MODEL: /);
  const { OPENAI_API_KEY, TELEGRAM_BOT_TOKEN, DEPUTY_PORT } = loadConfig({}, cwd);
  expect([OPENAI_API_KEY, TELEGRAM_BOT_TOKEN, DEPUTY_PORT]).toEqual([undefined, "two", 4]);
});

it("gives simultaneous first starts the same secrets, and keeps its files private", async () => {
  const { cwd, home } = place();
  const starts = Array.from({ length: 3 }, () =>
    runScript(`
      const { loadConfig } = await import("./build/config/load.js");
      console.log(loadConfig({}, ${JSON.stringify(cwd)}).DEPUTY_SECRET);`),
  );
  await until(() => starts.every(({ lines }) => lines.length > 0));
  const { DEPUTY_SECRET, DEPUTY_API_TOKEN } = loadConfig({}, cwd);
  expect(starts.flatMap(({ lines }) => lines)).toEqual(Array(3).fill(DEPUTY_SECRET));
  expect(DEPUTY_API_TOKEN).not.toBe(DEPUTY_SECRET);

  saveConfig(home, { OPENAI_API_KEY: "key" });
  expect(readdirSync(home).map((name) => statSync(join(home, name)).mode & 0o777)).toEqual([0o600, 0o600]);
});

it("writes nothing when both secrets are given, and passes over a folder called .env", () => {
  const cwd = tempFolder();
  mkdirSync(join(cwd, ".env"));
  const config = loadConfig(
    { DEPUTY_HOME: "data", DEPUTY_SECRET: "s".repeat(16), DEPUTY_API_TOKEN: "t".repeat(16) },
    cwd,
  );
  expect(existsSync(config.DEPUTY_HOME)).toBe(false);
});

it.each(["DEPUTY_PORT", "DEPUTY_SECRET", "DATABASE_URL", "DEPUTY_MODEL", "DEPUTY_LOG_LEVEL"])(
  "names a bad %s and never its value",
  (name) => {
    expect(() => loadConfig({ [name]: "hunter2" }, place().cwd)).toThrow(new RegExp(`^(?!.*hunter2)${name}: `));
  },
);

it("names a damaged file without quoting it, and a home that is not a folder", () => {
  const { cwd, home } = place();
  mkdirSync(home);
  writeFileSync(join(home, "config.json"), '{"DEPUTY_SECRET": hunter2');
  expect(() => loadConfig({}, cwd)).toThrow(/^(?!.*hunter2).*config\.json is damaged/);
  expect(() => loadConfig({ DEPUTY_HOME: ".env" }, cwd)).toThrow(/^Cannot (read|write to) .*\.env/);
});
