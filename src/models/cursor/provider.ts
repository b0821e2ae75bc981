// Cursor as a provider. Its SDK is a whole agent that keeps transcripts under the home folder, so each step runs in
// a process of its own, with an empty folder for a home and none of Deputy's environment. Both go when the step ends.
import { type ChildProcess, fork } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { PACKAGE_ROOT } from "../../config/paths.ts";
import { proxyVariables } from "../../network/proxies.ts";
import { MINUTE_MS } from "../../time/time.ts";
import type { Endpoint } from "../choice.ts";
import { NO_TOKENS } from "../model.ts";
import { type Provider, StreamFault } from "../provider.ts";
import { installedSdk } from "./installed.ts";
import { toPrompt } from "./prompt.ts";
import type { Step, StepResult } from "./step.ts";
import type { Report } from "./step-worker.ts";

const WORKER = join(PACKAGE_ROOT, "dist/models/cursor/step-worker.js");
const MAX_PROCESSES = 8;
const MAX_STEP_MS = 15 * MINUTE_MS;

export function createCursorProvider({ key = "" }: Endpoint, stallMs: number, sdk = installedSdk()): Provider {
  if ("fault" in sdk) throw new Error(sdk.fault);
  const inTurn = pLimit(MAX_PROCESSES);
  return async (request, signal, onText) => {
    const tools = request.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
    const step: Step = { apiKey: key, model: request.model, prompt: toPrompt(request), tools };
    const { text, calls, usage } = await inTurn(() =>
      withWorker(sdk.folder, signal, (worker) => {
        worker.send(step);
        return readReports(worker, stallMs, onText);
      }),
    );
    return { text, calls, stop: "complete", native: [], usage: usage ?? NO_TOKENS };
  };
}

async function withWorker<T>(
  sdkFolder: string,
  signal: AbortSignal,
  work: (worker: ChildProcess) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const home = await mkdtemp(join(tmpdir(), "deputy-cursor-"));
  try {
    const cwd = join(home, "work");
    await mkdir(cwd);
    const { PATH, SystemRoot, NODE_EXTRA_CA_CERTS } = process.env;
    const env = {
      PATH,
      SystemRoot,
      NODE_EXTRA_CA_CERTS,
      ...proxyVariables(),
      HOME: home,
      USERPROFILE: home,
      TMPDIR: home,
    };
    const worker = fork(WORKER, [sdkFolder], {
      cwd,
      env,
      execArgv: [],
      stdio: "ignore",
      signal,
      killSignal: "SIGKILL",
    });
    // An error also ends `work`, which is where it is reported.
    const exited = new Promise((resolve) => worker.once("exit", resolve).on("error", resolve));
    return await work(worker).finally(() => {
      worker.kill("SIGKILL");
      return exited;
    });
  } finally {
    await rm(home, { recursive: true, force: true, maxRetries: 3 });
  }
}

function readReports(worker: ChildProcess, stallMs: number, onText: (delta: string) => void): Promise<StepResult> {
  const timers: NodeJS.Timeout[] = [];
  return new Promise<StepResult>((resolve, reject) => {
    const stall = setTimeout(() => reject(new StreamFault("STALLED")), stallMs);
    timers.push(
      stall,
      setTimeout(() => reject(new StreamFault("ENDLESS")), MAX_STEP_MS),
    );
    worker.on("error", reject).on("close", () => reject(new StreamFault()));
    worker.on("message", (report: Report) => {
      stall.refresh();
      if (report.kind === "done") resolve(report.result);
      else if (report.kind === "failed") reject(Object.assign(new Error(), report));
      else if (report.delta) onText(report.delta);
    });
  }).finally(() => {
    worker.removeAllListeners("message");
    for (const timer of timers) clearTimeout(timer);
  });
}
