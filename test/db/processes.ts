import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { afterTest, sql } from "../support/database.ts";

/** `kill -9` for an embedded server and all its children. */
export async function killPostgres(home: string, url: string): Promise<void> {
  const children = await sql(url, "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()");
  for (const pid of [postmasterOf(home), ...children.map((child) => Number(child.pid))]) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It saw its parent die and left by itself.
    }
  }
}

export function postmasterOf(home: string): number {
  return Number.parseInt(readFileSync(join(home, "postgres/data/postmaster.pid"), "utf8"));
}

export interface Script {
  child: ChildProcess;
  lines: string[];
  kill(): Promise<void>;
}

/** Runs a module in another process, from the package's root, with a silent `log`. */
export function runScript(source: string): Script {
  const prelude = `const log = (await import("./build/config/log.js")).createLog("silent");`;
  const child = spawn(process.execPath, ["--input-type=module", "--eval", prelude + source], {
    cwd: PACKAGE_ROOT,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const lines: string[] = [];
  child.stdout.on("data", (chunk) => lines.push(...String(chunk).trim().split("\n")));
  async function kill(): Promise<void> {
    if (child.kill("SIGKILL")) await once(child, "exit");
  }
  afterTest(kill);
  return { child, lines, kill };
}
