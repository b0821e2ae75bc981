import { availableParallelism, cpus, totalmem, type } from "node:os";
import type { Reporter } from "vitest/node";

export const reporter: Reporter = {
  onTestRunStart() {
    const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
    console.log(`${hardware}, ${type()}, Node ${process.versions.node}. The stand-ins share these cores.`);
    console.log(
      "CPU and memory (PSS) count Deputy and its Postgres. The model answers at once unless a table says so.",
    );
  },
  onTestRunEnd(modules, unhandled) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const errors = [...modules.flatMap((module) => module.errors()), ...tests.flatMap((t) => t.result().errors ?? [])];
    for (const { stack, message } of [...errors, ...unhandled]) console.error(`\nFailed: ${stack ?? message}`);
    const took = tests.map((test) => `${test.name} ${Math.round((test.diagnostic()?.duration ?? 0) / 1000)}`);
    console.log(`\nTook ${Math.round(process.uptime())} s: ${took.join(", ")}.`);
  },
};
