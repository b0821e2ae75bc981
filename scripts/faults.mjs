// The fault run at any size. It is the test that `npm run test:faults` runs small, so this only passes the size on.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const { values } = parseArgs({
  options: {
    messages: { type: "string", default: "10000" },
    faults: { type: "string", default: "200" },
    people: { type: "string", default: "60" },
    seed: { type: "string", default: "1" },
    queue: { type: "string", multiple: true, default: ["postgres", "redis"] },
  },
});

const vitest = ["node_modules/vitest/vitest.mjs", "run", "--mode", "faults", "--disable-console-intercept"];
const { status } = spawnSync(process.execPath, vitest, {
  cwd: fileURLToPath(new URL("..", import.meta.url)),
  env: { ...process.env, FAULT_RUN: JSON.stringify(values) },
  stdio: "inherit",
});
process.exit(status ?? 1);
