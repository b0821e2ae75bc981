// The built `deputy` command, or the installed one that DEPUTY_BIN names, in a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { tempFolder } from "../support/database.ts";
import { until } from "../support/until.ts";

type Env = Record<string, string | undefined>;

const BIN = process.env.DEPUTY_BIN ?? join(PACKAGE_ROOT, "dist/cli/main.js");
const START_WITHIN_MS = 40_000;

export const installedAt = () => join(dirname(realpathSync(BIN)), "../..");

export function launch(args: string[], env: Env, { input = "", cwd = tempFolder(), program = BIN } = {}) {
  const child = spawn(process.execPath, [program, ...args], { cwd, env: { PATH: process.env.PATH, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text) => (printed[name] += text));
  child.stdin.end(input);
  const ended = once(child, "close").then(([code]) => ({ code, ...printed }));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });

  const logs = (): Record<string, string>[] =>
    printed.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  async function logged(event: string) {
    const find = () => logs().find((line) => line.event === event);
    await until(() => find() ?? child.exitCode !== null, START_WITHIN_MS);
    const line = find();
    if (!line) throw new Error(`It ended without logging ${event}: ${printed.stderr}`);
    return line;
  }
  return { child, ended, logs, logged };
}

export const run = (...given: Parameters<typeof launch>) => launch(...given).ended;
