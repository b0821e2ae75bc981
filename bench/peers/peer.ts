// Runs another self-hosted agent, unmodified, between the same stand-ins as Deputy.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFailed } from "vitest";
import { afterTest, tempFolder } from "../../test/support/database.ts";
import { type Bot, type StandIns, startStandIns } from "../harness/bot.ts";
import { cpuMsOf, mibOf } from "../harness/processes.ts";
import { nextPoll } from "../harness/restarts.ts";
import { LenientBotApi, lenientClaude } from "./lenient.ts";

export interface Peer {
  name: string;
  /** The environment variable that holds the path of its program. */
  variable: string;
  /** `files` are written under an empty home folder. `users` are the Telegram ids that may write to it. */
  configure(given: StandIns & { program: string; users: string[] }): {
    command: [string, ...string[]];
    env: Record<string, string>;
    files: Record<string, string>;
  };
}

const NEEDS_ISOLATION = `Peers are other people's programs, and some call home, so they start only where loopback is the only network.
On Linux, with iproute2 installed:
  unshare --net --map-current-user --keep-caps sh -c 'ip link set lo up && npm run bench -- peers'
As root, leave out --map-current-user and --keep-caps.`;

export function requireLoopbackOnly(): void {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  if (addresses.length === 0 || addresses.some(({ internal }) => !internal)) throw new Error(NEEDS_ISOLATION);
}

export async function startPeer(peer: Peer, program: string, users: number[]): Promise<Bot> {
  requireLoopbackOnly();
  const standIns = await startStandIns(new LenientBotApi(), lenientClaude);
  const { command, env, files } = peer.configure({ ...standIns, program: resolve(program), users: users.map(String) });
  const home = tempFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true, mode: 0o700 });
    writeFileSync(join(home, path), content, { mode: 0o600 });
  }

  let output = "";
  onTestFailed(() =>
    console.error([`The last that ${peer.name} printed:`, output, ...standIns.model.violations].join("\n")),
  );

  function run() {
    const [file, ...args] = command;
    const child = spawn(file, args, { cwd: home, env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, ...env } });
    for (const stream of [child.stdout, child.stderr])
      stream.on("data", (data) => (output = (output + data).slice(-4000)));
    return { child, exited: once(child, "exit") };
  }
  let running: ReturnType<typeof run>;
  const pids = () => [Number(running.child.pid)];

  async function launch(): Promise<void> {
    const polling = nextPoll(standIns);
    running = run();
    const ended = running.exited.then(() => Promise.reject(new Error(`${peer.name} ended before it polled Telegram.`)));
    await Promise.race([polling, ended]);
  }
  async function stop(signal: NodeJS.Signals): Promise<void> {
    running.child.kill(signal);
    await running.exited;
  }
  afterTest(() => stop("SIGKILL"));
  await launch();
  return { ...standIns, launch, stop, cpuMs: () => cpuMsOf(pids()), mib: () => mibOf(pids()) };
}
