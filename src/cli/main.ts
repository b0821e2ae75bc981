#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { Problem } from "../config/problem.ts";

const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
const program = new Command("deputy").description(description).version(version).showHelpAfterError();

// Each command is imported when it is run, so that none pays for the others.
program
  .command("start")
  .description("run Deputy")
  .addOption(new Option("--role <role>", "run one half only").choices(["gateway", "worker"]))
  .action(async (options) => (await import("./commands/start.ts")).start(options));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Problem ? `deputy: ${error.message}` : error);
  process.exitCode = 1;
}
