import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// The mode chooses the tier: `*.test.ts` by default, and `*.browser.ts` with `--mode browser`. See docs/testing.md.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`test/**/*.${mode}.ts`],
    globalSetup: "test/support/setup.ts",
    // Loading Deputy takes longer than most files' tests, so a worker loads it once.
    isolate: false,
    // Tests often wait, so two workers share a core. All of them share one Postgres and its connections.
    maxWorkers: Math.min((mode === "test" ? 2 : 1) * availableParallelism(), 4),
    // Collecting short-lived garbage less often.
    execArgv: ["--max-semi-space-size=64"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
