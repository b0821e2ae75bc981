#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { PACKAGE_ROOT } from "../config/paths.ts";
import { Problem } from "../input/problem.ts";
import { printable } from "./print.ts";

const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8"));
const program = new Command("deputy").description(description).version(version).showHelpAfterError();

program.hook("preAction", async () => {
  const { prepareNetwork } = await import("../network/prepare.ts");
  await prepareNetwork((await import("./open.ts")).readConfig());
});

// Each command is imported when it is run, so that none pays for the others.
program
  .command("start")
  .description("run Deputy")
  .addOption(new Option("--role <role>", "run one half only").choices(["gateway", "worker"]))
  .action(async (options) => (await import("./commands/start.ts")).start(options));

program
  .command("init")
  .description("set up a messenger and a model")
  .action(async () => (await import("./commands/init.ts")).init());

program
  .command("chat")
  .description("talk to Deputy here, as its first owner; piped lines are sent one by one")
  .action(async () => (await import("./commands/chat.ts")).chat());

program
  .command("console")
  .description("print a one-use link that signs the first owner in to the web console")
  .action(async () => (await import("./commands/console.ts")).openConsole());

program
  .command("doctor")
  .description("check the set-up, and say how to fix each fault")
  .action(async () => (await import("./commands/doctor.ts")).doctor());

program
  .command("import")
  .description("create or replace agents and skills, all or none")
  .argument("<path...>", "JSON holding profiles (- is standard input), or a folder or zip file of skills")
  .option(
    "--agent <id>",
    "give the skills to this agent, or with '*' to all; repeatable (default: griffin)",
    (id: string, ids?: string[]) => [...(ids ?? []), id],
  )
  .action(async (paths, options) => (await import("./commands/import.ts")).importAll(paths, options));

program
  .command("export")
  .description("print agents' profiles as JSON that import takes")
  .argument("[id...]", "all of them by default")
  .option("--skills", "with their approved skills")
  .action(async (ids, options) => (await import("./commands/export.ts")).exportAgents(ids, options));

program
  .command("backup")
  .description("copy the database to a file, while Deputy runs or not")
  .argument("[file]", "deputy-<time>.backup by default")
  .action(async (file) => (await import("./commands/backup.ts")).backup(file));

program
  .command("restore")
  .description("load a backup, while Deputy is stopped")
  .argument("<file>")
  .option("--overwrite", "replace the data that is there")
  .option("--ignore-secret", "go on although the backup was made under another DEPUTY_SECRET")
  .action(async (file, flags) => (await import("./commands/restore.ts")).restore(file, flags));

const audit = program.command("audit").description("check or export the audit");

audit
  .command("verify")
  .description("check that no event was altered, added or removed")
  .action(async () => (await import("./commands/audit.ts")).verify());

audit
  .command("export")
  .description("print events as JSON lines, oldest first")
  .option("--type <type>")
  .option("--person <id>")
  .option("--about <id>", "a record's id, or a tool's name")
  .option("--since <time>", "a date, or a time such as 2027-01-31T09:00:00Z")
  .option("--until <time>")
  .action(async (filter) => (await import("./commands/audit.ts")).exportAudit(filter));

program
  .command("token")
  .description("print the API token")
  .option("--secret", "print DEPUTY_SECRET instead")
  .action(async (flags) => (await import("./commands/token.ts")).token(flags));

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Problem ? `deputy: ${printable(error.message).replace(/\s*\n\s*/g, " ")}` : error);
  process.exitCode = 1;
}
// An SDK's idle socket or a retry's timer would otherwise keep the process.
process.stdout.write("", () => process.exit());
