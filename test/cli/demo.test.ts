import { join } from "node:path";
import { expect, it } from "vitest";
import { installedAt, run } from "./command.ts";

it("plays the main story with no keys, and says that its model is scripted", async () => {
  const { code, stdout } = await run([], {}, { program: join(installedAt(), "examples/demo.mjs") });
  expect(stdout).toMatch(/SCRIPTED.*only git_list and git_merge.*Refused.*Approval needed.*Too late.*42 is merged/s);
  expect(stdout).toContain("1 merge and 0 deletions");
  expect(code).toBe(0);
}, 120_000);
