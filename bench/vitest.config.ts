import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { reporter } from "./harness/reporter.ts";

// Vitest only runs the files and their clean-ups. Each file prints tables, and fails on a wrong result, never on a time.
export default defineConfig({
  test: {
    dir: fileURLToPath(new URL(".", import.meta.url)),
    include: ["*.bench.ts"],
    fileParallelism: false,
    disableConsoleIntercept: true,
    reporters: [reporter],
    testTimeout: 600_000,
    hookTimeout: 60_000,
  },
});
