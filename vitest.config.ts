import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// The mode chooses the tier: `*.test.ts` by default, and `*.browser.ts` with `--mode browser`. See docs/testing.md.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`test/**/*.${mode}.ts`],
    globalSetup: "test/support/setup.ts",
    // Every worker shares one Postgres and its connections.
    maxWorkers: Math.min(availableParallelism(), 4),
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
}));
