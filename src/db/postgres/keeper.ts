import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { createOnce } from "../../config/create-once.ts";
import { type Cluster, serverEnvironment } from "./cluster.ts";

/** One process's share in the life of the server. */
export interface Keeper {
  /** Whether any process has a server up or on its way up. */
  isKept(): boolean;
  /** Starts a server. Resolves if and when it has ended, as it does at once when another holds the data folder. */
  launch(options: string[]): Promise<unknown>;
  /** Gives up the share. True if that stops the server. */
  release(): boolean;
}

export function createKeeper(cluster: Cluster): Keeper {
  return process.platform === "win32" ? keepByPgCtl(cluster) : keepByLifeline(cluster);
}

/**
 * Runs the server, and stops it when standard input ends. The signal is repeated because a server that has only just
 * started is still ignoring it.
 */
const WATCH = `
exec 3<&0 </dev/null
"$@" 3<&- & server=$!
{ read -r _ <&3; exec 3<&-; while kill -INT $server; do sleep 0.1; done; } 2>/dev/null & watcher=$!
exec 3<&-
wait $server
kill $watcher 2>/dev/null
wait
`;

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;

/**
 * The lifeline is a named pipe. Every Deputy process holds it open for writing, and a shell beside the server reads it.
 * The kernel ends the pipe when the last writer is gone, so the server outlives the process that started it while others
 * need it, and is never orphaned, however they die.
 */
function keepByLifeline({ folder, bin, data, logFile, account }: Cluster): Keeper {
  const lifeline = join(folder, "lifeline");
  createOnce(lifeline, (draft) => execFileSync("mkfifo", ["-m", "600", draft]));
  // A pipe opens for writing only while someone reads it.
  const share = withOpen(lifeline, O_RDONLY | O_NONBLOCK, () => openSync(lifeline, O_WRONLY));

  return {
    isKept: () => succeeds(() => closeSync(openSync(lifeline, O_WRONLY | O_NONBLOCK))),
    launch(options) {
      const shell = withOpen(lifeline, O_RDONLY, (input) =>
        withOpen(logFile, "a", (log) =>
          spawn("/bin/sh", ["-c", WATCH, "deputy-postgres", join(bin, "postgres"), "-D", data, ...options], {
            ...account,
            cwd: folder,
            env: serverEnvironment(),
            stdio: [input, log, log],
            // Ctrl-C reaches a whole process group, and Deputy needs its database while it drains.
            detached: true,
          }),
        ),
      );
      shell.unref();
      return once(shell, "exit");
    },
    release() {
      closeSync(share);
      // Reading an empty pipe fails while it has a writer, and gives the end of the file when it has none.
      return succeeds(() => withOpen(lifeline, O_RDONLY | O_NONBLOCK, (pipe) => readSync(pipe, Buffer.alloc(1))));
    },
  };
}

/**
 * Windows has neither `sh` nor these pipes. The process that started the server stops it, and any other then starts it
 * again. A server left behind by a killed process is used by the next. This path has not been tested.
 */
function keepByPgCtl({ bin, data, logFile }: Cluster): Keeper {
  const pgCtl = (...args: string[]): boolean =>
    spawnSync(join(bin, "pg_ctl"), [...args, "-D", data], { stdio: "ignore", windowsHide: true }).status === 0;
  let started = false;
  return {
    isKept: () => pgCtl("status"),
    async launch(options) {
      started = pgCtl("start", "--wait", "--log", logFile, "-o", options.join(" "));
    },
    release: () => started && pgCtl("stop", "--mode=fast"),
  };
}

function withOpen<T>(path: string, flags: number | string, use: (fd: number) => T): T {
  const fd = openSync(path, flags, 0o600);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

function succeeds(attempt: () => unknown): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}
