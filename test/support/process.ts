import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PACKAGE_ROOT } from "../../src/config/paths.ts";
import { afterTest } from "./database.ts";

/** `deputy start` as a process of its own, which a test can kill or pause. It is killed when the test ends. */
export function spawnDeputy(env: Record<string, string | undefined>, ...args: string[]) {
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, "dist/cli/main.js"), "start", ...args], {
    env: { PATH: process.env.PATH, ...env },
    cwd: env.DEPUTY_HOME,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const logs: Record<string, unknown>[] = [];
  createInterface(child.stdout).on("line", (line) => logs.push(JSON.parse(line)));
  const exited = once(child, "exit");

  async function end(signal: NodeJS.Signals = "SIGKILL") {
    child.kill(signal);
    await exited;
  }
  afterTest(end);
  return {
    pid: Number(child.pid),
    logs,
    exited,
    end,
    pause: () => child.kill("SIGSTOP"),
    resume: () => child.kill("SIGCONT"),
  };
}
